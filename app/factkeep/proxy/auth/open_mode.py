"""A server with no keys trusts this machine's programs. That must not extend to the pages in its browser."""

import ipaddress
import socket
from functools import lru_cache
from urllib.parse import urlsplit

from factkeep.errors import Forbidden
from factkeep.proxy.caller import Caller
from factkeep.settings import is_loopback

# Nobody can register a name under these. Docker, Podman and Lima call their host by one.
_PRIVATE_SUFFIXES = (".localhost", ".internal")


def require_local(caller: Caller) -> None:
    origin = caller.header("origin")
    # An image, a script or a link sends no origin.
    is_embedded = caller.header("sec-fetch-site") == "cross-site" and caller.header("sec-fetch-mode") != "cors"
    if _is_foreign_page(origin) if origin else is_embedded:
        raise Forbidden("A web page from another origin may not use this proxy without a key.")
    if not _is_local_name(caller.header("host")):
        raise Forbidden(
            "Without keys, Factkeep answers only under a local name such as 127.0.0.1, localhost or "
            "host.docker.internal. To reach it under another, make a key: POST /admin/v1/projects/default/keys."
        )


@lru_cache(maxsize=64)
def _is_foreign_page(origin: str) -> bool:
    """Desktop apps and extensions have schemes of their own, which no web page can claim."""
    try:
        parts = urlsplit(origin)
        name = parts.hostname or ""
    except ValueError:
        return True
    return parts.scheme in ("", "http", "https") and not (is_loopback(name) or name.endswith(".localhost"))


@lru_cache(maxsize=64)
def _is_local_name(host: str) -> bool:
    """A page can point its own name at 127.0.0.1 (DNS rebinding), but must then send that name."""
    try:
        name = (urlsplit(f"//{host}").hostname or "").removesuffix(".")
        if name not in ("", "localhost", socket.gethostname().lower()) and not name.endswith(_PRIVATE_SUFFIXES):
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
