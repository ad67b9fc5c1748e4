"""How the rules, which know no event loop, keep to a deadline and let themselves be run on another thread.

They call `keep_time` wherever they may spend long, `pause` between sentences, and `outside` for whatever does I/O.
`proxy/aside.py` drives them. With no driver, `pause` does nothing and `outside` is a plain `await`.
"""

import contextlib
import math
from collections.abc import Coroutine, Generator, Iterator
from contextvars import ContextVar
from time import monotonic
from typing import Any, TypeVar

_T = TypeVar("_T")


class Abandoned(BaseException):
    """Nobody waits for the work any more. No handler of a check's own failure may catch it."""


class Pace:
    __slots__ = ("deadline", "is_abandoned", "is_driven", "pause_at")

    def __init__(self, is_driven: bool = False) -> None:
        self.is_driven = is_driven
        self.is_abandoned = False
        self.deadline = self.pause_at = math.inf


PACE: ContextVar[Pace | None] = ContextVar("pace", default=None)


class Errand:
    """What the driver is to await on the event loop, if anything, before it lets the work go on."""

    def __init__(self, call: Coroutine[Any, Any, Any] | None = None) -> None:
        self.call = call

    def __await__(self) -> Generator["Errand", Any, Any]:
        return (yield self)


def keep_time() -> None:
    """Raises TimeoutError past the deadline."""
    if pace := PACE.get():
        if pace.is_abandoned:
            raise Abandoned
        if monotonic() > pace.deadline:
            raise TimeoutError


def seconds_left() -> float:
    pace = PACE.get()
    return pace.deadline - monotonic() if pace else math.inf


@contextlib.contextmanager
def within(seconds: float) -> Iterator[None]:
    """An outer deadline that is sooner still holds."""
    pace = PACE.get() or Pace()
    outer, token = pace.deadline, PACE.set(pace)
    pace.deadline = min(outer, monotonic() + seconds)
    try:
        yield
    finally:
        pace.deadline = outer
        PACE.reset(token)


async def pause() -> None:
    if (pace := PACE.get()) and monotonic() >= pace.pause_at:
        await Errand()


async def outside(call: Coroutine[Any, Any, _T]) -> _T:
    if (pace := PACE.get()) and pace.is_driven:
        result: _T = await Errand(call)
        return result
    # A task that the call starts must not inherit the deadline.
    token = PACE.set(None)
    try:
        return await call
    finally:
        PACE.reset(token)
