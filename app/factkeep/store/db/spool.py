"""What the database could not take waits here, in a file of the data folder that the workers share.

An entry is deleted only after its writer has committed it. A crash between the two hands it over again,
so every writer must take a repeat as done.
"""

import asyncio
import contextlib
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from factkeep import logs
from factkeep.errors import StoreUnavailable
from factkeep.store.db.database import Unstorable
from factkeep.store.db.timeouts import Shared
from factkeep.wire import codec

SPOOL_FILE = "spool.db"
_AT_ONCE = 200
_PAGE_BYTES = 4096
# An erasure is remembered for little longer, and an older entry could bring its user back.
_LONGEST_WAIT_S = 30 * 86_400
_SCHEMA = """CREATE TABLE IF NOT EXISTS entries
    (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, project TEXT, user_name TEXT, payload BLOB, at REAL)"""


class Entry(NamedTuple):
    kind: str
    project: str
    user: str
    payload: dict[str, Any]


class Spool:
    def __init__(self, folder: Path, most_bytes: int) -> None:
        self.writers: dict[str, Callable[[Sequence[Entry]], Awaitable[None]]] = {}
        # Entries waiting, as this process last saw it.
        self.size = 0
        self.draining = Shared(self._drain)
        self._path = folder / SPOOL_FILE
        self._most_bytes = most_bytes
        self._failing = False

    async def put(self, entries: Sequence[Entry]) -> bool:
        """Whether they are now on disk."""
        rows = [(each.kind, each.project, each.user, codec.dumps(each.payload), time.time()) for each in entries]
        try:
            await asyncio.to_thread(self._run, "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)", rows)
        except (sqlite3.Error, OSError) as error:
            self._failed(error)
            return False
        self._failing = False
        self.size += len(rows)
        return True

    async def forget(self, project: str, user: str) -> None:
        if self._path.exists():
            deleting = "DELETE FROM entries WHERE project = ? AND user_name = ?"
            await asyncio.to_thread(self._run, deleting, [(project, user)])

    async def run(self) -> None:
        while True:
            try:
                await asyncio.shield(self.draining.start())
            except StoreUnavailable:
                pass
            except (sqlite3.Error, OSError) as error:
                self._failed(error)
            await asyncio.sleep(0.5)

    def _failed(self, error: Exception) -> None:
        if not self._failing:
            logs.failure("spool_failed", error)
        self._failing = True

    async def _drain(self) -> None:
        drained = 0
        while self._path.exists() and (rows := await asyncio.to_thread(self._oldest)):
            entries = [
                Entry(kind, project, user, codec.loads(data, lenient=True))
                for _, kind, project, user, data, at in rows
                if time.time() - at < _LONGEST_WAIT_S
            ]
            if len(entries) < len(rows):
                logs.info("spool_entries_expired", count=len(rows) - len(entries))
            for kind in dict.fromkeys(each.kind for each in entries):
                await self._hand_over(kind, [each for each in entries if each.kind == kind])
            await asyncio.to_thread(self._run, "DELETE FROM entries WHERE id = ?", [row[:1] for row in rows])
            drained += len(rows)
        if drained:
            logs.info("spool_drained", count=drained)

    async def _hand_over(self, kind: str, entries: Sequence[Entry]) -> None:
        """An entry that can never be written must not hold up those behind it."""
        try:
            await self.writers[kind](entries)
        except Exception as error:
            if is_outage(error):
                raise
            if len(entries) == 1:
                logs.failure("spool_entry_dropped", error, kind=kind)
                return
            for entry in entries:
                await self._hand_over(kind, [entry])

    def _oldest(self) -> list[Any]:
        with self._connection() as connection:
            self.size = connection.execute("SELECT COUNT(*) FROM entries").fetchone()[0]
            return connection.execute("SELECT * FROM entries ORDER BY id LIMIT ?", [_AT_ONCE]).fetchall()

    def _run(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        with self._connection() as connection:
            connection.executemany(statement, rows)

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if not self._path.exists():
            self._path.touch(0o600)
        with contextlib.closing(sqlite3.connect(self._path, timeout=5)) as connection, connection:
            connection.executescript(
                f"""PRAGMA secure_delete = ON; PRAGMA synchronous = FULL; PRAGMA page_size = {_PAGE_BYTES};
                PRAGMA max_page_count = {self._most_bytes // _PAGE_BYTES}; {_SCHEMA}"""
            )
            yield connection


def is_outage(error: Exception) -> bool:
    """Whether the same write may succeed later."""
    return isinstance(error, StoreUnavailable) and not isinstance(error, Unstorable)
