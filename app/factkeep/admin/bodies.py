"""Reads an admin request's body: only for the token's holder, under a size limit, and as JSON whatever its label."""

import re

import orjson
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from factkeep.admin.grants import authenticate, authorize
from factkeep.errors import BadRequest, FactkeepError, Invalid, Unauthorized
from factkeep.proxy.caller import JSON, Caller, HungUp
from factkeep.settings import MEBIBYTE

LARGEST_BODY = 4 * MEBIBYTE
_DEEPEST = 32
_CHALLENGE = (b"www-authenticate", b"Bearer")
# Takes a file of any type, and reads it under a limit of its own.
_UPLOAD = re.compile(r"/admin/v1/projects/[^/]+/beliefs/import")


class JsonBodies:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        caller = Caller(scope, receive, send)
        try:
            is_admin = caller.path.startswith("/admin/")
            if is_admin:
                scope["grant"] = await authenticate(caller, self._token, scope["app"].state.services)
                authorize(scope["grant"], caller.method, caller.path)
            is_upload = caller.method == "POST" and _UPLOAD.fullmatch(caller.path)
            body = b"" if is_upload else await caller.body(LARGEST_BODY)
            if is_admin and body:
                _require_storable(_parse(body), ())
        except HungUp:
            return None
        except FactkeepError as error:
            return await caller.refuse(error, [_CHALLENGE] if isinstance(error, Unauthorized) else [])
        if is_upload:
            return await self._app(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # `curl -d` labels its body as a form.
        headers = [header for header in scope["headers"] if header[0] != b"content-type"]
        return await self._app({**scope, "headers": [*headers, JSON]}, replay, send)


def _parse(body: bytes) -> object:
    """Stricter than FastAPI's parser, which lets through NaN, infinity and halves of surrogate pairs."""
    try:
        return orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise BadRequest(f"The request body is not valid JSON: {error}.", code="invalid_json") from None


def _require_storable(value: object, path: tuple[object, ...]) -> None:
    if len(path) > _DEEPEST:
        raise BadRequest(f"The request body is nested more than {_DEEPEST} levels deep.", code="invalid_json")
    if isinstance(value, str) and "\0" in value:
        place = ".".join(str(part)[:100] for part in path)
        raise Invalid(f"{place or 'body'}: must not contain a NUL character.", param=place or None)
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            _require_storable(name, path)
            _require_storable(inner, (*path, name))
