"""Writes exchange records in batches: to the database, or else to the spool, or else they wait in memory."""

import asyncio
import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from cachetools import LRUCache

from factkeep import logs
from factkeep.beliefs.belief import Scope
from factkeep.errors import StoreUnavailable
from factkeep.store.db.database import Database
from factkeep.store.db.spool import Entry, Spool, is_outage
from factkeep.store.db.timeouts import Shared, detached, finishes
from factkeep.store.exchanges.exchanges import BATCH_S, Exchange
from factkeep.store.privacy import erased
from factkeep.store.schema import tables
from factkeep.wire import codec

# With neither database nor disk, this many records wait in memory. Beyond it the oldest are lost, and that is logged.
_MOST_WAITING = 50_000
_KIND = "exchange"


class Recorder:
    def __init__(self, database: Database, spool: Spool) -> None:
        self.dropped = 0
        self._database = database
        self._spool = spool
        self._waiting: list[Exchange] = []
        self._saving = Shared(self._save)
        self._writing: asyncio.Task[None] | None = None
        self._stored_sets: LRUCache[str, bool] = LRUCache(10_000)
        spool.writers[_KIND] = self._write_spooled

    @property
    def waiting(self) -> int:
        """Records in memory and entries in the spool."""
        return len(self._waiting) + self._spool.size

    def add(self, exchange: Exchange) -> None:
        """Write it with the next batch."""
        self._waiting.append(exchange)

    async def save(self) -> None:
        """Put all that was added on some disk. Callers that arrive during one commit share the next."""
        # Shielded, so that a caller who hangs up cannot abandon other callers' records in mid-write.
        await asyncio.shield(self._saving.start())

    async def flush(self) -> None:
        """Call before reading records. It also brings in what was spooled, if that is quickly done."""
        await self.save()
        if self._spool.size and not self._database.is_away:
            await finishes(self._spool.draining.start(), 2)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(BATCH_S)
            if self._waiting:
                await self.save()

    async def close(self) -> None:
        await self.save()
        if self._waiting:
            logs.info("records_lost_at_shutdown", count=len(self._waiting))

    async def _save(self) -> None:
        batch, self._waiting = self._waiting, []
        if not batch:
            return
        # A write that is overdue may yet succeed. The spooled copy is then a repeat, which changes nothing.
        if not self._database.is_away and (self._writing is None or self._writing.done()):
            self._writing = detached(self._write(batch))
            with contextlib.suppress(StoreUnavailable):
                await self._database.promptly(self._writing)
                return
        if not await self._spool.put(list(map(_entry, batch))):
            kept = batch + self._waiting
            if len(kept) > _MOST_WAITING:
                self.dropped += len(kept) - _MOST_WAITING
                logs.info("records_dropped", count=len(kept) - _MOST_WAITING)
            self._waiting = kept[-_MOST_WAITING:]

    async def _write_spooled(self, entries: Sequence[Entry]) -> None:
        await self._write(list(map(_exchange, entries)))

    async def _write(self, batch: list[Exchange]) -> None:
        """A record that the database refuses costs no other record, and is itself kept as far as can be."""
        if not await self._refusal(batch):
            return
        if len(batch) > 1:
            await self._write(batch[: len(batch) // 2])
            await self._write(batch[len(batch) // 2 :])
        elif error := await self._refusal([_cleaned(batch[0])]):
            self.dropped += 1
            logs.failure("records_dropped", error, count=1, id=batch[0].id)

    async def _refusal(self, batch: list[Exchange]) -> Exception | None:
        try:
            await self._insert(batch)
        except Exception as error:
            if is_outage(error):
                raise
            return error
        return None

    async def _insert(self, batch: list[Exchange]) -> None:
        async with self._database.writing() as connection:
            batch = await erased.screen(connection, batch)
            sets = {_digest(ids): ids for exchange in batch for ids in (exchange.injected, exchange.weighed)}
            members = [
                {"digest": digest, "belief_id": belief_id, "position": position}
                for digest in sorted(sets)
                if digest not in self._stored_sets
                for position, belief_id in enumerate(sets[digest])
            ]
            for table, rows in ((tables.belief_sets, members), (tables.exchanges, list(map(_row, batch)))):
                if rows:
                    await connection.execute(self._database.upsert(table).on_conflict_do_nothing(), rows)
        self._stored_sets.update(dict.fromkeys(sets, True))


@lru_cache(maxsize=256)
def _digest(belief_ids: tuple[str, ...]) -> str:
    return hashlib.sha256(" ".join(belief_ids).encode()).hexdigest()[:32] if belief_ids else ""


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


def _cleaned(exchange: Exchange) -> Exchange:
    scope = Scope(codec.storable(exchange.scope.user), codec.storable(exchange.scope.conversation))
    return replace(exchange, scope=scope, detail=codec.storable_json(exchange.detail))


def _entry(exchange: Exchange) -> Entry:
    clean = _cleaned(exchange)
    return Entry(_KIND, clean.project, clean.scope.user, {**asdict(clean), "at": clean.at.isoformat()})


def _exchange(entry: Entry) -> Exchange:
    fields = entry.payload
    read = {name: tuple(fields[name]) for name in ("injected", "weighed")}
    return Exchange(**{**fields, **read, "at": datetime.fromisoformat(fields["at"]), "scope": Scope(**fields["scope"])})
