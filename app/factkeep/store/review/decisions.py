"""An operator's answer to a thing to verify: the belief is right, or its rival is."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Row

from factkeep.beliefs.belief import Belief, Claim, Scope
from factkeep.beliefs.identity import identify, is_same_value
from factkeep.beliefs.source import HEARSAY, OPERATOR
from factkeep.errors import Conflict, Invalid
from factkeep.store import configuration
from factkeep.store.beliefs import beliefs, joined, rivalries, rows
from factkeep.store.ledger.change import Change
from factkeep.store.review import doubts, plans, reports


async def confirm(change: Change, doubt_id: str, reason: str) -> None:
    row = await doubts.require_open(change, doubt_id)
    belief = await _belief(change, row.belief_id)
    await doubts.settle(change, row, f"{belief.handle} was confirmed. {reason}")
    if row.kind == "rival":
        await rivalries.join(change, belief, await _belief(change, row.rival_id), reason)
    await _uphold(change, belief, reason)


async def adopt(change: Change, doubt_id: str, statement: str | None, reason: str) -> None:
    """`statement` words a rival that is not stored. Without it, what most users reported is taken."""
    row = await doubts.require_open(change, doubt_id)
    belief = await _belief(change, row.belief_id)
    rival = await _belief(change, row.rival_id) if row.rival_id and not statement else None
    if rival and rival.scope != belief.scope and rival.standing.source == HEARSAY:
        # It is about the world, and is filed under a user only because they said it.
        statement, rival = rival.claim.statement, None
    if rival:
        await doubts.settle(change, row, f"{rival.handle} was adopted in place of {belief.handle}. {reason}")
    else:
        statement = statement or await _most_reported(change, row)
        await doubts.settle(change, row, f"Another value was adopted in place of {belief.handle}. {reason}")
        rival = await _stated(change, belief, statement, reason)
    await rivalries.join(change, belief, rival, reason)
    await _uphold(change, rival, reason)


async def _most_reported(change: Change, row: Row[Any]) -> str:
    if said := (await reports.summaries(change.connection, [row.id])).get(row.id):
        return str(said[0]["statement"])
    raise Invalid("statement: no rival is stored, so say what is true.", param="statement")


async def _stated(change: Change, belief: Belief, statement: str, reason: str) -> Belief:
    claim = Claim(statement, None if belief.claim.attribute else belief.claim.subject)
    slot, value_key, _ = await joined.filed(change.connection, change.project, identify(claim))
    if statement == belief.claim.statement or (slot == belief.slot and is_same_value(value_key, belief.value_key)):
        raise Invalid(f"statement: that is what {belief.handle} says. Confirm it instead.", param="statement")
    sources = await configuration.read_sources(change.connection, change.project)
    # As a ruling, so that the next word of the belief's own source can replace it.
    said = beliefs.Candidate(claim, OPERATOR, belief.scope, internal=belief.internal or None, is_ruling=True)
    if belief.scope != Scope() and slot != belief.slot:
        # It replaces this one belief, and says nothing of how the two wordings go together for others.
        said = replace(said, slot=belief.slot)
    rival_id, _ = await beliefs.assert_claim(change, sources, said, reason)
    return await _belief(change, rival_id)


async def _uphold(change: Change, belief: Belief, reason: str) -> None:
    sources = await configuration.read_sources(change.connection, change.project)
    await plans.adopt(change, sources, plans.Planner(), belief.id, reason)
    if not (after := await _belief(change, belief.id)).is_current:
        raise Conflict(f"{after.handle} would be {after.standing.status}: {after.standing.reason} Nothing was changed.")


async def _belief(change: Change, belief_id: str | None) -> Belief:
    if (belief := await rows.find(change.connection, change.project, belief_id or "")) is None:
        raise Conflict("It is about no stored belief. Post what is true, or dismiss it.")
    return belief
