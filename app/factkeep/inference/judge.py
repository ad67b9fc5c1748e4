"""Calls to the remote judge: cached by content, counted, and paused while it is down."""

import asyncio
import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from cachetools import LRUCache, TTLCache

from factkeep import logs
from factkeep.errors import CannotCheck
from factkeep.inference.endpoint import Address, CallFailed, Endpoint, request_for
from factkeep.metrics import Metrics
from factkeep.settings import Settings, revealed
from factkeep.wire import codec

_T = TypeVar("_T")
_FAILURES_TO_PAUSE = 3
_CACHED_CHARACTERS = 4_000_000
_CACHED_S = 3600
# The others may be the fault of one request, and one caller must not be able to pause the judge for all.
_SIGNS_OF_AN_OUTAGE = ("timeout", "rate_limited", "unavailable", "unauthorized")


@dataclass
class Cost:
    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    ms: float = 0.0
    failures: list[str] = field(default_factory=list)


@dataclass
class _Health:
    failures: int = 0
    paused_until: float = 0.0


class Judges:
    """What the calls of one process share."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.settings, self.metrics = settings, metrics
        self.model = settings.judge or settings.judge_model
        url = settings.judge_url or settings.upstream
        self._endpoint = Endpoint(Address.of(url, revealed(settings.judge_api_key), self.model, not settings.judge_url))
        # None where the judge is at each request's own upstream, with that request's key.
        self.address = self._endpoint.address if settings.judge_url or settings.judge_api_key else None
        self._answers: TTLCache[bytes, str] = TTLCache(_CACHED_CHARACTERS, _CACHED_S, getsizeof=len)
        # By address and key, since one caller's key may be refused while another's works.
        self._health: LRUCache[bytes, _Health] = LRUCache(10_000)

    async def close(self) -> None:
        await self._endpoint.aclose()

    async def answer(self, judge: "RemoteJudge", instruction: str, data: object, read: Callable[[str], _T]) -> _T:
        body = request_for(self.model, instruction, data, self.settings.judge_parameters or {})
        key = _digest(judge.project, judge.address.url, body)
        if (said := self._answers.get(key)) is not None:
            judge.cost.cached += 1
            self.metrics.judge_call(judge.purpose, "cached")
            return read(said)
        health = self._health.setdefault(_digest(judge.address.url, judge.address.headers), _Health())
        if time.monotonic() < health.paused_until:
            raise self._failed(judge, "paused")
        if health.failures >= _FAILURES_TO_PAUSE:
            # This call finds out whether it is back. The others do not wait with it.
            health.paused_until = time.monotonic() + self.settings.judge_timeout_s
        try:
            said = await self._call(judge, body)
            answer = read(said)
        except (TimeoutError, CallFailed, ValueError) as error:
            cause = _cause_of(error)
            logs.info("judge_failed", cause=cause, status=getattr(error, "answered", None))
            self._note(health, is_down=cause in _SIGNS_OF_AN_OUTAGE)
            raise self._failed(judge, cause) from None
        self._note(health, is_down=False)
        self.metrics.judge_call(judge.purpose, "answered")
        if len(said) < _CACHED_CHARACTERS // 100:
            self._answers[key] = said
        return answer

    async def _call(self, judge: "RemoteJudge", body: codec.Json) -> str:
        cost, started = judge.cost, time.perf_counter()
        cost.calls += 1
        try:
            async with asyncio.timeout(self.settings.judge_timeout_s):
                completion = await self._endpoint.complete(body, judge.address)
        finally:
            seconds = time.perf_counter() - started
            cost.ms = round(cost.ms + 1000 * seconds, 2)
            self.metrics.judge_seconds(judge.purpose, seconds)
        prompt, written = completion.prompt_tokens or 0, completion.completion_tokens or 0
        cost.prompt_tokens += prompt
        cost.completion_tokens += written
        self.metrics.judge_tokens(judge.purpose, prompt, written)
        return completion.answer

    def _note(self, health: _Health, is_down: bool) -> None:
        health.failures = health.failures + 1 if is_down else 0
        is_paused = health.failures >= _FAILURES_TO_PAUSE
        health.paused_until = time.monotonic() + self.settings.judge_pause_s if is_paused else 0.0

    def _failed(self, judge: "RemoteJudge", cause: str) -> CannotCheck:
        judge.cost.failures.append(cause)
        self.metrics.judge_call(judge.purpose, cause)
        return CannotCheck("judge")


@dataclass
class RemoteJudge:
    """The judge as one exchange asks it, for one purpose."""

    judges: Judges
    project: str
    address: Address
    has_callers_key: bool
    purpose: str = "reply"
    cost: Cost = field(default_factory=Cost)

    @property
    def tokens(self) -> int:
        return self.judges.settings.judge_tokens

    def for_purpose(self, purpose: str) -> "RemoteJudge":
        return RemoteJudge(self.judges, self.project, self.address, self.has_callers_key, purpose)

    async def ask(self, instruction: str, data: object, read: Callable[[str], _T]) -> _T:
        return await self.judges.answer(self, instruction, data, read)


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b(codec.dumps(parts), digest_size=16).digest()


def _cause_of(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "timeout"
    if not isinstance(error, CallFailed) or error.answered == 200:
        return "unreadable"
    if error.answered is None or error.answered >= 500 or error.answered in (404, 408):
        return "unavailable"
    return {429: "rate_limited", 401: "unauthorized", 403: "unauthorized"}.get(error.answered, "refused")
