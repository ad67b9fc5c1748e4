"""Disputes. One is open exactly while its beliefs are tied, so there is nothing that could be dismissed."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, func, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Belief, Scope
from factkeep.errors import NotFound
from factkeep.store import configuration, queries
from factkeep.store.beliefs import beliefs, rows, why
from factkeep.store.ledger.change import Change
from factkeep.store.queries import Listing, Page
from factkeep.store.schema import tables
from factkeep.wire.codec import Json

_BELIEFS, _SAID = tables.beliefs.c, tables.assertions.c
_ID = re.compile(r"dsp_([0-9]{3,15})_[0-9a-f]{16}")


def _open(project: str) -> Select[Any]:
    """Each by the number of its first belief."""
    first = select(func.min(_BELIEFS.number).label("number"))
    tied = first.where(_BELIEFS.project == project, _BELIEFS.status == "disputed")
    return tied.group_by(_BELIEFS.slot, _BELIEFS.user_name, _BELIEFS.conversation)


async def count(connection: AsyncConnection, project: str) -> int:
    return await connection.scalar(select(func.count()).select_from(_open(project).subquery())) or 0


async def list_open(connection: AsyncConnection, project: str, page: Page, user: str | None) -> Listing:
    tied = (_open(project) if user is None else _open(project).where(_BELIEFS.user_name == user)).subquery()
    found, cursor = await queries.paged(connection, select(tied), tied.c.number, page)
    each = [await _sides(connection, project, row.number) for row in found]
    return Listing([await describe(connection, project, sides) for sides in each if sides], cursor)


async def find(connection: AsyncConnection, project: str, dispute_id: str) -> list[Belief]:
    named = _ID.fullmatch(dispute_id)
    sides = await _sides(connection, project, int(named[1])) if named else []
    if not sides or _id(sides) != dispute_id:
        raise NotFound(f"There is no open dispute {dispute_id!r}. It may be settled, or its sides may have changed.")
    return sides


async def describe(connection: AsyncConnection, project: str, sides: Sequence[Belief]) -> Json:
    described = [
        await queries.get_belief(connection, project, side.id)
        | {"assertions": await why.provenance(connection, project, side.id)}
        for side in sides
    ]
    scope = sides[0].scope
    return {"id": _id(sides), **queries.whose(scope.user, scope.conversation), "sides": described}


async def rule_both_true(change: Change, dispute_id: str, reason: str) -> list[Belief]:
    """The sides stop being rivals of each other. Any other claim is still weighed against each."""
    sides = await find(change.connection, change.project, dispute_id)
    for side in sides:
        marking = update(tables.assertions).where(_SAID.belief_id == side.id).values(both_true=dispute_id)
        marked = sorted((await change.connection.execute(marking.returning(_SAID.id))).scalars())
        data = {"assertions": marked, "dispute": dispute_id, "sides": [each.id for each in sides]}
        change.log("dispute.both_true", reason, data, belief_id=side.id, user=side.scope.user)
    sources = await configuration.read_sources(change.connection, change.project)
    await beliefs.settle(change, sources, sides)
    return sides


async def _sides(connection: AsyncConnection, project: str, number: int) -> list[Belief]:
    found = await rows.beliefs_where(connection, project, _BELIEFS.number == number)
    slot, scope = (found[0].slot, found[0].scope) if found else ("", Scope())
    is_tied = (_BELIEFS.slot == slot) & (_BELIEFS.status == "disputed")
    return await rows.beliefs_where(connection, project, is_tied, rows.in_scope(scope))


def _id(sides: Sequence[Belief]) -> str:
    """It changes with the sides, so that a ruling never covers one that the operator has not seen."""
    return f"dsp_{sides[0].number}_{hashlib.sha256(' '.join(side.id for side in sides).encode()).hexdigest()[:16]}"
