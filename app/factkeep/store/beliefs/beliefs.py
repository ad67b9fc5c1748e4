"""Changes to beliefs. Each one adds to or marks the assertions, then lets the resolution rule settle the slot."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, bindparam, insert, select, update

from factkeep.beliefs.belief import Assertion, Belief, Claim, Scope, Standing
from factkeep.beliefs.identity import filed_under
from factkeep.beliefs.resolution import by_scope, resolve
from factkeep.beliefs.source import USER, Sources
from factkeep.store.beliefs import joined, retraction, rows
from factkeep.store.db.batches import batched
from factkeep.store.db.database import new_id
from factkeep.store.ledger.change import Change
from factkeep.store.review import doubts
from factkeep.store.schema import tables
from factkeep.store.schema.tables import derivations

_SLOTS_AT_ONCE = 500
_BELIEFS = tables.beliefs.c


@dataclass(frozen=True, slots=True)
class Candidate:
    """A claim as it arrives, with who made it and for whom."""

    claim: Claim
    source: str
    scope: Scope = Scope()  # noqa: RUF009
    as_of: datetime | None = None
    valid_until: datetime | None = None
    reference: str | None = None
    # None leaves a stored claim as it is.
    internal: bool | None = None
    exchange_id: str | None = None
    quarantine: str | None = None
    # Ids or handles of the beliefs that it was worked out from.
    derived_from: tuple[str, ...] = ()
    # Of a belief that it is a rival of, where its words alone do not show that.
    slot: str = ""
    is_ruling: bool = False


async def assert_claim(change: Change, sources: Sources, said: Candidate, reason: str) -> tuple[str, bool]:
    """The belief's id, and whether it is new."""
    identity = filed_under(said.claim, said.slot, is_dated=said.as_of is not None)
    slot, value_key, dated = await joined.filed(change.connection, change.project, identity)
    is_same = (_BELIEFS.slot == slot) & (_BELIEFS.value_key == value_key) & rows.in_scope(said.scope)
    stored = await rows.beliefs_where(change.connection, change.project, is_same)
    premises = await retraction.premises(change, said.derived_from, said.scope)
    now = change.tick()
    if stored:
        belief = stored[0] if said.internal is None else replace(stored[0], internal=said.internal)
        marking = update(tables.beliefs).where(_BELIEFS.id == belief.id)
        await change.connection.execute(marking.values(internal=belief.internal, revision=change.revision))
    else:
        unsettled = Standing("attributed", "", said.source, 0, now)
        belief = Belief(
            new_id("blf"), change.next_handle, said.scope, said.claim, slot, value_key, bool(said.internal), unsettled
        )
        change.next_handle += 1
        await change.connection.execute(insert(tables.beliefs), rows.row_of(belief, change.project, change.revision))
    assertion = Assertion(
        new_id("asn"),
        said.source,
        change.actor,
        now,
        said.as_of or _date_from_text(said, dated, now),
        said.valid_until,
        said.reference,
        said.exchange_id,
        False,
        said.quarantine,
        is_ruling=said.is_ruling,
    )
    await add_assertion(change, belief, assertion, said.claim.statement, reason, premises)
    await settle(change, sources, [belief])
    if belief.standing.status == "retracted":
        await revive_derived(change, sources, belief)
    return belief.id, not stored


async def add_assertion(
    change: Change, belief: Belief, assertion: Assertion, said: str, reason: str, premises: Sequence[str] = ()
) -> None:
    await change.connection.execute(insert(tables.assertions), {**rows.columns(assertion), "belief_id": belief.id})
    for premise in premises:
        await change.connection.execute(insert(derivations), {"assertion_id": assertion.id, "premise_id": premise})
    log_asserted(change, belief, assertion, said, reason, premises)


async def revive_derived(change: Change, sources: Sources, belief: Belief) -> None:
    """For a retracted belief that has been asserted again."""
    await _settle_touched(change, sources, await retraction.follow(change, belief))


def _date_from_text(said: Candidate, dated: datetime | None, now: datetime) -> datetime | None:
    # A user's latest word wins, also where it is "I have lived in Oslo since 2019".
    if dated is None or (said.source == USER and dated <= now) or (said.valid_until and said.valid_until <= dated):
        return None
    return dated


async def retract(change: Change, sources: Sources, belief_id: str, reason: str) -> None:
    """Withdraw a belief, and all that was derived from it."""
    await _settle_touched(change, sources, await retraction.withdraw(change, await require(change, belief_id), reason))


async def restore(change: Change, sources: Sources, belief_id: str, reason: str) -> None:
    """Undo a retraction. The belief's assertions count again, with the dates that they had."""
    await _settle_touched(change, sources, await retraction.undo(change, await require(change, belief_id), reason))


async def _settle_touched(change: Change, sources: Sources, touched: retraction.Touched) -> None:
    reasons = {belief.id: reason for belief, reason in reversed(touched)}
    await settle(change, sources, [belief for belief, _ in touched], reasons)


