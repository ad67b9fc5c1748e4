"""Copies a SQLite store into an empty PostgreSQL database, in one transaction that ends by reading it all back."""

import contextlib
import hashlib
import sqlite3
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, URL, Row, Table, Text, cast, column, func, insert, inspect, select, table
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.errors import Conflict, FactkeepError, NotFound
from factkeep.store.db import versions
from factkeep.store.db.database import Database
from factkeep.store.db.postgres_url import PostgresUrl
from factkeep.store.schema import tables

_AT_ONCE = 1000


@dataclass
class _Tally:
    """Equal for the same rows in any order, since the two databases sort text differently."""

    rows: int = 0
    checksum: int = 0

    def add(self, rows: Sequence[Row[Any]]) -> None:
        self.rows += len(rows)
        self.checksum += sum(int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest()) for row in rows)


async def copy_store(file: Path, url: URL | PostgresUrl) -> dict[str, int]:
    """The number of rows in each table. The file is left as it was, and so is the target if anything fails."""
    known = tables.projects.metadata.sorted_tables
    async with contextlib.AsyncExitStack() as stack:
        snapshot = URL.create("sqlite+aiosqlite", database=str(stack.enter_context(_snapshot(file))))
        source = await stack.enter_async_context(Database(snapshot))
        target = await stack.enter_async_context(Database(url))
        reader = await stack.enter_async_context(source.migrating())
        present = await reader.run_sync(lambda sync: inspect(sync).get_table_names())
        if unknown := set(present) - {each.name for each in known} - {versions.TABLE}:
            raise Conflict(f"{file} has tables that this release does not know: {', '.join(sorted(unknown))}.")
        async with target.migrating() as writer:
            if await writer.scalar(select(func.count()).select_from(tables.projects)):
                raise Conflict(
                    "The target is in use: Factkeep has already run on it. Copy into a new, empty database, "
                    "and start Factkeep on it afterwards."
                )
            return {each.name: await _copy(each, reader, writer) for each in known}


@contextlib.contextmanager
def _snapshot(file: Path) -> Iterator[Path]:
    """A copy that may be migrated. The original stays locked, since a later write to it would be left behind."""
    if not file.is_file():
        raise NotFound(f"There is no store at {file}. Name its folder with --data-dir.")
    with (
        contextlib.closing(sqlite3.connect(file, timeout=1, isolation_level=None)) as original,
        tempfile.TemporaryDirectory(dir=file.parent) as folder,
    ):
        snapshot = Path(folder, file.name)
        try:
            original.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            with contextlib.closing(sqlite3.connect(snapshot)) as duplicate:
                original.backup(duplicate)
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise Conflict(f"{file} is in use. Stop Factkeep first.") from None
            raise FactkeepError(f"Cannot read {file}: {error}.") from None
        yield snapshot


async def _copy(each: Table, reader: AsyncConnection, writer: AsyncConnection) -> int:
    # Documents go across as text, which keeps SQL's NULL apart from JSON's.
    plain = table(each.name, *(column(c.name, None if isinstance(c.type, JSON) else c.type) for c in each.columns))
    sent, stored = _Tally(), _Tally()
    async for rows in _rows(reader, each):
        await writer.execute(insert(plain), [dict(zip(each.columns.keys(), row, strict=True)) for row in rows])
        sent.add(rows)
    async for rows in _rows(writer, each):
        stored.add(rows)
    if stored != sent:
        raise FactkeepError(f"The table {each.name} did not read back as it was written, so nothing was copied.")
    if (counter := each.autoincrement_column) is not None:
        await writer.execute(
            select(func.setval(func.pg_get_serial_sequence(each.name, counter.name), func.max(counter)))
        )
    return sent.rows


async def _rows(connection: AsyncConnection, each: Table) -> AsyncIterator[Sequence[Row[Any]]]:
    """In the order of their keys, which the ledger's guard demands."""
    columns = (cast(c, Text) if isinstance(c.type, JSON) else c for c in each.columns)
    async with connection.stream(select(*columns).order_by(*each.primary_key)) as result:
        async for rows in result.partitions(_AT_ONCE):
            yield rows
