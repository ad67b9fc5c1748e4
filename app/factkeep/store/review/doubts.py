"""The queue of things to verify. Its texts stay out of the ledger, so that they go with the retention period."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Row, select, update

from factkeep.beliefs.belief import Assertion, Belief, Scope
from factkeep.beliefs.doubt import IN_USE, Doubt, answer_to, challenges
from factkeep.beliefs.resolution import by_scope
from factkeep.beliefs.source import Sources
from factkeep.errors import Conflict, NotFound
from factkeep.store.beliefs import joined, rows
from factkeep.store.db.database import Database, new_id, require_row
from factkeep.store.ledger.change import Change
from factkeep.store.schema import tables
from factkeep.store.schema.tables import doubts

_DOUBTS = doubts.c
_MOST_LOOKUPS = 3
_MOST_IDS = 20_000
_RAISED = {
    "challenged": "Newer, weaker evidence disagrees with a belief.",
    "stale": "A reply relied on a belief that nobody has confirmed for a long time.",
    "echoed": "A reply repeated a user's figure, which no evidence backs.",
    "disputed": "A user disputed a claim that came from the model's own knowledge.",
    "reported": "A user gave another value for a belief.",
    "rival": "Two beliefs may give one thing two values.",
}


def doubt_from(row: Row[Any]) -> Doubt:
    scope = Scope(row.user_name, row.conversation)
    return Doubt(
        row.kind,
        row.key,
        scope,
        row.statement,
        row.slot,
        row.reason,
        row.belief_id,
        row.rival_id,
        row.exchange_id,
        row.seen_at,
    )


async def add(change: Change, doubt: Doubt) -> str | None:
    """Its id. Does nothing where the same doubt is open, or was dismissed."""
    row = asdict(doubt)
    del row["scope"], row["report"]
    row |= {"id": new_id("dbt"), "project": change.project, "raised_at": change.tick(), "status": "open", "lookups": 0}
    row |= {"user_name": doubt.scope.user, "conversation": doubt.scope.conversation}
    row["slot"] = await joined.target_of(change.connection, change.project, doubt.slot) or doubt.slot
    adding = change.database.upsert(doubts).values(row).on_conflict_do_nothing().returning(_DOUBTS.id)
    if await change.connection.scalar(adding):
        data = {"id": row["id"], "kind": doubt.kind, "exchange_id": doubt.exchange_id, "rival_id": doubt.rival_id}
        change.log("doubt.raised", _RAISED[doubt.kind], data, belief_id=doubt.belief_id, user=doubt.scope.user)
        return str(row["id"])
    return None


async def add_dismissed(change: Change, doubt: Doubt, reason: str) -> None:
    """So that it is never raised."""
    if doubt_id := await add(change, doubt):
        await dismiss(change, doubt_id, reason)


async def still_holds(change: Change, doubt: Doubt, stale_before: datetime) -> bool:
    """For a doubt from an exchange, which saw only the book in memory as it was before the reply."""
    if doubt.belief_id is None:
        return True
    said = tables.assertions.c
    belief = await rows.find(change.connection, change.project, doubt.belief_id)
    # An old `as_of` says when a claim began, and not when it was last confirmed.
    words = select(said.source).where(
        said.belief_id == doubt.belief_id, ~said.retracted, said.asserted_at > stale_before
    )
    recent = (await change.connection.execute(words)).scalars().all() if doubt.kind == "stale" else ()
    return belief is not None and belief.is_current and belief.standing.source not in recent


async def take_next(database: Database, tried_before: datetime) -> tuple[str, str, Doubt] | None:
    """The project, id and content of a doubt to look up. Counting the try first keeps other workers off it."""
    is_due = _DOUBTS.looked_up_at.is_(None) | (_DOUBTS.looked_up_at < tried_before)
    due = select(doubts).where(_DOUBTS.status == "open", _DOUBTS.lookups < _MOST_LOOKUPS, is_due)
    # Whether two beliefs are about one thing is no question of fact.
    due = due.where(_DOUBTS.kind != "rival")
    async with database.reading() as connection:
        row = (await connection.execute(due.order_by(_DOUBTS.kind != "challenged", _DOUBTS.id).limit(1))).first()
    if row is None:
        return None
    taking = update(doubts).where(_DOUBTS.id == row.id, _DOUBTS.lookups == row.lookups)
    async with database.writing() as connection:
        taken = await connection.execute(taking.values(lookups=row.lookups + 1, looked_up_at=datetime.now(UTC)))
    return (row.project, row.id, doubt_from(row)) if taken.rowcount else None


async def review(
    change: Change, sources: Sources, by_slot: Mapping[str, Sequence[Belief]], said: Mapping[str, Sequence[Assertion]]
) -> None:
    """Close what newly settled slots answer, and raise what they put in doubt."""
    waiting = select(doubts).where(_DOUBTS.project == change.project, _DOUBTS.status == "open")
    by_id = {belief.id: belief for beliefs in by_slot.values() for belief in beliefs}
    scopes = {slot: by_scope(beliefs) for slot, beliefs in by_slot.items()}
    # The two sides of a rivalry are in different slots.
    fallen = [each.id for beliefs in by_slot.values() for each in beliefs if each.standing.status not in IN_USE]
    is_touched = _DOUBTS.slot.in_(by_slot) | ((_DOUBTS.kind == "rival") & _DOUBTS.rival_id.in_(fallen[:_MOST_IDS]))
    for row in (await change.connection.execute(waiting.where(is_touched))).all():
        doubt = doubt_from(row)
        if doubt.belief_id:
            bearing = [by_id[each] for each in (row.belief_id, row.rival_id) if each in by_id]
        else:
            bearing = [each for scope in doubt.scope.and_wider() for each in scopes.get(row.slot, {}).get(scope, ())]
        if reason := answer_to(doubt, row.raised_at, bearing, said, sources):
            await settle(change, row, reason)
    for beliefs in by_slot.values():
        for doubt in challenges(beliefs, said, sources):
            await add(change, doubt)


async def settle(change: Change, row: Row[Any], reason: str) -> None:
    # Giving up the key lets later evidence raise the same doubt again.
    await _close(change, row, reason, status="settled", key=row.id)


async def dismiss(change: Change, doubt_id: str, reason: str) -> None:
    await _close(change, await require_open(change, doubt_id), reason, status="dismissed")


async def require_open(change: Change, doubt_id: str) -> Row[Any]:
    found = select(doubts).where(_DOUBTS.project == change.project, _DOUBTS.id == doubt_id)
    row = await require_row(change.connection, found, NotFound(f"There is no doubt {doubt_id!r}."))
    if row.status != "open":
        raise Conflict(f"It is already {row.status}.")
    return row


async def _close(change: Change, row: Row[Any], reason: str, **columns: str) -> None:
    closing = update(doubts).where(_DOUBTS.id == row.id)
    await change.connection.execute(closing.values(closed_at=change.tick(), closed_reason=reason, **columns))
    data = {"id": row.id, "status": columns["status"]}
    for belief_id in (row.belief_id, row.rival_id) if row.kind == "rival" else (row.belief_id,):
        change.log("doubt.closed", reason, data, belief_id=belief_id, user=row.user_name)
