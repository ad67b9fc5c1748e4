"""Work for the judge that no caller waits for, in a bounded queue."""

import asyncio
from collections.abc import Awaitable, Callable

from factkeep import logs
from factkeep.tasks import Tasks, stop

_MOST_WAITING = 64
_AT_ONCE = 4


class Backlog:
    def __init__(self) -> None:
        self._tasks = Tasks()
        self._turns = asyncio.Semaphore(_AT_ONCE)

    def __len__(self) -> int:
        return len(self._tasks)

    def add(self, work: Callable[[], Awaitable[None]]) -> bool:
        """False where the queue is full, and the work is dropped."""
        if len(self._tasks) >= _MOST_WAITING:
            return False
        self._tasks.start(self._run(work))
        return True

    async def close(self) -> None:
        await stop(self._tasks)

    async def _run(self, work: Callable[[], Awaitable[None]]) -> None:
        async with self._turns:
            with logs.survived("background_work_failed"):
                await work()
