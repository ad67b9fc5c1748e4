"""Runs migrations on the connection that Factkeep hands over or, under `alembic`, on the configured store."""

import asyncio

from alembic import context
from sqlalchemy import Connection
from sqlmodel import SQLModel

from factkeep.settings import Settings
from factkeep.store.db import versions
from factkeep.store.db.database import Database, database_url
from factkeep.store.schema import tables


def render_item(kind: str, item: object, _: object) -> str | bool:
    # A revision must not import application types, which may change after it is released.
    return "sa.DateTime(timezone=True)" if kind == "type" and isinstance(item, tables.Moment) else False


def run(connection: Connection) -> None:
    versions.adopt(connection, [each.revision for each in context.script.walk_revisions()])
    context.configure(
        connection,
        target_metadata=SQLModel.metadata,
        version_table=versions.TABLE,
        render_as_batch=True,
        render_item=render_item,
    )
    with context.begin_transaction():
        context.run_migrations()


async def run_on_configured_store() -> None:
    settings = Settings()
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = Database(database_url(settings))
    try:
        async with database.writing() as connection:
            await connection.run_sync(run)
    finally:
        await database.close()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    asyncio.run(run_on_configured_store())
