"""Marks assertions as withdrawn or restored, and carries that on to what was derived from them."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from factkeep.beliefs.belief import Belief, Scope
from factkeep.errors import Conflict, Invalid
from factkeep.store.beliefs import rows
from factkeep.store.ledger.change import Change
from factkeep.store.schema import tables
from factkeep.store.schema.tables import derivations, withdrawals

_SAID = tables.assertions.c
_is_withdrawn = _SAID.id.in_(select(withdrawals.c.assertion_id))

# Beliefs whose assertions changed, each with the reason.
Touched = list[tuple[Belief, str]]


async def premises(change: Change, names: Sequence[str], scope: Scope) -> list[str]:
    """The ids of the beliefs named, each of which must be in view and not retracted."""
    ids = set()
    for name in names:
        belief = await rows.find(change.connection, change.project, name)
        if belief is None or belief.scope not in scope.and_wider():
            raise Invalid(f"derived_from: there is no belief {name!r} in this belief's scope.", param="derived_from")
        if belief.standing.status == "retracted":
            raise Conflict(f"Nothing can be derived from {belief.handle}, which is retracted.")
        ids.add(belief.id)
    return sorted(ids)


async def withdraw(change: Change, belief: Belief, reason: str) -> Touched:
    standing = select(_SAID.id).where(_SAID.belief_id == belief.id, ~_is_withdrawn)
    ids = sorted((await change.connection.execute(standing)).scalars())
    if not ids:
        return []
    await change.connection.execute(
        insert(withdrawals), [{"assertion_id": i, "revision": change.revision} for i in ids]
    )
    await _mark(change, belief, ids, True, reason)
    return [(belief, reason), *await follow(change, belief)]


async def undo(change: Change, belief: Belief, reason: str) -> Touched:
    """Take back the belief's latest retraction."""
    own = withdrawals.c.assertion_id.in_(select(_SAID.id).where(_SAID.belief_id == belief.id))
    latest = await change.connection.scalar(select(func.max(withdrawals.c.revision)).where(own))
    await change.connection.execute(delete(withdrawals).where(own, withdrawals.c.revision == (latest or 0)))
    freed = select(_SAID.id).where(_SAID.belief_id == belief.id, _SAID.retracted, ~_is_withdrawn, ~_has_lost_premise())
    ids = sorted((await change.connection.execute(freed)).scalars())
    if not ids:
        if belief.standing.status != "retracted":
            raise Conflict(f"{belief.handle} is not retracted.")
        raise Conflict(f"{belief.handle} was derived from a belief that is retracted. Restore that one first.")
    await _mark(change, belief, ids, False, reason)
    return [(belief, reason), *await follow(change, belief)]


async def follow(change: Change, premise: Belief) -> Touched:
    """Bring all that rests on a belief into line with it. What another source said independently stays."""
    touched: Touched = []
    waiting = [premise]
    while waiting:
        cause = waiting.pop()
        resting = _SAID.id.in_(select(derivations.c.assertion_id).where(derivations.c.premise_id == cause.id))
        query = select(_SAID.id, _SAID.belief_id, _SAID.retracted)
        query = query.where(resting, ~_is_withdrawn, _SAID.retracted != _has_lost_premise()).order_by(_SAID.id)
        for row in (await change.connection.execute(query)).all():
            (belief,) = await rows.beliefs_where(change.connection, change.project, rows.named(row.belief_id))
            reason = f"It was derived from {cause.handle}, which was {'restored' if row.retracted else 'retracted'}."
            await _mark(change, belief, [row.id], not row.retracted, reason)
            touched.append((belief, reason))
            waiting.append(belief)
    return touched


def _has_lost_premise() -> ColumnElement[bool]:
    other = tables.assertions.alias().c
    still_said = select(other.id).where(other.belief_id == derivations.c.premise_id, ~other.retracted)
    return select(derivations.c.premise_id).where(derivations.c.assertion_id == _SAID.id, ~still_said.exists()).exists()


async def _mark(change: Change, belief: Belief, ids: list[str], retracted: bool, reason: str) -> None:
    await change.connection.execute(update(tables.assertions).where(_SAID.id.in_(ids)).values(retracted=retracted))
    kind = "belief.retracted" if retracted else "belief.restored"
    change.log(kind, reason, {"assertions": ids}, belief_id=belief.id, user=belief.scope.user)
