"""The one client for the upstream: no cookies, no redirects, and failures turned into our own errors."""

import contextlib
import zlib
from collections.abc import AsyncIterable, AsyncIterator
from functools import cached_property, lru_cache
from urllib.parse import unquote_to_bytes

import aiohttp
import httpx
from yarl import URL

from factkeep.errors import BadRequest, UpstreamFailed, UpstreamTimedOut
from factkeep.forward_proxy import proxy_for
from factkeep.inference.endpoint import Address, chat_url
from factkeep.proxy.caller import Caller, Headers, HungUp
from factkeep.proxy.paths import Route, upstream_path
from factkeep.settings import Settings
from factkeep.store.access.credentials import OURS
from factkeep.wire import azure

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
_NOT_SENT_GUARDED, _NOT_RETURNED_DECODED = _NOT_SENT | _ABOUT_BYTES, _NOT_RETURNED | _ABOUT_BYTES
_FAILURES = (aiohttp.ClientError, TimeoutError)
_KEYS = frozenset({b"authorization", b"api-key", b"x-api-key"})
_ACCOUNT = frozenset({b"openai-organization", b"openai-project"})
_CONNECT_TIMEOUT_S = 15
# Anything shorter is a placeholder such as "ollama", which an error or a header may hold by chance.
_SHORTEST_SECRET = 12


class Response:
    """An upstream's answer, whose body is still to be read."""

    def __init__(self, answer: aiohttp.ClientResponse) -> None:
        self.status_code = answer.status
        self.is_success = 200 <= answer.status < 300
        self.content_type = answer.headers.get("content-type", "")
        self.encoding = answer.headers.get("content-encoding", "").lower()
        self.headers: Headers = [(name.lower(), value) for name, value in answer.raw_headers]
        self._content = answer.content
        self._replaced: list[bytes] | None = None

    def replace_body(self, body: bytes, headers: Headers) -> None:
        self._replaced, self.headers, self.encoding = [body], headers, ""

    async def read(self) -> bytes:
        """The next piece as it came, or nothing at the end."""
        if self._replaced is not None:
            return self._replaced.pop() if self._replaced else b""
        try:
            return await self._content.readany()
        except _FAILURES as error:
            raise _translated(error) from error


