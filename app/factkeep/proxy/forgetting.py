"""Clears what this process remembers of requests once a user is erased, whichever process erased them.

The caches are keyed by text and by digests rather than by user, so they are emptied for everyone. All can be made again.
"""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Iterator

from cachetools import Cache

from factkeep import logs
from factkeep.errors import StoreUnavailable
from factkeep.proxy.services import Services
from factkeep.store import erasure

_POLL_S = 0.5
# The services whose caches may hold a user's words, or stand for rows that are gone.
_REMEMBERING = ("memo", "recall", "memory", "model", "conversations", "follow_ups")
_DEEPEST = 3


def clear_caches(services: Services) -> None:
    for name in _REMEMBERING:
        for cache in _caches_in(getattr(services, name), _DEEPEST):
            cache.clear()
    for name, module in list(sys.modules.items()):
        for function in list(vars(module).values()) if name.startswith("factkeep.") else ():
            if hasattr(function, "cache_info") and function.cache_info().maxsize:
                function.cache_clear()


def _caches_in(holder: object, depth: int) -> Iterator[Cache[object, object]]:
    for part in getattr(holder, "__dict__", {}).values():
        if isinstance(part, Cache):
            yield part
        elif depth and type(part).__module__.startswith("factkeep."):
            yield from _caches_in(part, depth - 1)


@contextlib.asynccontextmanager
async def forgetting(services: Services) -> AsyncIterator[None]:
    task = asyncio.create_task(_watch(services))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _watch(services: Services) -> None:
    store = services.store
    # An erasure that was cut short before its files were cleaned is finished at the next start.
    seen, is_clean = None, True
    while True:
        try:
            state = await erasure.latest(store.database)
            if state != seen:
                clear_caches(services)
                seen, is_clean = state, False
            is_clean = is_clean or await erasure.empty_log(store.database)
        except StoreUnavailable:
            pass
        except Exception as error:
            logs.failure("forgetting_failed", error)
        await asyncio.sleep(_POLL_S)
