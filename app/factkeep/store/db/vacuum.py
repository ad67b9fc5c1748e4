"""Rids SQLite's files of what an erasure deleted.

`secure_delete` overwrites the rows, but not their copies in rebalanced pages or in the write-ahead log.
"""

import asyncio
from datetime import datetime

from sqlalchemy import select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.settings import MEBIBYTE
from factkeep.store.db.database import Database
from factkeep.store.schema.tables import erasures

# Every writer waits while the file is rewritten.
LARGEST_REWRITTEN = 256 * MEBIBYTE
_TRIES = 4
_TRY_MS = 500


async def scrub(database: Database, swept_before: datetime) -> bool:
    """Whether the files are now clean of the erasures up to that time. One that is put off stays due."""
    is_due = ~erasures.c.scrubbed & (erasures.c.swept_at <= swept_before)
    async with database.reading() as connection:
        fits = await _pragma(connection, "page_count") * await _pragma(connection, "page_size") <= LARGEST_REWRITTEN
        if not await connection.scalar(select(erasures.c.mark).where(is_due).limit(1)):
            return fits
    async with database.writing() as connection:
        # It keeps this process's turn to write. Neither step can run in a transaction.
        await connection.exec_driver_sql("COMMIT")
        if fits:
            await connection.exec_driver_sql("VACUUM")
        if not await _empty_log(connection):
            return False
        await connection.execute(update(erasures).where(is_due).values(scrubbed=True))
    return fits


async def _empty_log(connection: AsyncConnection) -> bool:
    """False while a reader holds on to the old pages."""
    usual = await _pragma(connection, "busy_timeout")
    await _pragma(connection, f"busy_timeout = {_TRY_MS}")
    try:
        for _ in range(_TRIES):
            is_busy = await _pragma(connection, "wal_checkpoint(TRUNCATE)")
            if not is_busy:
                return True
            await asyncio.sleep(0.05)
        return False
    finally:
        await _pragma(connection, f"busy_timeout = {usual}")


async def _pragma(connection: AsyncConnection, pragma: str) -> int:
    return int((await connection.exec_driver_sql(f"PRAGMA {pragma}")).one()[0])
