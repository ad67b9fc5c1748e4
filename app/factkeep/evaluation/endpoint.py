"""The model under test."""

import asyncio
from dataclasses import dataclass

import httpx

from factkeep.errors import UpstreamFailed
from factkeep.evaluation.cases import Json
from factkeep.wire import codec
from factkeep.wire.chat_reply import ChatReply
from factkeep.wire.transcript import Draft

_PASSING_TROUBLE = (408, 429, 500, 502, 503, 504)
_LONGEST_WAIT_S = 60
_TIMEOUT_S = 600
# So many failures in a row mean a wrong key or a dead server, and going on would only waste time.
MOST_FAILURES = 8


@dataclass(frozen=True)
class Completion:
    body: Json
    draft: Draft

    @classmethod
    def read(cls, raw: bytes) -> "Completion":
        reply = ChatReply(raw)
        if reply.failed or not reply.readable:
            raise UpstreamFailed("The upstream's answer is not a chat completion.")
        return cls(codec.loads(raw, lenient=True), reply.drafts[0])

    @property
    def prompt_tokens(self) -> int | None:
        usage = self.body.get("usage")
        count = usage.get("prompt_tokens") if isinstance(usage, dict) else None
        return count if isinstance(count, int) and count > 0 else None


class Endpoint:
    def __init__(self, base_url: str, api_key: str | None, retries: int) -> None:
        base = httpx.URL(base_url)
        self._url = base.copy_with(path=f"{base.path.rstrip('/')}/chat/completions")
        self._key = api_key
        self._retries = retries
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {api_key}"} if api_key else {})
        self._http = httpx.AsyncClient(headers=headers, timeout=httpx.Timeout(_TIMEOUT_S, connect=15))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def complete(self, body: Json) -> Completion:
        for attempt in range(self._retries + 1):
            wait_s = 2**attempt
            try:
                response = await self._http.post(self._url, content=codec.dumps(body))
            except httpx.HTTPError as error:
                problem = f"The connection to the upstream failed ({type(error).__name__})."
            else:
                if response.is_success:
                    return Completion.read(response.content)
                # Some providers quote the key back, and this message goes into the report.
                said = response.text.replace(self._key, "[key]") if self._key else response.text
                problem = f"The upstream answered {response.status_code}: {' '.join(said.split())[:300]}"
                if response.status_code not in _PASSING_TROUBLE:
                    break
                if (asked := response.headers.get("retry-after", "")).isdecimal():
                    wait_s = int(asked)
            if attempt < self._retries:
                await asyncio.sleep(min(wait_s, _LONGEST_WAIT_S))
        raise UpstreamFailed(problem)
