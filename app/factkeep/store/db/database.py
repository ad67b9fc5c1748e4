"""Connections and transactions, on SQLite or PostgreSQL."""

import asyncio
import contextlib
import os
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Coroutine, Iterable
from importlib import resources
from pathlib import Path
from typing import Any, Self

import orjson
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Executable, Row, Table, event
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolExhausted
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from factkeep import logs
from factkeep.errors import NotFound, StartupError, StoreUnavailable
from factkeep.settings import Settings
from factkeep.store.db.postgres_url import PostgresUrl, read_url
from factkeep.store.db.timeouts import NO_ANSWER, T, Turn, detached, finishes
from factkeep.store.db.watchdog import CONNECTION_ERRORS, Watchdog

_MIGRATION_LOCK = 0x466163746B
_PATIENCE_S = 3
_RECOVERED_AFTER_S = 2
# Connections beyond `pool_size` are closed after each use, and opening one costs more than most queries.
_POOL = {"pool_size": 10, "max_overflow": 4, "pool_timeout": 15}
# PostgreSQL's classes of error for a bad value, and for one past a limit.
_BAD_VALUE = ("22", "54")
_PRAGMAS = (
    "busy_timeout = 10000",
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
)


def new_id(prefix: str) -> str:
    """Unguessable, and sorts by time of creation."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{os.urandom(10).hex()}"


def time_of(made_id: str) -> str:
    """The part of an id that orders it among ids of any kind."""
    return made_id.partition("_")[2][:14]


def sqlite_file(settings: Settings) -> Path:
    return settings.data_dir / "factkeep.db"


def has_database(settings: Settings) -> bool:
    return bool(settings.database_url) or sqlite_file(settings).is_file()


def database_url(settings: Settings) -> URL | PostgresUrl:
    if settings.database_url is None:
        return URL.create("sqlite+aiosqlite", database=str(sqlite_file(settings)))
    return read_url(settings.database_url.get_secret_value())


class Unstorable(StoreUnavailable):
    """The database works, but will never take this value. Work that goes on without a database goes on here too."""

    status, kind, code = 422, "invalid_request_error", "unstorable_value"


class Database:
    def __init__(self, url: URL | PostgresUrl) -> None:
        self.is_sqlite = isinstance(url, URL)
        self.watchdog = Watchdog(None if isinstance(url, URL) else url)
        self.engine = create_async_engine(
            url if isinstance(url, URL) else "postgresql+asyncpg://",
            hide_parameters=True,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
            **({} if self.is_sqlite else {"async_creator": self.watchdog.connect, **_POOL}),
        )
        # SQLite has one writer. Queueing here is fairer than having connections poll for its lock.
        self._writer = Turn() if self.is_sqlite else contextlib.nullcontext()
        # A project's changes run one at a time. Those that wait do so here, and leave the connections to readers.
        self.turns: defaultdict[str, Turn] = defaultdict(Turn)
        self._failed_at: float | None = None
        if self.is_sqlite:
            event.listen(self.engine.sync_engine, "connect", _prepare_sqlite)
        else:
            self.watchdog.attach(self.engine.sync_engine)

    @property
    def is_away(self) -> bool:
        """It neither answers nor refuses, so nobody should wait for it."""
        return self.watchdog.is_silent

    @property
    def is_failing(self) -> bool:
        return self._failed_at is not None or self.is_away

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        closing = detached(self.engine.dispose())
        if not await finishes(closing, _PATIENCE_S):
            self.watchdog.cut()
        await closing

    async def promptly(self, work: Coroutine[Any, Any, T] | asyncio.Task[T]) -> T:
        """For a caller who is waiting. Work that is not done in time goes on, and StoreUnavailable is raised."""
        task = work if isinstance(work, asyncio.Task) else detached(work)
        if await finishes(task, _PATIENCE_S, lambda: self.is_away):
            return task.result()
        raise StoreUnavailable(NO_ANSWER)

    @contextlib.asynccontextmanager
    async def reading(self) -> AsyncIterator[AsyncConnection]:
        try:
            async with self.engine.connect() as connection:
                yield connection
        except IntegrityError:
            raise
        except (DBAPIError, PoolExhausted, *CONNECTION_ERRORS) as error:
            if str(getattr(getattr(error, "orig", None), "sqlstate", "")).startswith(_BAD_VALUE):
                raise Unstorable("The database cannot store a value: it is too long, or out of range.") from error
            if self._failed_at is None:
                logs.failure("database_failed", error)
            self._failed_at = time.monotonic()
            raise StoreUnavailable(NO_ANSWER) from error
        # On a full disk reads succeed between failing writes, and that is still one outage.
        if self._failed_at is not None and time.monotonic() - self._failed_at > _RECOVERED_AFTER_S:
            self._failed_at = None
            logs.info("database_recovered")

    @contextlib.asynccontextmanager
    async def writing(self) -> AsyncIterator[AsyncConnection]:
        async with self._writer, self.reading() as connection:
            if self.is_sqlite:
                await connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            await connection.commit()

    def upsert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def overwrite(self, table: Table, columns: Iterable[str]) -> sqlite.Insert | postgresql.Insert:
        """An insert that, where the primary key is taken, sets these columns of that row instead."""
        adding = self.upsert(table)
        replacing = {name: adding.excluded[name] for name in columns}
        return adding.on_conflict_do_update(index_elements=table.primary_key, set_=replacing)

    async def migrate(self) -> None:
        async with self.migrating():
            pass

    @contextlib.asynccontextmanager
    async def migrating(self) -> AsyncIterator[AsyncConnection]:
        """A transaction in which the format is the newest. No Factkeep can start on the database until it ends."""
        async with self.writing() as connection:
            if not self.is_sqlite:
                # Another replica's migration may take long, and this one must wait it out.
                await connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
                await connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            try:
                await connection.run_sync(lambda sync: command.upgrade(alembic_config(sync), "head"))
            except CommandError as error:
                raise StartupError(
                    f"The database was written by a newer Factkeep; upgrade this one. ({error})"
                ) from error
            yield connection


async def require_row(connection: AsyncConnection, query: Executable, missing: NotFound) -> Row[Any]:
    if (row := (await connection.execute(query)).first()) is None:
        raise missing
    return row


def no_project(name: str) -> NotFound:
    return NotFound(f"There is no project named {name!r}.")


def cause_of(error: Exception) -> str:
    """The driver's own words, for an operator at a terminal."""
    cause = error.__cause__ if isinstance(error, StoreUnavailable) else error
    cause = getattr(cause, "orig", cause)
    return str(cause).partition("\n")[0] or type(cause).__name__


def alembic_config(connection: Connection) -> Config:
    package = Path(str(resources.files("factkeep")))
    # The wheel holds the migrations inside the package; a checkout keeps them at its top level.
    folder = package / "migrations" if (package / "migrations").is_dir() else package.parents[1] / "migrations"
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def _prepare_sqlite(connection: Any, _: object) -> None:
    # The driver would otherwise open transactions late, and leave schema changes outside them.
    connection.isolation_level = None
    cursor = connection.cursor()
    for pragma in _PRAGMAS:
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()
