"""Removes the things to verify, obligations, held calls and kept turns that have outlived the retention period."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, select

from factkeep.evidence.book import Book
from factkeep.store.database import Database
from factkeep.store.followup_tables import doubts, obligations
from factkeep.store.gate_tables import approvals
from factkeep.store.rival_tables import doubt_reports
from factkeep.store.thread_tables import threads


async def forget_old_follow_ups(database: Database, book: Book) -> None:
    cutoff = datetime.now(UTC) - timedelta(days=book.policy.retention_days)
    book.owed.forget_before(cutoff)
    async with database.writing() as connection:
        # A doubt between two stored beliefs holds no text of an exchange, and lasts while they disagree.
        from_traffic = doubts.c.rival_id.is_(None) | (doubts.c.conversation != "") | (doubts.c.status == "settled")
        # Each user's report has its own time, and the doubt lasts while it has one.
        reports = doubt_reports.c
        await connection.execute(delete(doubt_reports).where(reports.project == book.project, reports.at < cutoff))
        is_reported = select(reports.doubt_id).where(reports.doubt_id == doubts.c.id).exists()
        for table, conditions in ((doubts, [from_traffic, ~is_reported]), (obligations, [])):
            old = delete(table).where(table.c.project == book.project, table.c.raised_at < cutoff, *conditions)
            await connection.execute(old)
        for moment in (approvals.c.expires_at, threads.c.at):
            await connection.execute(
                delete(moment.table).where(moment.table.c.project == book.project, moment < cutoff)
            )
