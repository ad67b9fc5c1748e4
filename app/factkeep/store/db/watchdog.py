"""Tells a PostgreSQL that hangs from one that is busy, and ends the calls that wait for it.

A deadline on every query would either be too long for a caller or too short for an import. So a connection
of its own keeps asking for nothing, and only silence there counts as an outage.
"""

import asyncio
import contextlib
import time
from typing import Any, cast
from weakref import WeakSet

import asyncpg
from sqlalchemy import Connection, Engine, event
from sqlalchemy.exc import DisconnectionError

from factkeep import logs
from factkeep.store.db.hosts import Hosts
from factkeep.store.db.postgres_url import PostgresUrl
from factkeep.store.db.timeouts import detached, finishes

CONNECTION_ERRORS = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)
_PROBE_EVERY_S = 0.5
# After this much silence callers stop waiting, and after as much again every open call is ended.
_SILENCE_S = 2.5
# For one connection that dies silently while the others work.
_LONGEST_STATEMENT_S = 60
# A replica that freezes inside a transaction must not hold its project's lock against the others for ever.
_SESSION = "SET lock_timeout = '10s'; SET idle_in_transaction_session_timeout = '60s'"


class Watchdog:
    def __init__(self, url: PostgresUrl | None) -> None:
        self.is_silent = False
        self.is_hung = False
        # SQLite has none, and is not watched.
        self._hosts = Hosts(url) if url else None
        self._open: WeakSet[asyncpg.Connection] = WeakSet()
        self._waiting_since: dict[asyncpg.Connection, float] = {}
        self._own: asyncpg.Connection | None = None

    async def connect(self) -> asyncpg.Connection:
        if self.is_hung:
            raise TimeoutError
        return await self._connect()

    def attach(self, engine: Engine) -> None:
        for name in ("before_cursor_execute", "commit", "rollback"):
            event.listen(engine, name, self._sent)
        event.listen(engine, "after_cursor_execute", self._answered)
        event.listen(engine, "checkin", self._returned)
        event.listen(engine, "checkout", _refuse_if_closed)

    async def run(self) -> None:
        try:
            while True:
                await self._look()
                await asyncio.sleep(_PROBE_EVERY_S)
        finally:
            self.is_silent = self.is_hung = False
            if self._own:
                self._own.terminate()

    def cut(self) -> None:
        for connection in list(self._open):
            connection.terminate()

    async def _look(self) -> None:
        probe = detached(self._probe())
        if not await finishes(probe, _SILENCE_S):
            self.is_silent = True
            await finishes(probe, _SILENCE_S)
        if probe.done() and probe.result():
            self.is_silent = self.is_hung = False
        else:
            if not self.is_hung:
                logs.info("database_hung")
            self.is_silent = self.is_hung = True
            probe.cancel()
            self.cut()
        for connection, since in list(self._waiting_since.items()):
            if connection.is_closed() or time.monotonic() - since > _LONGEST_STATEMENT_S:
                del self._waiting_since[connection]
                connection.terminate()

    async def _probe(self) -> bool:
        """Whether there was any answer. A refusal is one: it makes nobody wait."""
        with contextlib.suppress(*CONNECTION_ERRORS):
            try:
                if self._own is None or self._own.is_closed():
                    self._own = await self._connect()
                await self._own.execute("SELECT 1")
            except TimeoutError:
                return False
        return True

    async def _connect(self) -> asyncpg.Connection:
        connection = await cast(Hosts, self._hosts).connect()
        self._open.add(connection)
        await connection.execute(_SESSION)
        return connection

    def _sent(self, connection: Connection, *_: object) -> None:
        if not connection.invalidated:
            self._waiting_since[connection.connection.driver_connection] = time.monotonic()

    def _answered(self, connection: Connection, *_: object) -> None:
        self._waiting_since.pop(connection.connection.driver_connection, None)

    def _returned(self, adapter: Any, _: object) -> None:
        if adapter:
            self._waiting_since.pop(adapter.driver_connection, None)


def _refuse_if_closed(adapter: Any, *_: object) -> None:
    """The pool then opens another. Unlike a ping this costs no round trip, and cannot hang."""
    if adapter.driver_connection.is_closed():
        raise DisconnectionError
