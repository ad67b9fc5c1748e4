"""Counts over the whole store, for the metrics. They take in what other replicas and commands have written."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.store.db.database import Database
from factkeep.store.exchanges import audits
from factkeep.store.queries import tally
from factkeep.store.review import approvals, disputes
from factkeep.store.schema import tables
from factkeep.store.schema.tables import doubts

_BELIEFS, _LEDGER = tables.beliefs.c, tables.ledger.c
_AUDITS_COUNTED = timedelta(days=7)


@dataclass
class Counts:
    # Ledger entries by kind, beliefs by status, and open things to verify by kind.
    entries: Counter[str] = field(default_factory=Counter)
    beliefs: Counter[str] = field(default_factory=Counter)
    doubts: Counter[str] = field(default_factory=Counter)
    # The last week's audits, by result.
    audits: Counter[str] = field(default_factory=Counter)
    disputes: int = 0
    approvals: int = 0


@dataclass
class _Project:
    revision: int = -1
    last_entry: int = 0
    counts: Counts = field(default_factory=Counts)


class StoreCounter:
    """Reads each ledger entry once, and a project's beliefs only after it has changed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._projects: dict[str, _Project] = {}

    async def count(self) -> Counts:
        total = Counts()
        async with self._database.reading() as connection:
            for name, revision in await connection.execute(select(tables.projects.c.name, tables.projects.c.revision)):
                known = self._projects.get(name, _Project())
                if known.revision != revision:
                    known = self._projects[name] = await _recount(connection, name, revision, known)
                total.entries += known.counts.entries
                total.beliefs += known.counts.beliefs
                total.disputes += known.counts.disputes
            # These also lapse with time, which raises no revision.
            total.doubts = await tally(connection, doubts.c.kind, doubts.c.status == "open")
            total.approvals = await connection.scalar(select(func.count()).where(approvals.with_status("pending"))) or 0
            total.audits = await audits.tally(connection, datetime.now(UTC) - _AUDITS_COUNTED)
        return total


async def _recount(connection: AsyncConnection, project: str, revision: int, known: _Project) -> _Project:
    last = await connection.scalar(select(func.max(_LEDGER.seq)).where(_LEDGER.project == project)) or 0
    is_new = (_LEDGER.project == project) & _LEDGER.seq.between(known.last_entry + 1, last)
    counts = Counts(
        entries=known.counts.entries + await tally(connection, _LEDGER.kind, is_new),
        beliefs=await tally(connection, _BELIEFS.status, _BELIEFS.project == project),
    )
    if counts.beliefs["disputed"]:
        counts.disputes = await disputes.count(connection, project)
    return _Project(revision, last, counts)
