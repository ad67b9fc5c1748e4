"""The record of each exchange. These stay outside the ledger, and only for the retention period."""

import asyncio
import contextlib
import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from cachetools import LRUCache
from sqlalchemy import delete, select

from factkeep import logs
from factkeep.beliefs.belief import Scope
from factkeep.errors import StoreUnavailable
from factkeep.store import tables
from factkeep.store.database import Database
from factkeep.store.learning_tables import kept as kept_rows
from factkeep.store.learning_tables import taught

BATCH_S = 0.2
# While the database is away, this many records wait in memory. Beyond it the oldest are lost, and that is logged.
_MOST_WAITING = 50_000
_DELETED_AT_ONCE = 5000


@dataclass(slots=True)
class Exchange:
    id: str
    project: str
    at: datetime
    scope: Scope
    # A digest of the key that made the request, so that only its holder can read this back.
    caller: str
    link: str = ""
    verdict: str = "failed"
    injected: tuple[str, ...] = ()
    # The beliefs that findings name, or that the reply was found to stand on.
    weighed: tuple[str, ...] = ()
    detail: dict[str, Any] = field(default_factory=dict)


@lru_cache(maxsize=256)
def _digest(belief_ids: tuple[str, ...]) -> str:
    return hashlib.sha256(" ".join(belief_ids).encode()).hexdigest()[:32] if belief_ids else ""


class Recorder:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[Exchange] = []
        self._flushing = asyncio.Lock()
        self._stored_sets: LRUCache[str, bool] = LRUCache(10_000)

    def add(self, exchange: Exchange) -> None:
        """Write it with the next batch."""
        self._waiting.append(exchange)

    async def flush(self) -> None:
        """Commit all that was added. Callers that arrive during one commit share the next."""
        # Shielded, so that a caller who hangs up cannot abandon other callers' records in mid-write.
        await asyncio.shield(self._flush())

    async def run(self) -> None:
        while True:
            await asyncio.sleep(BATCH_S)
            with contextlib.suppress(StoreUnavailable):
                await self.flush()

    async def _flush(self) -> None:
        async with self._flushing:
            batch, self._waiting = self._waiting, []
            try:
                await self._write(batch)
            except StoreUnavailable:
                kept = batch + self._waiting
                if len(kept) > _MOST_WAITING:
                    logs.info("records_dropped", count=len(kept) - _MOST_WAITING)
                self._waiting = kept[-_MOST_WAITING:]
                raise

    async def _write(self, batch: list[Exchange]) -> None:
        if not batch:
            return
        sets = {_digest(ids): ids for exchange in batch for ids in (exchange.injected, exchange.weighed)}
        members = [
            {"digest": digest, "belief_id": belief_id, "position": position}
            for digest in sorted(sets)
            if digest not in self._stored_sets
            for position, belief_id in enumerate(sets[digest])
        ]
        async with self._database.writing() as connection:
            if members:
                await connection.execute(self._database.upsert(tables.belief_sets).on_conflict_do_nothing(), members)
            await connection.execute(
                self._database.upsert(tables.exchanges).on_conflict_do_nothing(), list(map(_row, batch))
            )
        self._stored_sets.update(dict.fromkeys(sets, True))


def _row(exchange: Exchange) -> dict[str, Any]:
    return {
        "id": exchange.id,
        "project": exchange.project,
        "at": exchange.at,
        "user_name": exchange.scope.user,
        "conversation": exchange.scope.conversation,
        "caller": exchange.caller,
        "link": exchange.link,
        "verdict": exchange.verdict,
        "injected_set": _digest(exchange.injected),
        "weighed_set": _digest(exchange.weighed),
        "detail": exchange.detail,
    }


async def forget_old(database: Database, project: str, retention_days: int) -> None:
    cutoff = datetime.now(UTC) - timedelta(days=retention_days)
    for table, key in ((tables.exchanges, "id"), (tables.injections, "key"), (taught, "key"), (kept_rows, "key")):
        old = select(table.c[key]).where(table.c.project == project, table.c.at < cutoff).limit(_DELETED_AT_ONCE)
        deleted = _DELETED_AT_ONCE
        while deleted == _DELETED_AT_ONCE:
            async with database.writing() as connection:
                deleted = (await connection.execute(delete(table).where(table.c[key].in_(old)))).rowcount


async def was_injected(database: Database, project: str, scope: Scope, belief_id: str) -> bool:
    """Whether an earlier exchange in this conversation carried the belief."""
    exchanges, members = tables.exchanges.c, tables.belief_sets.c
    query = select(exchanges.id).join(tables.belief_sets, members.digest == exchanges.injected_set)
    query = query.where(
        exchanges.conversation == scope.conversation,
        exchanges.project == project,
        exchanges.user_name == scope.user,
        members.belief_id == belief_id,
    )
    async with database.reading() as connection:
        return await connection.scalar(query.limit(1)) is not None


async def conversation_ending_in(database: Database, link: str) -> str | None:
    """The conversation whose latest exchange ended with this history."""
    exchanges, later = tables.exchanges.c, tables.exchanges.alias().c
    went_on = select(later.id).where(
        later.conversation == exchanges.conversation, later.id > exchanges.id, later.link != ""
    )
    query = select(exchanges.conversation).where(exchanges.link == link, ~went_on.exists())
    async with database.reading() as connection:
        found: str | None = await connection.scalar(query.order_by(exchanges.id.desc()).limit(1))
    return found
