"""Who has been erased, and when. They are known by a digest, so that their names are kept nowhere."""

import hashlib
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.store.exchanges.exchanges import Exchange
from factkeep.store.privacy import personal_data
from factkeep.store.schema import tables
from factkeep.store.schema.tables import erasures

_ERASURES = erasures.c
# No request lasts this long. A record that arrives later comes from a spool, and wrote nothing after the erasure.
_LONGEST_REQUEST = timedelta(hours=1)


def mark_of(project: str, user: str) -> str:
    return hashlib.sha256(f"erased\0{project}\0{user}".encode()).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Erased(Container[str]):
    """Answers `name in erased`, and is false where it holds nobody."""

    project: str
    marks: frozenset[str]

    def __contains__(self, user: object) -> bool:
        return isinstance(user, str) and mark_of(self.project, user) in self.marks

    def __bool__(self) -> bool:
        return bool(self.marks)


async def since(connection: AsyncConnection, project: str, revision: int) -> Erased:
    query = select(_ERASURES.mark).where(_ERASURES.project == project, _ERASURES.revision > revision)
    return Erased(project, frozenset((await connection.execute(query)).scalars()))


async def times(connection: AsyncConnection, projects: Collection[str], after: datetime) -> dict[str, datetime]:
    """By mark."""
    query = select(_ERASURES.mark, _ERASURES.at).where(_ERASURES.project.in_(projects), _ERASURES.at >= after)
    return {row.mark: row.at for row in await connection.execute(query)}


async def screen(connection: AsyncConnection, records: Sequence[Exchange]) -> list[Exchange]:
    """The exchanges that may be written in this transaction: not those that began before their user's erasure."""
    named = [record for record in records if record.scope.user]
    if not named:
        return list(records)
    projects = sorted({record.project for record in named})
    if connection.dialect.name != "sqlite":
        # Waits for an erasure that is under way, and for no other change.
        held = select(tables.projects.c.name).where(tables.projects.c.name.in_(projects))
        await connection.execute(held.with_for_update(read=True, key_share=True))
    erased_at = await times(connection, projects, min(record.at for record in named))
    if not erased_at:
        return list(records)
    kept, late, now = [], set(), datetime.now(UTC)
    for record in records:
        at = erased_at.get(mark_of(record.project, record.scope.user))
        if at is None or record.at > at:
            kept.append(record)
        elif now - at < _LONGEST_REQUEST:
            late.add((record.project, record.scope.user))
    for project, user in sorted(late):
        # The request may have outlived the erasure, and saved its conversation's state since.
        for table in personal_data.conversation_state():
            await connection.execute(delete(table).where(personal_data.rows_of(table, project, user)))
        theirs = update(erasures).where(_ERASURES.project == project, _ERASURES.mark == mark_of(project, user))
        await connection.execute(theirs.values(swept_at=now, scrubbed=False))
    return kept