async def settle_due(change: Change, sources: Sources) -> None:
    """Start and end the beliefs whose time has come."""
    due = select(_BELIEFS.slot).where(_BELIEFS.project == change.project, _BELIEFS.review_at <= change.tick())
    await settle_all(change, sources, (await change.connection.execute(due)).scalars().all())


async def settle_source(change: Change, sources: Sources, name: str) -> None:
    """Weigh again everything that a source has said."""
    said = (
        select(_BELIEFS.slot)
        .join(tables.assertions)
        .where(_BELIEFS.project == change.project, tables.assertions.c.source == name)
    )
    await settle_all(change, sources, (await change.connection.execute(said)).scalars().all())


async def settle_all(change: Change, sources: Sources, slots: Iterable[str]) -> None:
    """In batches, since a whole imported file may lapse at once."""
    for some in batched(sorted(set(slots)), _SLOTS_AT_ONCE):
        await _settle_where(change, sources, [_BELIEFS.slot.in_(some)])


async def settle(
    change: Change, sources: Sources, touched: Iterable[Belief], withdrawn: Mapping[str, str] | None = None
) -> None:
    """Weigh these beliefs against their rivals again."""
    for slot, scope in dict.fromkeys((belief.slot, belief.scope) for belief in touched):
        # Many users share a slot such as "the user lives in". One user's change cannot affect another's.
        conditions = [_BELIEFS.slot == slot]
        if scope != Scope():
            conditions.append((_BELIEFS.user_name == scope.user) | rows.in_scope(Scope()))
        await _settle_where(change, sources, conditions, withdrawn)


async def _settle_where(
    change: Change, sources: Sources, conditions: list[ColumnElement[bool]], withdrawn: Mapping[str, str] | None = None
) -> None:
    by_slot, changed = defaultdict[str, list[Belief]](list), []
    for belief in await rows.beliefs_where(change.connection, change.project, *conditions):
        by_slot[belief.slot].append(belief)
    assertions = await rows.assertions_where(change.connection, _BELIEFS.project == change.project, *conditions)
    for slot, beliefs in by_slot.items():
        standings, scopes = resolve(beliefs, assertions, sources, change.tick()), by_scope(beliefs)
        for belief in beliefs:
            new = explained(belief, scopes[belief.scope], standings)
            if withdrawn and belief.id in withdrawn and new.status == "retracted":
                new = replace(new, reason=withdrawn[belief.id])
            if new != belief.standing:
                changed.append({"which": belief.id, "revision": change.revision, **rows.columns(new)})
                log_settled(change, belief, new)
        by_slot[slot] = [replace(belief, standing=standings[belief.id]) for belief in beliefs]
    if changed:
        await change.connection.execute(update(tables.beliefs).where(_BELIEFS.id == bindparam("which")), changed)
    await doubts.review(change, sources, by_slot, assertions)


def explained(belief: Belief, rivals: list[Belief], standings: dict[str, Standing]) -> Standing:
    """The belief's new standing, with the reason that is to be stored."""
    old, new = belief.standing, standings[belief.id]
    if new.status == old.status and (old.reason or new.status == "current") and new.status != "disputed":
        # The reason stays what it was when the status was decided.
        return replace(new, reason=old.reason)
    if new.status == "current" and len(rivals) > 1:
        return replace(new, reason=_why_it_stands(belief, rivals, standings))
    return new


def log_settled(change: Change, belief: Belief, standing: Standing) -> None:
    reason = standing.reason or "Nothing stronger or later stands against it."
    data = {"standing": rows.columns(standing)}
    change.log("belief.settled", reason, data, belief_id=belief.id, user=belief.scope.user)


def log_asserted(
    change: Change, belief: Belief, assertion: Assertion, said: str, reason: str, premises: Sequence[str] = ()
) -> None:
    data: dict[str, object] = {"belief": rows.claim_columns(belief), "assertion": rows.columns(assertion), "said": said}
    if premises:
        data["derived_from"] = premises
    change.log("belief.asserted", reason, data, belief_id=belief.id, user=belief.scope.user)


def _why_it_stands(belief: Belief, rivals: list[Belief], standings: dict[str, Standing]) -> str:
    fallen = [
        r
        for r in rivals
        if r.scope == belief.scope and r is not belief and r.standing.status in ("current", "disputed")
    ]
    return " ".join(
        f"It replaces {rival.handle}. {standings[rival.id].reason}"
        if standings[rival.id].status in ("superseded", "declined")
        else f"It stands now that {rival.handle} is {standings[rival.id].status}."
        for rival in fallen
    )


async def require(change: Change, belief_id: str) -> Belief:
    if (belief := await rows.find(change.connection, change.project, belief_id)) is None:
        raise rows.no_belief(belief_id)
    return belief
