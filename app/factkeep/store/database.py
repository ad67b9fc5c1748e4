"""Connections and transactions, on SQLite or PostgreSQL."""

import asyncio
import contextlib
import os
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from importlib import resources
from pathlib import Path
from typing import Any

import asyncpg
import orjson
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Table, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolExhausted
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from factkeep import logs
from factkeep.errors import StartupError, StoreUnavailable
from factkeep.settings import Settings

SQLITE_FILE = "factkeep.db"
_MIGRATION_LOCK = 0x466163746B
_CONNECT_TIMEOUT_S = 10
_PRAGMAS = (
    "busy_timeout = 15000",
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
)


def new_id(prefix: str) -> str:
    """Unguessable, and sorts by time of creation."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{os.urandom(10).hex()}"


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite+aiosqlite", database=str(settings.data_dir / SQLITE_FILE))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise StartupError("FACTKEEP_DATABASE_URL must look like postgresql://user:password@host/database.")
    return url.set(drivername="postgresql")


class Database:
    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        # The driver reads libpq's options, such as sslmode and sslrootcert, only from a whole URL.
        options = {"dsn": url.render_as_string(hide_password=False), "timeout": _CONNECT_TIMEOUT_S}
        self.engine = create_async_engine(
            url if self.is_sqlite else "postgresql+asyncpg://",
            connect_args={} if self.is_sqlite else options,
            hide_parameters=True,
            pool_pre_ping=not self.is_sqlite,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
        )
        # SQLite has one writer. Queueing here is fairer than having connections poll for its lock.
        self._writer = asyncio.Lock() if self.is_sqlite else contextlib.nullcontext()
        # A project's changes run one at a time. Those that wait do so here, and leave the connections to readers.
        self.turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._failing = False
        if self.is_sqlite:
            event.listen(self.engine.sync_engine, "connect", _prepare_sqlite)

    async def close(self) -> None:
        await self.engine.dispose()

    @contextlib.asynccontextmanager
    async def reading(self) -> AsyncIterator[AsyncConnection]:
        try:
            async with self.engine.connect() as connection:
                yield connection
        except IntegrityError:
            raise
        except (DBAPIError, PoolExhausted, OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            if not self._failing:
                logs.failure("database_failed", error)
            self._failing = True
            raise StoreUnavailable("The database did not answer. Try again.") from error
        if self._failing:
            self._failing = False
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

    async def migrate(self) -> None:
        async with self.writing() as connection:
            if not self.is_sqlite:
                await connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            try:
                await connection.run_sync(lambda sync: command.upgrade(alembic_config(sync), "head"))
            except CommandError as error:
                raise StartupError(
                    f"The database was written by a newer Factkeep; upgrade this one. ({error})"
                ) from error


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
