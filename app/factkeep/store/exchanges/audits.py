"""The judge's audits of replies, what the judge has cost, and operators' marks on its disagreements."""

from collections import Counter
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Row, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.errors import NotFound
from factkeep.store import queries
from factkeep.store.db.database import Database
from factkeep.store.exchanges.exchange_filters import detail, during
from factkeep.store.exchanges.exchanges import Exchange, is_held
from factkeep.store.queries import Listing, Page
from factkeep.store.schema import tables
from factkeep.store.schema.tables import audits
from factkeep.verifier.judging.audit import DISAGREEMENTS
from factkeep.wire.codec import Json

COSTED = 2000
_AUDITS = audits.c
_SUMMED = ("calls", "cached", "prompt_tokens", "completion_tokens", "ms")


async def add(database: Database, exchange: Exchange, result: str, described: Json) -> bool:
    """False where the exchange is gone."""
    row = {"exchange_id": exchange.id, "project": exchange.project, "user_name": exchange.scope.user, "at": exchange.at}
    async with database.writing() as connection:
        if not await is_held(connection, exchange.id):
            return False
        await connection.execute(audits.insert().values(**row, result=result, detail=described))
    return True


async def tally(connection: AsyncConnection, since: datetime, project: str | None = None) -> Counter[str]:
    return await queries.tally(connection, _AUDITS.result, _AUDITS.at >= since, *queries.equal(audits, project=project))


async def costs(connection: AsyncConnection, project: str, since: datetime) -> dict[str, Json]:
    """Of the latest exchanges and audits, since each is a document to read."""
    exchanges = tables.exchanges.c
    replies = select(detail(connection)["judge"]).where(exchanges.project == project, *during(since, None))
    audited = select(_AUDITS.detail).where(_AUDITS.project == project, _AUDITS.at >= since)
    of_replies = await connection.scalars(replies.order_by(exchanges.id.desc()).limit(COSTED))
    of_audits = await connection.scalars(audited.order_by(_AUDITS.at.desc()).limit(COSTED))
    return {"replies": _summed(list(of_replies)), "audits": _summed([each["cost"] for each in of_audits])}


def _summed(sample: list[Json | None]) -> Json:
    judged = [each for each in sample if each]
    sums = {name: sum(each[name] for each in judged) for name in _SUMMED}
    failures = Counter(cause for each in judged for cause in each["failures"])
    return {"sample": len(sample), "judged": len(judged), **sums, "failures": dict(failures)}


async def disagreements(
    connection: AsyncConnection, project: str, page: Page, mark: Literal["right", "wrong", "none", "any"] | None
) -> Listing:
    query = select(audits).where(_AUDITS.project == project, _AUDITS.result.in_(DISAGREEMENTS))
    if mark:
        marked = {"none": _AUDITS.mark.is_(None), "any": _AUDITS.mark.is_not(None)}
        query = query.where(marked.get(mark, _AUDITS.mark == mark))
    return await queries.listing(connection, query, _AUDITS.exchange_id, page, _describe)


def _describe(row: Row[Any]) -> Json:
    return {**row._asdict(), **row.detail, "user": row.user_name or None, "has_text": "case" in row.detail}


async def set_mark(database: Database, project: str, exchange_id: str, mark: str | None, actor: str) -> None:
    """None takes the mark away."""
    marking = update(audits).where(
        _AUDITS.project == project, _AUDITS.exchange_id == exchange_id, _AUDITS.result.in_(DISAGREEMENTS)
    )
    async with database.writing() as connection:
        done = await connection.execute(marking.values(mark=mark, marked_by=actor if mark else None))
    if not done.rowcount:
        raise NotFound(f"No audit disagrees with the exchange {exchange_id!r}.")
