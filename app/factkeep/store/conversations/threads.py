"""Reads and writes the turns and items of histories that an upstream keeps."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, select

from factkeep.store.db.database import Database
from factkeep.store.schema.tables import threads

# Of a longer history, the older turns count as unseen.
MOST_TURNS = 500
_IDS_AT_ONCE = 5000


class Entry(NamedTuple):
    user_name: str
    thread: str
    document: dict[str, Any]


async def entries(database: Database, project: str, user: str | None, ids: Collection[str]) -> dict[str, Entry]:
    """The user's own, and those that are nobody's. With no user given, anyone's in the project."""
    query = select(threads).where(threads.c.project == project, threads.c.id.in_(list(ids)[-_IDS_AT_ONCE:]))
    return await _read(database, query if user is None else query.where(_open_to(user)))


async def turns(database: Database, project: str, user: str, thread: str) -> dict[str, Entry]:
    """Newest first."""
    query = select(threads).where(threads.c.project == project, threads.c.thread == thread, _open_to(user))
    return await _read(database, query.order_by(threads.c.at.desc()).limit(MOST_TURNS))


def _open_to(user: str) -> ColumnElement[bool]:
    # The SDKs make a conversation with a call that can name no user.
    return threads.c.user_name.in_(("", user))


async def _read(database: Database, query: Any) -> dict[str, Entry]:
    async with database.reading() as connection:
        return {row.id: Entry(row.user_name, row.thread, row.document) for row in await connection.execute(query)}


async def save(database: Database, project: str, found: Mapping[str, Entry]) -> None:
    now, saving = datetime.now(UTC), database.overwrite(threads, ["thread", "at", "document"])
    async with database.writing() as connection:
        rows = [{"project": project, "id": key, "at": now, **entry._asdict()} for key, entry in found.items()]
        await connection.execute(saving, rows)


async def forget(database: Database, project: str, user: str, key: str) -> None:
    mine = delete(threads).where(threads.c.project == project, threads.c.user_name == user)
    async with database.writing() as connection:
        await connection.execute(mine.where(threads.c.id == key))
