"""Removes what has outlived the retention period."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Table, delete, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.evidence.book import Book
from factkeep.store.db.database import Database
from factkeep.store.schema import tables
from factkeep.store.schema.tables import approvals, doubt_reports, doubts, exchanges, kept, obligations, taught, threads

_DELETED_AT_ONCE = 5000


def _cutoff(days: int) -> datetime:
    return datetime.now(UTC) - timedelta(days=days)


async def forget_old_traffic(database: Database, book: Book) -> None:
    """Exchanges, and what they left for their conversations."""
    cutoff = _cutoff(book.policy.retention_days)
    for table, key in ((exchanges, "id"), (tables.injections, "key"), (taught, "key"), (kept, "key")):
        old = select(table.c[key]).where(table.c.project == book.project, table.c.at < cutoff).limit(_DELETED_AT_ONCE)
        deleted = _DELETED_AT_ONCE
        while deleted == _DELETED_AT_ONCE:
            async with database.writing() as connection:
                deleted = (await connection.execute(delete(table).where(table.c[key].in_(old)))).rowcount


def _outlived(project: str, cutoff: datetime) -> dict[Table, ColumnElement[bool]]:
    # A doubt between two stored beliefs holds no text of an exchange, and lasts while they disagree.
    from_traffic = doubts.c.rival_id.is_(None) | (doubts.c.conversation != "") | (doubts.c.status == "settled")
    # Each user's report has its own time, and the doubt lasts while it has one.
    reports = doubt_reports.c
    is_reported = select(reports.doubt_id).where(reports.doubt_id == doubts.c.id, reports.at >= cutoff).exists()
    old = {
        doubt_reports: reports.at < cutoff,
        doubts: (doubts.c.raised_at < cutoff) & from_traffic & ~is_reported,
        obligations: obligations.c.raised_at < cutoff,
        approvals: approvals.c.expires_at < cutoff,
        threads: threads.c.at < cutoff,
    }
    return {table: (table.c.project == project) & condition for table, condition in old.items()}


async def forget_old_follow_ups(database: Database, book: Book) -> None:
    """Things to verify, obligations, held calls and kept turns."""
    cutoff = _cutoff(book.policy.retention_days)
    book.owed.forget_before(cutoff)
    async with database.writing() as connection:
        for table, condition in _outlived(book.project, cutoff).items():
            await connection.execute(delete(table).where(condition))


async def count_older(connection: AsyncConnection, project: str, days: int) -> dict[str, int]:
    """What keeping only so many days would delete, the exchanges included, by table."""
    cutoff = _cutoff(days)
    old = {exchanges: (exchanges.c.project == project) & (exchanges.c.at < cutoff), **_outlived(project, cutoff)}
    return {
        table.name: await connection.scalar(select(func.count()).select_from(table).where(condition)) or 0
        for table, condition in old.items()
    }