class Upstream:
    def __init__(self, settings: Settings, admin_token: str) -> None:
        self._admin_token = admin_token.encode()
        self._timeout = aiohttp.ClientTimeout(connect=_CONNECT_TIMEOUT_S, sock_read=settings.upstream_timeout_s)
        self._limit = settings.max_body_bytes
        self._tls = httpx.create_ssl_context()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            # Most servers drop an idle connection after five seconds, and a request sent as they do so is lost.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4, ssl=self._tls),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
            auto_decompress=False,
            timeout=self._timeout,
        )

    async def close(self) -> None:
        await self._session.close()

    @contextlib.asynccontextmanager
    async def send(self, caller: Caller, route: Route, body: bytes | AsyncIterable[bytes]) -> AsyncIterator[Response]:
        """Leaving the block ends the call, whether or not the reply was read."""
        destination = caller.admission.destination
        url, proxy = _locate(destination.url, route, self._query(caller) if caller.query else b"")
        headers = self._headers(caller, route)
        try:
            answer = await self._session.request(
                caller.method, url, headers=headers, data=body or None, allow_redirects=False, proxy=proxy
            )
        except _FAILURES as error:
            # The caller's own hang-up reaches the client as a failure to send the body.
            raise error.__cause__ if isinstance(error.__cause__, HungUp) else _translated(error) from error
        try:
            # The SDKs follow redirects, and would fetch the reply from the upstream with no check at all.
            if route.is_guarded and 300 <= answer.status < 400 and "location" in answer.headers:
                raise UpstreamFailed(
                    f"The upstream redirects ({answer.status}). Give its final address as --upstream, or as "
                    "the project's upstream.",
                    code="upstream_redirected",
                )
            response = Response(answer)
            if answer.status >= 400 and len(destination.key or "") >= _SHORTEST_SECRET:
                await self._mask(response, str(destination.key).encode())
            yield response
        finally:
            answer.release()

    def address_for(self, model: str, caller: Caller, route: Route) -> Address:
        """Where this caller's upstream serves `model`, with the key that their own request gets."""
        query = self._query(caller) if caller.query else b""
        root = route._replace(encoded="", deployment=model if route.deployment else None)
        base, _ = _locate(caller.admission.destination.url, root, query)
        headers = (each for each in self._headers(caller, route) if each[0].encode() in _KEYS | _ACCOUNT)
        return Address(chat_url(str(base), model, is_the_apps=True), tuple(headers))

    async def pieces(self, response: Response) -> AsyncIterator[bytes]:
        """The reply, decompressed."""
        if response.encoding not in ("", "identity", "gzip", "deflate"):
            raise UpstreamFailed(
                f"The upstream's reply has an encoding that was not asked for ({response.encoding[:20]})."
            )
        room = self._limit
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32) if response.encoding in ("gzip", "deflate") else None
        while piece := await response.read():
            try:
                piece = inflater.decompress(piece, room + 1) if inflater else piece
            except zlib.error:
                raise UpstreamFailed(f"The upstream's reply is not valid {response.encoding} data.") from None
            if (room := room - len(piece)) < 0:
                raise UpstreamFailed(f"The upstream's reply is larger than the limit of {self._limit} bytes.")
            yield piece

    async def _mask(self, response: Response, secret: bytes) -> None:
        """An upstream's error may quote the key that it refuses, which the caller was never given."""
        body, mask = b"".join([piece async for piece in self.pieces(response)]), b"[upstream key]"
        headers = [(name, value.replace(secret, mask)) for name, value in returned_headers(response, decoded=True)]
        response.replace_body(body.replace(secret, mask), headers)

    def _is_ours(self, value: bytes) -> bool:
        return (b"fk" in value and OURS.search(value) is not None) or (
            len(self._admin_token) >= _SHORTEST_SECRET and self._admin_token in value
        )

    def _query(self, caller: Caller) -> bytes:
        pairs = caller.query.split(b"&")
        return b"&".join(pair for pair in pairs if not self._is_ours(unquote_to_bytes(pair.partition(b"=")[2] or pair)))

    def _headers(self, caller: Caller, route: Route) -> list[tuple[str, str]]:
        key = caller.admission.destination.key
        skipped = _NOT_SENT_GUARDED if route.is_guarded else _NOT_SENT | {b"accept-encoding"} if key else _NOT_SENT
        headers = [
            (name.decode("latin-1"), value.decode("utf-8", "replace"))
            for name, value in caller.raw_headers
            if name not in skipped
            and not name.startswith(b"x-factkeep-")
            and not (name in _KEYS and (key or value.rpartition(b" ")[2] == self._admin_token))
            and not self._is_ours(value)
        ]
        if route.is_guarded or key:
            # Without this the upstream may choose any encoding, even one that we cannot read.
            headers.append(("accept-encoding", "identity"))
        if key:
            is_azure = route.deployment or caller.header("api-key")
            headers.append(("api-key", key) if is_azure else ("authorization", f"Bearer {key}"))
        return headers


@lru_cache(maxsize=1024)
def _locate(base_url: str, route: Route, query: bytes) -> tuple[URL, str | None]:
    """The address, and the proxy that the environment names for it."""
    base = httpx.URL(base_url)
    query = b"&".join(filter(None, (base.query, query)))
    path = upstream_path(base.path, route, base.host.endswith(azure.HOSTS), b"api-version=" in query)
    try:
        url = base.copy_with(raw_path=path.encode() + (b"?" + query if query else b""))
    except (httpx.InvalidURL, UnicodeError):
        raise BadRequest("The path or query is too long, or holds characters that need escaping.") from None
    return URL(str(url), encoded=True), proxy_for(base_url)


def returned_headers(response: Response, decoded: bool) -> Headers:
    skipped = _NOT_RETURNED_DECODED if decoded else _NOT_RETURNED
    return [each for each in response.headers if each[0] not in skipped and not each[0].startswith(b"x-factkeep-")]


def _translated(error: BaseException) -> UpstreamFailed:
    if isinstance(error, TimeoutError):
        return UpstreamTimedOut("The upstream did not answer in time.")
    return UpstreamFailed(f"The connection to the upstream failed ({type(error).__name__}).")
