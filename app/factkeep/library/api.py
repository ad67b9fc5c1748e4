"""The two functions. Their work is done in turn on one thread, so they may be called from any thread or event loop."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

from factkeep.library.types import Belief, Result

Json = Mapping[str, Any]


def verify(
    messages: str | Iterable[Any],
    reply: Any,
    beliefs: Iterable[str | Belief | Json] | None = None,
    *,
    policy: Json | None = None,
    sources: Mapping[str, Json] | None = None,
    tools: Iterable[Json] | None = None,
    model: str | None = None,
) -> Result:
    """The verdict and findings that the proxy would give `reply`.

    `messages` are those of a chat request, or one question. `reply` is a text or an assistant's message. `policy` and
    `sources` are as in the admin API, and `tools` as in a chat request. `model` is as for `factkeep serve`, and is
    loaded on first use. Raises FactkeepError for bad input, and where the model cannot be had.
    """
    return _thread(os.getpid()).submit(_run, messages, reply, beliefs, policy, sources, tools, model).result()


async def averify(
    messages: str | Iterable[Any],
    reply: Any,
    beliefs: Iterable[str | Belief | Json] | None = None,
    *,
    policy: Json | None = None,
    sources: Mapping[str, Json] | None = None,
    tools: Iterable[Json] | None = None,
    model: str | None = None,
) -> Result:
    """As `verify`, without holding up the event loop."""
    work = partial(_run, messages, reply, beliefs, policy, sources, tools, model)
    return await asyncio.get_running_loop().run_in_executor(_thread(os.getpid()), work)


def _run(*given: Any) -> Result:
    # The checks take half a second to import.
    from factkeep.library.run import run

    return asyncio.run(run(*given))


@cache
def _thread(process: int) -> ThreadPoolExecutor:
    """A thread does not survive a fork."""
    return ThreadPoolExecutor(1, "factkeep")
