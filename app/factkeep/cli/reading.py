"""For commands that read the database directly, whether or not a server is running."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

from factkeep.errors import FactkeepError, StoreUnavailable
from factkeep.settings import Settings

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncConnection

_T = TypeVar("_T")


def read_database(settings: Settings, read: "Callable[[AsyncConnection], Awaitable[_T]]") -> _T:
    """`read` sees one moment of the database. Nothing is created or migrated."""
    # Imported late, so that --help answers at once.
    from factkeep.store.db.database import SQLITE_FILE, Database, database_url

    async def run() -> _T:
        database = Database(database_url(settings))
        try:
            async with database.reading() as connection:
                if database.is_sqlite:
                    await connection.exec_driver_sql("BEGIN")
                else:
                    await connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
                return await read(connection)
        finally:
            await database.close()

    if not settings.database_url and not (settings.data_dir / SQLITE_FILE).is_file():
        raise click.ClickException(
            f"There is no database in {settings.data_dir}. Give the server's --data-dir, or FACTKEEP_DATABASE_URL."
        )
    try:
        return asyncio.run(run())
    except StoreUnavailable as error:
        cause = getattr(error.__cause__, "orig", error.__cause__)
        raise click.ClickException(f"Cannot read the database: {str(cause) or type(cause).__name__}") from None
    except FactkeepError as error:
        raise click.ClickException(error.message) from None
