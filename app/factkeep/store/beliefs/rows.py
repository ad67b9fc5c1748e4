"""Beliefs and assertions, to and from their rows."""

from collections import defaultdict
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Row, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Assertion, Belief, Claim, Scope, Standing
from factkeep.errors import NotFound
from factkeep.store.schema import tables
from factkeep.text.markers import HANDLE

_ASSERTION_FIELDS = [field.name for field in fields(Assertion)]


def belief_from(row: Row[Any]) -> Belief:
    return Belief(
        row.id,
        row.number,
        Scope(row.user_name, row.conversation),
        Claim(row.statement, row.subject, row.attribute, row.value),
        row.slot,
        row.value_key,
        row.internal,
        Standing(row.status, row.reason, row.source, row.reliability, row.date, row.review_at, row.was_current),
    )


def columns(record: Assertion | Claim | Standing) -> dict[str, Any]:
    """As `asdict`, less its deep copies, which would take most of an import's time."""
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def claim_columns(belief: Belief) -> dict[str, Any]:
    """Everything but the standing."""
    return {
        "id": belief.id,
        "number": belief.number,
        "user_name": belief.scope.user,
        "conversation": belief.scope.conversation,
        **columns(belief.claim),
        "slot": belief.slot,
        "value_key": belief.value_key,
        "internal": belief.internal,
    }


def named(name: str) -> ColumnElement[bool]:
    """Matches the belief with this id or handle."""
    return tables.beliefs.c.number == int(name[1:]) if HANDLE.fullmatch(name) else tables.beliefs.c.id == name


def no_belief(name: str) -> NotFound:
    return NotFound(f"There is no belief {name!r}.")


def in_scope(scope: Scope) -> ColumnElement[bool]:
    return (tables.beliefs.c.user_name == scope.user) & (tables.beliefs.c.conversation == scope.conversation)


def row_of(belief: Belief, project: str, revision: int) -> dict[str, Any]:
    return {**claim_columns(belief), **columns(belief.standing), "project": project, "revision": revision}


async def beliefs_where(connection: AsyncConnection, project: str, *conditions: ColumnElement[bool]) -> list[Belief]:
    query = select(tables.beliefs).where(tables.beliefs.c.project == project, *conditions)
    return sorted(map(belief_from, await connection.execute(query)), key=lambda belief: belief.number)


async def find(connection: AsyncConnection, project: str, name: str) -> Belief | None:
    """By id or handle."""
    return next(iter(await beliefs_where(connection, project, named(name))), None)


async def assertions_where(connection: AsyncConnection, *conditions: ColumnElement[bool]) -> dict[str, list[Assertion]]:
    """By belief id, oldest first. The conditions are on the beliefs."""
    query = select(tables.assertions).join(tables.beliefs).where(*conditions).order_by(tables.assertions.c.asserted_at)
    found = defaultdict(list)
    for row in (await connection.execute(query)).mappings():
        found[row["belief_id"]].append(Assertion(**{name: row[name] for name in _ASSERTION_FIELDS}))
    return found
