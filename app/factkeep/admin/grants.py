"""Which admin token was sent, and whether it covers the request. Decided before the body is read."""

import hmac
import re

from factkeep.errors import Forbidden, Unauthorized
from factkeep.proxy.caller import Caller
from factkeep.proxy.services import Services
from factkeep.store.access.credentials import TOKEN_PREFIX
from factkeep.store.access.directory import Grant

_IN_PROJECT = re.compile(r"/admin/v1/projects/(?P<project>[^/]+)(?P<route>/.*)?", re.S)
# They show a token only what it may see.
_FOR_ANY_TOKEN = ("/admin/v1/projects", "/admin/v1/token")
_POSTS_THAT_WRITE_NOTHING = ("/verify", "/plans/preview")


async def authenticate(caller: Caller, own_token: str, services: Services) -> Grant:
    scheme, _, given = caller.header("authorization").partition(" ")
    given = given.strip() if scheme.lower() == "bearer" else ""
    if hmac.compare_digest(given.encode(), own_token.encode()):
        return Grant()
    if given.startswith(TOKEN_PREFIX):
        if services.directory.grant(given) is None:
            await services.directory.catch_up()
        if grant := services.directory.grant(given):
            return grant
    raise Unauthorized(
        "Send the admin token as 'Authorization: Bearer <token>'. "
        "It is in FACTKEEP_ADMIN_TOKEN or, if that is unset, in the data folder's 'admin-token'."
    )


def authorize(grant: Grant, method: str, path: str) -> None:
    """Whatever is not known to be harmless is refused, so a new route is closed to limited tokens by default."""
    found = _IN_PROJECT.fullmatch(path)
    project, route = found.groups() if found else (None, None)
    if grant.project not in (None, project) and path not in _FOR_ANY_TOKEN:
        raise Forbidden(f"This admin token is only for the project {grant.project!r}.", code="wrong_project")
    only_reads = method in ("GET", "HEAD") or (method == "POST" and route in _POSTS_THAT_WRITE_NOTHING)
    if grant.read_only and not only_reads:
        raise Forbidden("This admin token is read-only.", code="read_only_token")
