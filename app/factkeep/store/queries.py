"""What the admin API reads. Each list is paged by a cursor on an indexed column."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Select, Table, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.policy import without_absent_checks
from factkeep.errors import Invalid, NotFound
from factkeep.store.beliefs import rows
from factkeep.store.db.batches import batched
from factkeep.store.db.database import require_row
from factkeep.store.db.searching import contains
from factkeep.store.exchanges.exchange_filters import Wanted
from factkeep.store.ledger.entries import EVERY_ENTRY, entry_from
from factkeep.store.review import hypotheses
from factkeep.store.schema import tables
from factkeep.store.schema.tables import marks
from factkeep.wire.codec import Json

_IDS_AT_ONCE = 1000
_AS_STORED = ("id", "statement", "subject", "attribute", "value", "status", "source", "reliability", "internal")


class Page(NamedTuple):
    cursor: str | None = None
    limit: int = 100
    newest_first: bool = False


class Listing(NamedTuple):
    data: list[Json]
    next: str | None


async def paged(
    connection: AsyncConnection, query: Select[Any], column: Any, page: Page
) -> tuple[Sequence[Row[Any]], str | None]:
    if page.cursor:
        is_text = column.type.python_type is str
        if not is_text and not (page.cursor.isascii() and page.cursor.isdigit() and len(page.cursor) < 18):
            raise Invalid("'cursor' must be the 'next' of an earlier page.", param="cursor")
        after = page.cursor if is_text else int(page.cursor)
        query = query.where(column < after if page.newest_first else column > after)
    found = (
        await connection.execute(query.order_by(column.desc() if page.newest_first else column).limit(page.limit + 1))
    ).all()
    shown = found[: page.limit]
    return shown, str(getattr(shown[-1], column.name)) if len(found) > page.limit else None


async def listing(
    connection: AsyncConnection,
    query: Select[Any],
    column: Any,
    page: Page,
    describe: Callable[[Row[Any]], Json] = Row._asdict,
) -> Listing:
    found, cursor = await paged(connection, query, column, page)
    return Listing(list(map(describe, found)), cursor)


async def every_page(read: Callable[[Page], Awaitable[Listing]], page: Page) -> AsyncIterator[list[Json]]:
    while True:
        data, cursor = await read(page)
        yield data
        if cursor is None:
            return
        page = page._replace(cursor=cursor)


def equal(table: Table, **wanted: object) -> list[ColumnElement[bool]]:
    """A value of None sets no condition."""
    return [table.c[name] == value for name, value in wanted.items() if value is not None]


async def tally(connection: AsyncConnection, by: ColumnElement[str], *conditions: ColumnElement[bool]) -> Counter[str]:
    found = await connection.execute(select(by, func.count()).where(*conditions).group_by(by))
    return Counter(dict(found.all()))


def whose(user: str, conversation: str) -> Json:
    return {"user": user or None, "conversation": conversation or None}


async def list_beliefs(
    connection: AsyncConnection, project: str, page: Page, *, user: str | None, status: str | None, text: str | None
) -> Listing:
    beliefs = tables.beliefs.c
    conditions = equal(tables.beliefs, project=project, user_name=user, status=status)
    for word in (text or "").split():
        holding = [contains(column, word) for column in (beliefs.statement, beliefs.subject)]
        conditions.append(or_(*holding, rows.named(word.lower().strip("[]"))))
    found, cursor = await paged(connection, select(tables.beliefs).where(*conditions), beliefs.number, page)
    return Listing(await _describe_beliefs(connection, found), cursor)


async def get_belief(connection: AsyncConnection, project: str, name: str) -> Json:
    query = select(tables.beliefs).where(tables.beliefs.c.project == project, rows.named(name))
    row = await require_row(connection, query, rows.no_belief(name))
    return (await _describe_beliefs(connection, [row]))[0]


async def beliefs_by_id(connection: AsyncConnection, project: str, ids: Sequence[str]) -> list[Json]:
    """In the order given, without any that have been erased."""
    described: dict[str, Json] = {}
    for some in batched(ids, _IDS_AT_ONCE):
        query = select(tables.beliefs).where(tables.beliefs.c.id.in_(some))
        found = [row for row in await connection.execute(query) if row.project == project]
        described |= {each["id"]: each for each in await _describe_beliefs(connection, found)}
    return [described[each] for each in dict.fromkeys(ids) if each in described]


async def _describe_beliefs(connection: AsyncConnection, found: Sequence[Row[Any]]) -> list[Json]:
    assertions = await rows.assertions_where(connection, tables.beliefs.c.id.in_([row.id for row in found]))
    guesses = await hypotheses.on(connection, [row.id for row in found if row.user_name and row.status != "current"])
    described = []
    for row in found:
        said = assertions[row.id]
        leading = next(
            (each for each in reversed(said) if each.source == row.source and each.date == row.date), said[-1]
        )
        described.append(
            {name: getattr(row, name) for name in _AS_STORED}
            | {name: getattr(leading, name) for name in ("reference", "as_of", "valid_until")}
            | {"handle": f"m{row.number}", **whose(row.user_name, row.conversation)}
            | {
                "reason": row.reason or None,
                "times_asserted": max(1, sum(not each.quarantine for each in said)),
                "created_at": said[0].asserted_at,
                "hypothesis": guesses.get(row.id),
            }
        )
    return described


async def list_ledger(
    connection: AsyncConnection, project: str, page: Page, *, belief_id: str | None, kind: str | None
) -> Listing:
    query = EVERY_ENTRY.where(*equal(tables.ledger, project=project, belief_id=belief_id, kind=kind))
    return await listing(connection, query, tables.ledger.c.seq, page, entry_from)


async def list_items(
    connection: AsyncConnection, project: str, /, table: Table, page: Page, **wanted: object
) -> Listing:
    """Things to verify, or obligations."""
    query = select(table).where(*equal(table, project=project, **wanted))
    return await listing(
        connection, query, table.c.id, page, lambda row: row._asdict() | whose(row.user_name, row.conversation)
    )


async def list_policies(connection: AsyncConnection, project: str, page: Page) -> Listing:
    def describe(row: Row[Any]) -> Json:
        return row._asdict() | {"policy": without_absent_checks(row.document)}

    query = select(tables.policies).filter_by(project=project)
    return await listing(connection, query, tables.policies.c.version, page, describe)


async def list_exchanges(connection: AsyncConnection, project: str, /, page: Page, **wanted: Any) -> Listing:
    """`wanted` has the fields of `Wanted`."""
    exchanges = tables.exchanges.c
    query = select(tables.exchanges).where(exchanges.project == project, *Wanted(**wanted).conditions(connection))
    found, cursor = await paged(connection, query, exchanges.id, page)
    return Listing(await _describe_exchanges(connection, found), cursor)


async def count_exchanges(connection: AsyncConnection, project: str, /, most: int, **wanted: Any) -> int:
    exchanges = tables.exchanges.c
    query = select(exchanges.id).where(exchanges.project == project, *Wanted(**wanted).conditions(connection))
    return await connection.scalar(select(func.count()).select_from(query.limit(most).subquery())) or 0


async def get_exchange(connection: AsyncConnection, project: str, exchange_id: str, caller: str | None = None) -> Json:
    query = select(tables.exchanges).where(*equal(tables.exchanges, project=project, id=exchange_id, caller=caller))
    row = await require_row(connection, query, NotFound(f"There is no exchange {exchange_id!r}."))
    return (await _describe_exchanges(connection, [row]))[0]


async def _describe_exchanges(connection: AsyncConnection, found: Sequence[Row[Any]]) -> list[Json]:
    members, sets = tables.belief_sets.c, defaultdict(list)
    query = select(members.digest, members.belief_id).where(members.digest.in_({row.injected_set for row in found}))
    for digest, belief_id in await connection.execute(query.order_by(members.position)):
        sets[digest].append(belief_id)
    marked = defaultdict(list)
    if flagged := [row.id for row in found if row.detail.get("findings")]:
        for mark in await connection.execute(select(marks).where(marks.c.exchange_id.in_(flagged)).order_by("finding")):
            marked[mark.exchange_id].append(mark._asdict())
    return [
        {"id": row.id, "at": row.at, "verdict": row.verdict, **whose(row.user_name, row.conversation)}
        | {"injected": sets[row.injected_set], "marks": marked[row.id], **row.detail}
        for row in found
    ]
