"""Removes all that is stored of one user, and records that it happened."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from sqlalchemy import Delete, delete, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.store.db.database import Database
from factkeep.store.ledger.change import Change
from factkeep.store.privacy import erased, personal_data
from factkeep.store.schema import tables
from factkeep.store.schema.tables import erasures
from factkeep.wire.codec import Json

KIND = "user.erased"
# A mark would let someone confirm a guessed name, so it is kept only while a late record could still arrive.
_MARKS_KEPT = timedelta(days=31)


async def stored_of(connection: AsyncConnection, project: str, user: str) -> dict[str, int]:
    """How many rows are the user's, for each table that has any."""
    counts = {
        table.name: await connection.scalar(
            select(func.count()).select_from(table).where(personal_data.rows_of(table, project, user))
        )
        for table in personal_data.personal()
    }
    return {name: count for name, count in sorted(counts.items()) if count}


async def erase(change: Change, user: str, reason: str) -> Json:
    connection, project = change.connection, change.project
    ledger, payloads, users, members = tables.ledger.c, tables.payloads.c, tables.users.c, tables.belief_sets.c
    # On PostgreSQL every insert shares a lock on its project's row, so none can slip in unseen behind this.
    await connection.execute(select(tables.projects.c.name).filter_by(name=project).with_for_update())
    is_them = (users.project == project) & (users.name == user)
    opaque_id = await connection.scalar(select(users.opaque_id).where(is_them))
    their_beliefs = select(tables.beliefs.c.id).where(personal_data.rows_of(tables.beliefs, project, user))
    theirs = or_(ledger.user_id == (opaque_id or ""), ledger.belief_id.in_(their_beliefs))
    entries = select(ledger.seq).where(ledger.project == project, theirs)
    seqs = (await connection.execute(entries.order_by(ledger.seq))).scalars().all()
    their_sets = select(members.digest).where(members.belief_id.in_(their_beliefs))
    deletions: list[Delete] = [
        delete(tables.payloads).where(payloads.project == project, payloads.seq.in_(entries)),
        delete(tables.belief_sets).where(members.digest.in_(their_sets)),
        *(delete(table).where(personal_data.rows_of(table, project, user)) for table in personal_data.personal()),
        delete(tables.users).where(is_them),
    ]
    removed = {each.table.description: (await connection.execute(each)).rowcount for each in deletions}
    removed = {name: count for name, count in sorted(removed.items()) if count}
    now = change.tick()
    when = {"at": now, "swept_at": now, "revision": change.revision, "scrubbed": False}
    mark = {"project": project, "mark": erased.mark_of(project, user)}
    await connection.execute(change.database.overwrite(erasures, when), mark | when)
    change.log(KIND, reason, {"user_id": opaque_id, "entries": _as_ranges(seqs), "removed": removed})
    return {"user_id": opaque_id, "removed": removed, "ledger_seq": change.last_seq}


def _as_ranges(ascending: Iterable[int]) -> list[list[int]]:
    """Each run as its first and last."""
    ranges: list[list[int]] = []
    for seq in ascending:
        if ranges and ranges[-1][1] == seq - 1:
            ranges[-1][1] = seq
        else:
            ranges.append([seq, seq])
    return ranges


async def latest(database: Database) -> object:
    """None until the first erasure. It changes with each, and with each late request that was cleared up after one."""
    async with database.reading() as connection:
        row = (await connection.execute(select(func.max(erasures.c.swept_at), func.sum(erasures.c.revision)))).one()
    return tuple(row) if row[0] else None


async def forget_old_marks(database: Database) -> None:
    async with database.writing() as connection:
        await connection.execute(delete(erasures).where(erasures.c.at < datetime.now(UTC) - _MARKS_KEPT))
