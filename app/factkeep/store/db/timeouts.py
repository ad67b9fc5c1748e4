"""Ways to wait that end: for a task, for a turn to write, and for a read that many callers share."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from factkeep.errors import StoreUnavailable

T = TypeVar("T")
NO_ANSWER = "The database did not answer. Try again."
_TICK_S = 0.25
_QUEUE_PATIENCE_S = 3
_running: set[asyncio.Task[Any]] = set()


def detached(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """A task that is left to finish if nobody waits for it, since cancelling a query also waits for the database."""
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_finished)
    return task


def _finished(task: asyncio.Task[Any]) -> None:
    _running.discard(task)
    if not task.cancelled():
        task.exception()


async def finishes(task: asyncio.Task[Any], patience_s: float, give_up: Callable[[], bool] = lambda: False) -> bool:
    """Time is counted in ticks, so that a stall of this process is not blamed on the other side."""
    for _ in range(round(patience_s / _TICK_S)):
        if task.done() or give_up():
            break
        await asyncio.wait([task], timeout=_TICK_S)
    return task.done()


class Turn:
    """A lock whose queue fails together, rather than each waiter meeting the same timeout after the one before."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._last_failed = False

    async def __aenter__(self) -> None:
        arrived = time.monotonic()
        await self._lock.acquire()
        if self._last_failed and time.monotonic() - arrived > _QUEUE_PATIENCE_S:
            self._lock.release()
            raise StoreUnavailable(NO_ANSWER)

    async def __aexit__(self, kind: object, error: object, traceback: object) -> None:
        self._last_failed = kind is StoreUnavailable
        self._lock.release()


class Shared(Generic[T]):
    """Work that runs once for all who ask at about the same time, and always starts after they asked."""

    def __init__(self, work: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._work = work
        self._lock = asyncio.Lock()
        self._next: asyncio.Task[T] | None = None

    def start(self) -> asyncio.Task[T]:
        self._next = self._next or detached(self._run())
        return self._next

    async def _run(self) -> T:
        async with self._lock:
            self._next = None
            return await self._work()
