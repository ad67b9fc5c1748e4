"""Takes the parsing and checking of a large exchange off the event loop. A small one is spared the hand-overs."""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable, Coroutine, Iterator
from functools import partial
from time import monotonic
from typing import Any, ParamSpec, TypeVar

from factkeep.beliefs.belief import Scope
from factkeep.evidence.book import Book
from factkeep.inference.fair_queue import FairQueue
from factkeep.pace import PACE, Abandoned, Errand, Pace

_T = TypeVar("_T")
_P = ParamSpec("_P")

# They share one interpreter lock. More than one keeps a long step from holding up every other large exchange.
THREADS = 3
LARGE_CHARACTERS = 16_000
# A character of a reply costs this many of a request.
_REPLY_WEIGHT = 4
# How long a small exchange may keep the event loop, and how long any may keep a thread, before its next pause.
_ON_THE_LOOP_S, _TURN_S = 0.01, 0.02


class Aside:
    """For one exchange, whose work it runs a step at a time."""

    def __init__(self, queue: FairQueue, book: Book) -> None:
        self._queue = queue
        self._book = book
        # Whose beliefs the work reads.
        self.scope = Scope()
        self.is_large = False

    def weigh(self, characters: int, is_reply: bool = False) -> None:
        self.is_large |= characters * (_REPLY_WEIGHT if is_reply else 1) > LARGE_CHARACTERS

    async def call(self, function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        if not self.is_large:
            return function(*args, **kwargs)

        async def work() -> _T:
            return function(*args, **kwargs)

        return await self.run(work())

    async def run(
        self,
        work: Coroutine[Any, Any, _T],
        characters: int | None = None,
        after_step: Callable[[], None] = lambda: None,
    ) -> _T:
        """`characters` are those new to it. On few, work starts here: most pieces of a stream end no sentence.

        Whoever else reads what the work writes must do so in `after_step`.
        """
        context, pace = contextvars.copy_context(), Pace(is_driven=True)
        context.run(PACE.set, pace)
        is_aside = self.is_large if characters is None else _REPLY_WEIGHT * characters > LARGE_CHARACTERS
        allowance_s = 0.0 if self.is_large else _ON_THE_LOOP_S
        resume: Callable[[], Errand] = partial(work.send, None)
        try:
            while True:
                if is_aside:
                    errand, result = await self._on_a_thread(partial(context.run, _step, resume, pace, _TURN_S), pace)
                else:
                    started = monotonic()
                    errand, result = context.run(_step, resume, pace, allowance_s)
                    allowance_s -= monotonic() - started
                after_step()
                if errand is None:
                    return result  # type: ignore[no-any-return]
                is_aside |= errand.call is None or allowance_s <= 0
                try:
                    resume = partial(work.send, await errand.call if errand.call else None)
                except Exception as error:
                    resume = partial(work.throw, error)
        finally:
            context.run(work.close)

    async def _on_a_thread(
        self, step: Callable[[], tuple[Errand | None, Any]], pace: Pace
    ) -> tuple[Errand | None, Any]:
        with self._lent():
            future = self._queue.submit(step)
            running = asyncio.wrap_future(future)
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:
                pace.is_abandoned = True
                future.cancel()
                # Whoever cleans up reads what the step writes, so it has to end first.
                while not running.done():
                    with contextlib.suppress(asyncio.CancelledError):
                        await asyncio.wait([running])
                if not (running.cancelled() or running.exception()) and (left := running.result()[0]) and left.call:
                    left.call.close()
                raise

    @contextlib.contextmanager
    def _lent(self) -> Iterator[None]:
        """Meanwhile a change to these beliefs goes to a copy."""
        shelves = self._book.view(self.scope).shelves.values()
        for shelf in shelves:
            shelf.readers += 1
        try:
            yield
        finally:
            for shelf in shelves:
                shelf.readers -= 1


def _step(resume: Callable[[], Errand], pace: Pace, turn_s: float) -> tuple[Errand | None, Any]:
    """What the work asks for next, or else its result."""
    pace.pause_at = monotonic() + turn_s
    try:
        return resume(), None
    except StopIteration as end:
        return None, end.value
    except Abandoned:
        return None, None
