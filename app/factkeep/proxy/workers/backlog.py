"""Work for the judge that no caller waits for, in a bounded queue."""

import asyncio
from collections.abc import Awaitable, Callable

from factkeep import logs

_MOST_WAITING = 64
_AT_ONCE = 4


class Backlog:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()
        self._turns = asyncio.Semaphore(_AT_ONCE)

    def __len__(self) -> int:
        return len(self._tasks)

    def add(self, work: Callable[[], Awaitable[None]]) -> bool:
        """False where the queue is full, and the work is dropped."""
        if len(self._tasks) >= _MOST_WAITING:
            return False
        task = asyncio.create_task(self._run(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return True

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _run(self, work: Callable[[], Awaitable[None]]) -> None:
        async with self._turns:
            try:
                await work()
            except Exception as error:
                logs.failure("background_work_failed", error)
