"""Users' reports against a belief: one for each user, under one thing to verify."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.doubt import Doubt, Report, key_for
from factkeep.store.ledger.change import Change
from factkeep.store.review import doubts
from factkeep.store.schema import tables
from factkeep.store.schema.tables import doubt_reports
from factkeep.wire.codec import Json

_DOUBTS, _REPORTS = tables.doubts.c, doubt_reports.c


async def add(change: Change, doubt: Doubt, report: Report) -> None:
    """A value that was dismissed is not heard again."""
    about = select(_DOUBTS.id).where(_DOUBTS.belief_id == doubt.belief_id, _DOUBTS.kind == "reported")
    dismissed = _REPORTS.doubt_id.in_(about.where(_DOUBTS.status == "dismissed"))
    if await change.connection.scalar(select(_REPORTS.at).where(dismissed, _REPORTS.value_key == report.value_key)):
        return
    doubt_id = await change.connection.scalar(about.where(_DOUBTS.status == "open")) or await doubts.add(change, doubt)
    if doubt_id:
        await change.refuse_if_erased_since(report.by.user, doubt.seen_at or change.tick())
        said = {"value_key": report.value_key, "statement": report.statement, "at": change.tick()}
        who = {"reporter": key_for(doubt_id, report.by.user or report.by.conversation), "user_name": report.by.user}
        row = {"doubt_id": doubt_id, "project": change.project, **who, **said}
        await change.connection.execute(change.database.overwrite(doubt_reports, said), row)


async def summaries(connection: AsyncConnection, doubt_ids: Sequence[str]) -> dict[str, list[Json]]:
    """For each doubt, the values that users gave and how many gave each, the most given first."""
    counts, wordings = defaultdict[str, Counter[str]](Counter), dict[tuple[str, str], str]()
    for row in await connection.execute(select(doubt_reports).where(_REPORTS.doubt_id.in_(doubt_ids)).order_by("at")):
        counts[row.doubt_id][wordings.setdefault((row.doubt_id, row.value_key), row.statement)] += 1
    return {
        doubt_id: [{"statement": statement, "users": users} for statement, users in each.most_common()]
        for doubt_id, each in counts.items()
    }
