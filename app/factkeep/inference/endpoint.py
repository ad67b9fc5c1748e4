"""The one client for the chat completions that Factkeep asks for itself: the judge's, the extractor's, an eval's."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx

from factkeep.beliefs.policy import merge_patch
from factkeep.errors import UpstreamFailed
from factkeep.forward_proxy import http_client
from factkeep.wire import azure, codec
from factkeep.wire.chat.reply import ChatReply
from factkeep.wire.codec import Json
from factkeep.wire.thinking import answer_of
from factkeep.wire.transcript import Draft

_PASSING_TROUBLE = (408, 429, 500, 502, 503, 504)
_LONGEST_WAIT_S = 60
_TIMEOUT_S = 600
# So many failures in a row mean a wrong key or a dead server, and going on would only waste time.
MOST_FAILURES = 8
ONE_PLAIN_REPLY = dict.fromkeys(("stream", "stream_options", "n"))


class CallFailed(UpstreamFailed):
    def __init__(self, message: str, answered: int | None) -> None:
        """`answered` is the endpoint's status, or None where there was no answer."""
        super().__init__(message)
        self.answered = answered


def chat_url(base_url: str, model: str, is_the_apps: bool) -> str:
    """Without a `model`, the one in each request's body counts. `is_the_apps` is for the proxy's own upstream."""
    base = httpx.URL(base_url)
    is_dated = b"api-version=" in base.query
    path = azure.base_path(base.raw_path.partition(b"?")[0].decode(), base.host.endswith(azure.HOSTS), is_dated)
    return str(base.copy_with(path=f"{azure.chat_base(path, is_dated, model, is_the_apps)}/chat/completions"))


@dataclass(frozen=True)
class Address:
    """A chat completions route, and the headers that carry its key."""

    url: str = field(repr=False)
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, base_url: str, api_key: str | None, model: str = "", is_the_apps: bool = False) -> "Address":
        url, key = chat_url(base_url, model, is_the_apps), (api_key or "").strip()
        headers = [("authorization", f"Bearer {key}")] if key else []
        if key and "/openai/deployments/" in url:
            headers.append(("api-key", key))
        return cls(url, tuple(headers))

    def masked(self, text: str) -> str:
        """Some providers quote the key back."""
        for _, value in self.headers:
            text = text.replace(value.removeprefix("Bearer "), "[key]")
        return text


@dataclass(frozen=True)
class Completion:
    body: Json
    draft: Draft

    @classmethod
    def read(cls, raw: bytes) -> "Completion":
        reply = ChatReply(raw)
        if reply.failed or not reply.readable or 0 not in reply.drafts:
            raise CallFailed("The upstream's answer is not a chat completion.", 200)
        return cls(codec.loads(raw, lenient=True), reply.drafts[0])

    @property
    def answer(self) -> str:
        """Without its reasoning. Nothing, where it was cut short: the rest might have taken it back."""
        return "" if self.draft.finish_reason in ("length", "content_filter") else answer_of(self.draft.text)

    @property
    def prompt_tokens(self) -> int | None:
        return self._used("prompt_tokens")

    @property
    def completion_tokens(self) -> int | None:
        return self._used("completion_tokens")

    def _used(self, name: str) -> int | None:
        usage = self.body.get("usage")
        count = usage.get(name) if isinstance(usage, dict) else None
        return count if isinstance(count, int) and 0 < count < 2**31 else None


def request_for(model: str, instruction: str, data: object, parameters: Mapping[str, object]) -> Json:
    """The data goes as JSON in a message of its own, so that nothing in it can pose as part of the instruction."""
    messages = [{"role": "system", "content": instruction}, {"role": "user", "content": codec.dumps(data).decode()}]
    body: Json = merge_patch({"model": model}, {**parameters, **ONE_PLAIN_REPLY})
    return body | {"messages": messages}


class Endpoint:
    def __init__(self, address: Address, retries: int = 0) -> None:
        self.address = address
        self._retries = retries
        self._http = http_client(
            address.url,
            headers={"Content-Type": "application/json"},
            timeout=httpx.Timeout(_TIMEOUT_S, connect=15),
            # Calls are made with different callers' keys.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def complete(self, body: Json, address: Address | None = None) -> Completion:
        address = address or self.address
        for attempt in range(self._retries + 1):
            wait_s = 2**attempt
            try:
                response = await self._http.post(address.url, content=codec.dumps(body), headers=address.headers)
            except UpstreamFailed as error:
                raise CallFailed(error.message, None) from None
            except (httpx.HTTPError, UnicodeError) as error:
                failure = CallFailed(f"The connection to the upstream failed ({type(error).__name__}).", None)
            else:
                if response.is_success:
                    return Completion.read(response.content)
                said = " ".join(address.masked(response.text).split())[:300]
                failure = CallFailed(f"The upstream answered {response.status_code}: {said}", response.status_code)
                if response.status_code not in _PASSING_TROUBLE:
                    break
                if (asked := response.headers.get("retry-after", "")).isdecimal():
                    wait_s = int(asked)
            if attempt < self._retries:
                await asyncio.sleep(min(wait_s, _LONGEST_WAIT_S))
        raise failure
