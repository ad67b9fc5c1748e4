"""Erases a user, and clears what this process remembers of requests, whichever process erased them.

The caches are keyed by text rather than by user, so they are emptied for everyone. They fill again with use.
"""

import asyncio
import contextlib
import functools
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from cachetools import Cache

from factkeep import logs
from factkeep.errors import StoreUnavailable
from factkeep.proxy.services import Services
from factkeep.store.db.vacuum import scrub
from factkeep.store.privacy import erasure
from factkeep.store.store import Store
from factkeep.tasks import in_background
from factkeep.wire.codec import Json

_POLL_S = 0.5
_SWEEP_S = 3600
_SCRUB_AGAIN_S = 30
# After this, files that the erasing call has not cleaned are any worker's to clean.
_LEFT_TO_THE_CALL = timedelta(seconds=2)
# The services whose caches may hold a user's words, or stand for rows that are gone.
_REMEMBERING = ("memo", "recall", "memory", "model", "conversations", "follow_ups", "judges")
_DEEPEST = 3
_MEMOISED = type(functools.cache(len))


async def erase(services: Services, project: str, actor: str, user: str, reason: str) -> Json:
    store = services.store
    # So that the count of what was removed includes the records that were waiting.
    await store.recorder.flush()
    async with store.change(project, actor) as change:
        done, erased_at = await erasure.erase(change, user, reason), change.tick()
    clear_caches(services)
    services.webhook.forget(project, user)
    await store.spool.forget(project, user)
    is_clean = False
    # It is committed, and must be reported so. Background work finishes whatever fails here.
    with contextlib.suppress(StoreUnavailable):
        await services.directory.catch_up()
        is_clean = store.database.is_sqlite and await scrub(store.database, erased_at)
    return done | {"files_clean": is_clean}


def clear_caches(services: Services) -> None:
    for name in _REMEMBERING:
        for cache in _caches_in(getattr(services, name), _DEEPEST):
            cache.clear()
    for name, module in list(sys.modules.items()):
        for function in list(vars(module).values()) if name.startswith("factkeep.") else ():
            if isinstance(function, _MEMOISED) and function.cache_info().maxsize:
                function.cache_clear()


def _caches_in(holder: object, depth: int) -> Iterator[Cache[object, object]]:
    for part in getattr(holder, "__dict__", {}).values():
        if isinstance(part, Cache):
            yield part
        elif depth and type(part).__module__.startswith("factkeep.") and not isinstance(part, Store):
            yield from _caches_in(part, depth - 1)


def forgetting(services: Services) -> contextlib.AbstractAsyncContextManager[None]:
    return in_background(_watch(services))


async def _watch(services: Services) -> None:
    database = services.store.database
    seen, sweep_at, scrub_at = None, 0.0, 0.0
    while True:
        with logs.survived("forgetting_failed"), contextlib.suppress(StoreUnavailable):
            state = await erasure.latest(database)
            if state != seen:
                clear_caches(services)
                seen = state
            if state and time.monotonic() > sweep_at:
                await erasure.forget_old_marks(database)
                sweep_at = time.monotonic() + _SWEEP_S
            if state and database.is_sqlite and time.monotonic() > scrub_at:
                scrub_at = time.monotonic() + _SCRUB_AGAIN_S
                if await scrub(database, datetime.now(UTC) - _LEFT_TO_THE_CALL):
                    scrub_at = 0
        await asyncio.sleep(_POLL_S)
