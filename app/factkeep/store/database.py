"""Connections and transactions, on SQLite or PostgreSQL."""

import asyncio
import contextlib
import os
import time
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
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from factkeep import logs
from factkeep.errors import StartupError, StoreUnavailable
from factkeep.settings import Settings

_MIGRATION_LOCK = 0x466163746B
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
        return URL.create("sqlite+aiosqlite", database=str(settings.data_dir / "factkeep.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise StartupError("FACTKEEP_DATABASE_URL must look like postgresql://user:password@host/database.")
    query = {("ssl" if name == "sslmode" else name): value for name, value in url.query.items()}
    return url.set(drivername="postgresql+asyncpg", query=query)


class Database:
    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = create_async_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=not self.is_sqlite,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
        )
        # SQLite has one writer. Queueing here is fairer than having connections poll for its lock.
        self._writer = asyncio.Lock() if self.is_sqlite else contextlib.nullcontext()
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
        except (DBAPIError, OSError, asyncpg.PostgresError) as error:
            logs.failure("database_failed", error)
            raise StoreUnavailable("The database did not answer. Try again.") from error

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
