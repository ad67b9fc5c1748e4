"""The proxy that the environment names for an address, by the rules of httpx and so of the OpenAI SDK."""

import contextlib
import ipaddress
import urllib.request
from typing import Any

import httpx

from factkeep.errors import UpstreamFailed

_PORTS = {"http": 80, "https": 443}
# Most servers drop an idle connection after five seconds, and a request sent as they do so is lost.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=4)


def proxy_for(base_url: str) -> str | None:
    """Raises UpstreamFailed for one that cannot be used."""
    url, named = httpx.URL(base_url), urllib.request.getproxies()
    if any(_exempts(entry.strip().lower(), url) for entry in named.get("no", "").split(",")):
        return None
    scheme = url.scheme if named.get(url.scheme) else "all"
    if not (proxy := named.get(scheme)):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    with contextlib.suppress(httpx.InvalidURL):
        if (address := httpx.URL(proxy)).scheme in _PORTS and address.host:
            return proxy
    # Going around it would send the caller's text by a way that the operator has ruled out.
    raise UpstreamFailed(
        f"{scheme.upper()}_PROXY must name an HTTP or HTTPS proxy. Set one, or list {url.host} in NO_PROXY."
    )


def http_client(url: str, **options: Any) -> httpx.AsyncClient:
    """Raises UpstreamFailed where the proxy for `url`, its main address, cannot be used.

    Left to itself, httpx would set up every proxy that is named, and fail on one that no call needs.
    """
    proxy_for(url)
    return httpx.AsyncClient(transport=_ByProxy(), trust_env=False, **options)


class _ByProxy(httpx.AsyncBaseTransport):
    def __init__(self) -> None:
        self._tls = httpx.create_ssl_context()
        self._by_origin: dict[str, httpx.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        origin = f"{request.url.scheme}://{request.url.netloc.decode()}"
        if origin not in self._by_origin:
            self._by_origin[origin] = httpx.AsyncHTTPTransport(self._tls, limits=_LIMITS, proxy=proxy_for(origin))
        return await self._by_origin[origin].handle_async_request(request)

    async def aclose(self) -> None:
        for transport in self._by_origin.values():
            await transport.aclose()


def _exempts(entry: str, url: httpx.URL) -> bool:
    if entry in ("", "*"):
        return bool(entry)
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(entry.partition("/")[0]) == ipaddress.ip_address(url.host)
    # A bare name covers its subdomains; one with a scheme does so only with a star.
    written = entry if "://" in entry else f"all://{entry}" if entry[0] in "[*" else f"all://*{entry}"
    try:
        pattern = httpx.URL(written)
    except httpx.InvalidURL:
        return False
    name = pattern.host.removeprefix("*")
    is_under = name != pattern.host and url.host.endswith(name if name.startswith(".") else f".{name}")
    is_port = pattern.port in (None, url.port or _PORTS[url.scheme])
    return pattern.scheme in ("all", url.scheme) and is_port and (name in ("", url.host) or is_under)
