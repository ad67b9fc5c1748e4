"""The one client for the upstream: no cookies, no redirects, and failures turned into our own errors."""

import contextlib
import urllib.request
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from functools import lru_cache

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from factkeep.errors import BadRequest, UpstreamFailed, UpstreamTimedOut
from factkeep.proxy.caller import Caller, Headers
from factkeep.proxy.paths import Route, upstream_path
from factkeep.settings import Settings

_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade".split()
)
_NOT_SENT = _HOP_BY_HOP | {b"host", b"cookie", b"expect"}
_NOT_RETURNED = _HOP_BY_HOP | {b"set-cookie", b"date", b"server", b"alt-svc", b"strict-transport-security"}
_ABOUT_BYTES = frozenset({b"content-length", b"content-encoding", b"accept-encoding", b"content-md5", b"etag"})
_KEYS = frozenset({b"authorization", b"api-key", b"x-api-key"})
_CONNECT_TIMEOUT_S = 15


def transport_for(url: httpx.URL) -> AiohttpTransport:
    proxy = None if urllib.request.proxy_bypass(url.host) else urllib.request.getproxies().get(url.scheme)
    # Most servers drop an idle connection after five seconds, and a request sent as they do so is lost.
    limits = httpx.Limits(max_connections=None, keepalive_expiry=4)
    return AiohttpTransport(limits=limits, proxy=httpx.Proxy(proxy) if proxy else None)


class Upstream:
    def __init__(self, settings: Settings, admin_token: str) -> None:
        self._base = httpx.URL(settings.upstream)
        self._key = settings.upstream_api_key.get_secret_value().encode() if settings.upstream_api_key else None
        self._admin_token = admin_token.encode()
        self._timeout = {"timeout": {"connect": _CONNECT_TIMEOUT_S, "read": settings.upstream_timeout_s}}
        self._limit = settings.max_body_bytes
        self._transport = transport_for(self._base)
        self._url = lru_cache(maxsize=256)(self._locate)

    async def close(self) -> None:
        await self._transport.aclose()

    @contextlib.asynccontextmanager
    async def send(
        self, caller: Caller, route: Route, body: bytes | AsyncIterable[bytes]
    ) -> AsyncIterator[httpx.Response]:
        """Leaving the block ends the call, whether or not the reply was read."""
        headers = self._headers(caller, route, skip=_ABOUT_BYTES if route.kind == "chat" else frozenset())
        if route.kind == "chat":
            # Without this the upstream may choose any encoding, even one that we cannot read.
            headers.append((b"accept-encoding", b"identity"))
        url = self._url(route, caller.query)
        request = httpx.Request(caller.method, url, headers=headers, content=body, extensions=self._timeout)
        with _translated():
            response = await self._transport.handle_async_request(request)
        try:
            # The SDKs follow redirects, and would fetch the reply from the upstream with no check at all.
            if route.kind == "chat" and response.has_redirect_location:
                raise UpstreamFailed(
                    f"The upstream redirects ({response.status_code}). Start Factkeep with its final address as "
                    "--upstream.",
                    code="upstream_redirected",
                )
            yield response
        finally:
            await response.aclose()

    async def pieces(self, response: httpx.Response) -> AsyncIterator[bytes]:
        """The reply, decompressed."""
        size, encoding = 0, response.headers.get("content-encoding", "").lower()
        if encoding not in ("", "identity", "gzip", "deflate"):
            raise UpstreamFailed(f"The upstream's reply has an encoding that was not asked for ({encoding[:20]}).")
        with _translated():
            async for piece in response.aiter_bytes():
                size += len(piece)
                if size > self._limit:
                    raise UpstreamFailed(f"The upstream's reply is larger than the limit of {self._limit} bytes.")
                yield piece

    async def raw_pieces(self, response: httpx.Response) -> AsyncIterator[bytes]:
        """The reply as it came, of any size."""
        with _translated():
            async for piece in response.aiter_raw():
                yield piece

    def _locate(self, route: Route, query: bytes) -> httpx.URL:
        query = b"&".join(filter(None, (self._base.query, query)))
        try:
            return self._base.copy_with(
                raw_path=upstream_path(self._base.path, route).encode() + (b"?" + query if query else b"")
            )
        except (httpx.InvalidURL, UnicodeError):
            raise BadRequest("The path or query is too long, or holds characters that need escaping.") from None

    def _headers(self, caller: Caller, route: Route, skip: frozenset[bytes]) -> Headers:
        headers = [
            (name, value)
            for name, value in caller.raw_headers
            if name not in _NOT_SENT
            and name not in skip
            and not name.startswith(b"x-factkeep-")
            and not (name in _KEYS and (self._key or value.rpartition(b" ")[2] == self._admin_token))
        ]
        if self._key:
            is_azure = route.deployment or caller.header("api-key")
            headers.append((b"api-key", self._key) if is_azure else (b"authorization", b"Bearer " + self._key))
        return headers


def returned_headers(response: httpx.Response, decoded: bool) -> Headers:
    lowered = ((name.lower(), value) for name, value in response.headers.raw)
    return [
        (name, value)
        for name, value in lowered
        if name not in _NOT_RETURNED and not (decoded and name in _ABOUT_BYTES) and not name.startswith(b"x-factkeep-")
    ]


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except httpx.TimeoutException as error:
        raise UpstreamTimedOut("The upstream did not answer in time.") from error
    except (httpx.HTTPError, aiohttp.ClientError) as error:
        raise UpstreamFailed(f"The connection to the upstream failed ({type(error).__name__}).") from error
