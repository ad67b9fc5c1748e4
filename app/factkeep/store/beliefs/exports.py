"""A project's beliefs as a file."""

from functools import partial

from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.importing import export
from factkeep.importing.tables.fields import STANDING
from factkeep.store import configuration, queries

EVERY_STATUS = "all"
_BATCH = 500


async def exported(
    connection: AsyncConnection, project: str, form: export.ExportFormat, *, user: str | None, status: str | None
) -> bytes:
    """Made whole before any of it is sent, so that a failure never leaves a file that only looks complete."""
    # One moment of the store, however many pages it takes.
    if connection.dialect.name == "sqlite":
        await connection.exec_driver_sql("BEGIN")
    else:
        await connection.execution_options(isolation_level="REPEATABLE READ")
    sources = await configuration.read_sources(connection, project)
    wanted = None if status == EVERY_STATUS else status
    read = partial(queries.list_beliefs, connection, project, user=user, status=wanted, text=None)
    pieces = [export.opening(form)]
    async for found in queries.every_page(read, queries.Page(limit=_BATCH)):
        kept = (belief for belief in found if status or belief["status"] in STANDING)
        pieces.append(export.lines((each | {"source_kind": sources[each["source"]].kind} for each in kept), form))
    return b"".join(pieces)
