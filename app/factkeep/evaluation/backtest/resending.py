"""Sends past turns to the model again under two policies, and compares the replies in pairs."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from random import Random

from factkeep.beliefs.policy import merge_patch
from factkeep.errors import UpstreamFailed
from factkeep.evaluation.backtest.habits import STYLE, style_of
from factkeep.evaluation.backtest.turn import Turn
from factkeep.evaluation.cases import Json
from factkeep.evaluation.statistics import paired_change
from factkeep.inference.endpoint import MOST_FAILURES, ONE_PLAIN_REPLY, Endpoint
from factkeep.wire.transcript import Draft


class Resending:
    def __init__(self, parameters: Json, most: int, seed: int) -> None:
        self._parameters = ONE_PLAIN_REPLY | parameters
        self._most = most
        self._seed = seed
        self._random = Random(seed)
        self._eligible = 0
        self._failures = 0
        self._left_out: Counter[str] = Counter()
        self._errors: dict[str, str] = {}
        self._replies: list[tuple[bool, Draft, Draft]] = []
        self.sample: list[tuple[str, Json, Json]] = []

    def offer(self, turn: Turn, before: Json, after: Json) -> None:
        """Keeps an even sample of the turns, however many there are."""
        before, after = merge_patch(before, self._parameters), merge_patch(after, self._parameters)
        if any(message.opaque for message in turn.transcript.messages):
            self._left_out["it holds an image or a file"] += 1
        elif before == after:
            self._left_out["both policies send the same request"] += 1
        elif not before.get("model"):
            self._left_out["it names no model (give --model)"] += 1
        else:
            self._eligible += 1
            if len(self.sample) < self._most:
                self.sample.append((turn.id, before, after))
            elif (place := self._random.randrange(self._eligible)) < self._most:
                self.sample[place] = (turn.id, before, after)

    async def send(self, endpoint: Endpoint, concurrency: int, on_pair: Callable[[], None]) -> None:
        queue = iter(self.sample)
        await asyncio.gather(*(self._work(queue, endpoint, on_pair) for _ in range(concurrency)))

    async def _work(
        self, queue: Iterator[tuple[str, Json, Json]], endpoint: Endpoint, on_pair: Callable[[], None]
    ) -> None:
        for name, before, after in queue:
            if self._failures >= MOST_FAILURES:
                return
            try:
                first, second = await endpoint.complete(before), await endpoint.complete(after)
            except UpstreamFailed as failure:
                self._errors[name] = failure.message
                self._failures += 1
            else:
                self._replies.append((bool(before.get("tools")), first.draft, second.draft))
                self._failures = 0
            on_pair()

    def report(self) -> Json:
        styles = [(style_of(before), style_of(after)) for _, before, after in self._replies]
        pairs: dict[str, list[tuple[float, float]]] = {
            "tool_call_rate": [(bool(a.calls), bool(b.calls)) for has_tools, a, b in self._replies if has_tools],
            **{name: [(a[name], b[name]) for a, b in styles if a and b] for name in STYLE},
        }
        changes = {name: paired_change(each, self._seed) for name, each in pairs.items()}
        return {
            "eligible": self._eligible,
            "sampled": len(self.sample),
            "pairs": len(self._replies),
            "left_out": dict(self._left_out),
            "errors": self._errors,
            "changes": {name: asdict(change) if change else None for name, change in changes.items()},
        }
