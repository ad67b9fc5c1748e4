"""The one client for the upstream: no cookies, no redirects, and failures turned into our own errors."""

import contextlib
import urllib.request
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from functools import lru_cache
from urllib.parse import unquote_to_bytes

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from factkeep.errors import BadRequest, UpstreamFailed, UpstreamTimedOut
from factkeep.proxy.caller import Caller, Headers
from factkeep.proxy.paths import Route, upstream_path
from factkeep.settings import Settings
from factkeep.store.credentials import OURS

_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade".split()
)
# A gateway in front of the upstream may obey these, and send the request elsewhere.
_REROUTING = frozenset(
    b"""forwarded x-forwarded-host x-original-url x-rewrite-url x-http-method-override x-portkey-custom-host
    helicone-target-url""".split()
)
_NOT_SENT = _HOP_BY_HOP | _REROUTING | {b"host", b"cookie", b"expect"}
_NOT_RETURNED = _HOP_BY_HOP | {b"set-cookie", b"date", b"server", b"alt-svc", b"strict-transport-security"}
_ABOUT_BYTES = frozenset({b"content-length", b"content-encoding", b"accept-encoding", b"content-md5", b"etag"})
_KEYS = frozenset({b"authorization", b"api-key", b"x-api-key"})
_CONNECT_TIMEOUT_S = 15
# Anything shorter is a placeholder such as "ollama", which an error or a header may hold by chance.
_SHORTEST_SECRET = 12


def transport_for(url: httpx.URL) -> AiohttpTransport:
    proxy = None if urllib.request.proxy_bypass(url.host) else urllib.request.getproxies().get(url.scheme)
    # Most servers drop an idle connection after five seconds, and a request sent as they do so is lost.
    limits = httpx.Limits(max_connections=None, keepalive_expiry=4)
    return AiohttpTransport(limits=limits, proxy=httpx.Proxy(proxy) if proxy else None)


class Upstream:
    def __init__(self, settings: Settings, admin_token: str) -> None:
        self._admin_token = admin_token.encode()
        self._timeout = {"timeout": {"connect": _CONNECT_TIMEOUT_S, "read": settings.upstream_timeout_s}}
        self._limit = settings.max_body_bytes
        self._transports: dict[tuple[str, str], AiohttpTransport] = {}

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    @contextlib.asynccontextmanager
    async def send(
        self, caller: Caller, route: Route, body: bytes | AsyncIterable[bytes]
    ) -> AsyncIterator[httpx.Response]:
        """Leaving the block ends the call, whether or not the reply was read."""
        destination, is_guarded = caller.admission.destination, route.is_guarded
        headers = self._headers(caller, route, skip=_ABOUT_BYTES if is_guarded else frozenset())
        if is_guarded or destination.key:
            # Without this the upstream may choose any encoding, even one that we cannot read.
            headers = [*(each for each in headers if each[0] != b"accept-encoding"), (b"accept-encoding", b"identity")]
        url = _locate(destination.url, route, self._query(caller))
        request = httpx.Request(caller.method, url, headers=headers, content=body, extensions=self._timeout)
        with _translated():
            response = await self._transport(url).handle_async_request(request)
        try:
            # The SDKs follow redirects, and would fetch the reply from the upstream with no check at all.
            if is_guarded and response.has_redirect_location:
                raise UpstreamFailed(
                    f"The upstream redirects ({response.status_code}). Give its final address as --upstream, or as "
                    "the project's upstream.",
                    code="upstream_redirected",
                )
            key = destination.key or ""
            yield await self._masked(response, key) if response.is_error and len(key) >= _SHORTEST_SECRET else response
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

    async def _masked(self, response: httpx.Response, key: str) -> httpx.Response:
        """An upstream's error may quote the key that it refuses, which the caller was never given."""
        secret, mask = key.encode(), b"[upstream key]"
        body = b"".join([piece async for piece in self.pieces(response)]).replace(secret, mask)
        headers = [(name, value.replace(secret, mask)) for name, value in returned_headers(response, decoded=True)]
        return httpx.Response(response.status_code, headers=headers, stream=httpx.ByteStream(body))

    def _transport(self, url: httpx.URL) -> AiohttpTransport:
        """One for each host, since each may have its own proxy."""
        if (place := (url.scheme, url.host)) not in self._transports:
            self._transports[place] = transport_for(url)
        return self._transports[place]

    def _is_ours(self, value: bytes) -> bool:
        return (b"fk" in value and OURS.search(value) is not None) or (
            len(self._admin_token) >= _SHORTEST_SECRET and self._admin_token in value
        )

    def _query(self, caller: Caller) -> bytes:
        pairs = caller.query.split(b"&") if caller.query else ()
        return b"&".join(pair for pair in pairs if not self._is_ours(unquote_to_bytes(pair.partition(b"=")[2] or pair)))

    def _headers(self, caller: Caller, route: Route, skip: frozenset[bytes]) -> Headers:
        key = (caller.admission.destination.key or "").encode()
        headers = [
            (name, value)
            for name, value in caller.raw_headers
            if name not in _NOT_SENT
            and name not in skip
            and not name.startswith(b"x-factkeep-")
            and not (name in _KEYS and (key or value.rpartition(b" ")[2] == self._admin_token))
            and not self._is_ours(value)
        ]
        if key:
            is_azure = route.deployment or caller.header("api-key")
            headers.append((b"api-key", key) if is_azure else (b"authorization", b"Bearer " + key))
        return headers


@lru_cache(maxsize=1024)
def _locate(base_url: str, route: Route, query: bytes) -> httpx.URL:
    base = httpx.URL(base_url)
    query = b"&".join(filter(None, (base.query, query)))
    try:
        return base.copy_with(raw_path=upstream_path(base.path, route).encode() + (b"?" + query if query else b""))
    except (httpx.InvalidURL, UnicodeError):
        raise BadRequest("The path or query is too long, or holds characters that need escaping.") from None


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
