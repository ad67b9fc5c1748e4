"""Takes many beliefs into memory in short turns, so that requests are served in between."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator, Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Belief
from factkeep.evidence.book import Book, Draft
from factkeep.store.beliefs import rows
from factkeep.store.schema import tables

_ROWS_A_TURN = 250
_TURN_S = 0.002
_WORTH_FREEZING = 10_000


async def changed_since(connection: AsyncConnection, project: str, revision: int) -> AsyncIterator[list[Belief]]:
    """All from one query, and so from one state of the database."""
    query = select(tables.beliefs).where(tables.beliefs.c.project == project, tables.beliefs.c.revision > revision)
    # A cursor costs several round trips, and nearly every change is small.
    few = (await connection.execute(query.limit(_ROWS_A_TURN))).all()
    if len(few) < _ROWS_A_TURN:
        yield [rows.belief_from(row) for row in few]
        return
    async with connection.stream(query) as result:
        async for some in result.partitions(_ROWS_A_TURN):
            yield [rows.belief_from(row) for row in some]
            await asyncio.sleep(0)


async def drafted(book: Book, changed: Sequence[Belief]) -> Draft:
    draft, turns = Draft(book), _Turns()
    await turns.take(map(draft.put, changed))
    for shelf in draft.touched.values():
        if shelf.is_crowded:
            edition = shelf.next_edition()
            await turns.take(shelf.file_in(edition))
            shelf.rely_on(await asyncio.to_thread(edition.finish))
        else:
            await turns.take(shelf.file())
    if len(changed) >= _WORTH_FREEZING:
        # Each full collection would otherwise stop the process to walk them all. They are still freed when dropped.
        gc.freeze()
    return draft


class _Turns:
    def __init__(self) -> None:
        self._ends = time.perf_counter() + _TURN_S

    async def take(self, steps: Iterable[None]) -> None:
        for _ in steps:
            if time.perf_counter() > self._ends:
                await asyncio.sleep(0)
                self._ends = time.perf_counter() + _TURN_S
