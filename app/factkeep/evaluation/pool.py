"""Works through jobs that call a model, several at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from factkeep.errors import UpstreamFailed
from factkeep.inference.endpoint import MOST_FAILURES, Endpoint

_Job = TypeVar("_Job")


@dataclass
class Pool:
    endpoint: Endpoint
    concurrency: int
    on_done: Callable[[], None]
    # By the job's name.
    errors: dict[str, str] = field(default_factory=dict)

    async def work(self, jobs: Iterable[tuple[str, _Job]], do: Callable[[_Job], Awaitable[None]]) -> None:
        """It gives up after too many errors in a row."""
        queue, failures = iter(jobs), 0

        async def worker() -> None:
            nonlocal failures
            for name, job in queue:
                if failures >= MOST_FAILURES:
                    return
                try:
                    await do(job)
                    failures = 0
                except UpstreamFailed as failure:
                    self.errors[name] = failure.message
                    failures += 1
                self.on_done()

        await asyncio.gather(*(worker() for _ in range(self.concurrency)))
