"""Stores what a message teaches, once, however often the message is sent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.identity import filed_under
from factkeep.beliefs.source import Sources
from factkeep.store.beliefs import joined, rows
from factkeep.store.beliefs.beliefs import Candidate, assert_claim
from factkeep.store.db.database import time_of
from factkeep.store.ledger.change import Change
from factkeep.store.schema import tables
from factkeep.store.schema.tables import taught


@dataclass(frozen=True, slots=True)
class Batch:
    """The claims of one message, each with the reason for the ledger."""

    # It is new while the last of these is unknown. All of them are recorded.
    keys: Sequence[str]
    claims: Sequence[tuple[Candidate, str]]
    # Its claims are taken only where nothing is on file for their slot.
    fills_gaps_only: bool = False


class StoredLessons(NamedTuple):
    # The ids of the beliefs.
    asserted: list[str]
    # What was left out because the user has as many beliefs as the policy allows.
    refused: list[Candidate]


async def untaught(connection: AsyncConnection, project: str, batches: Sequence[Batch]) -> list[Batch]:
    keys = select(taught.c.key).where(taught.c.key.in_([batch.keys[-1] for batch in batches]))
    seen = set((await connection.execute(keys)).scalars())
    left = []
    for batch in batches:
        if batch.keys[-1] not in seen:
            claims = [
                claim
                for claim in batch.claims
                if not (batch.fills_gaps_only and await _is_on_file(connection, project, claim[0]))
            ]
            left += [replace(batch, claims=claims)] if claims else []
    return left


async def teach(
    change: Change, sources: Sources, user: str, batches: Sequence[Batch], most_per_user: int
) -> StoredLessons:
    """The project is locked, so concurrent copies of a message teach once."""
    result, columns = StoredLessons([], []), tables.beliefs.c
    theirs = select(func.count()).where(columns.project == change.project, columns.user_name == user)
    held = (await change.connection.scalar(theirs) or 0) if user else 0
    for batch in await untaught(change.connection, change.project, batches):
        marks = [{"key": key, "project": change.project, "user_name": user, "at": change.tick()} for key in batch.keys]
        await change.connection.execute(change.database.upsert(taught).on_conflict_do_nothing(), marks)
        for said, reason in batch.claims:
            # A correction is always taken, or the old value would be held against honest replies.
            is_full = said.scope.user and held >= most_per_user
            if is_full and not await _is_on_file(change.connection, change.project, said):
                result.refused.append(said)
                continue
            belief_id, is_new = await assert_claim(change, sources, said, reason)
            result.asserted.append(belief_id)
            held += is_new and bool(said.scope.user)
    return result


async def without_overtaken(change: Change, batches: Sequence[Batch]) -> list[Batch]:
    """For lessons that arrive late: they must not displace what their source has said since."""
    return [
        replace(batch, claims=[claim for claim in batch.claims if not await _is_overtaken(change, claim[0])])
        for batch in batches
    ]


async def _is_overtaken(change: Change, said: Candidate) -> bool:
    if said.as_of or not said.exchange_id:
        return False
    columns, slot = tables.beliefs.c, await _slot_of(change.connection, change.project, said)
    rivals = (columns.project == change.project, columns.slot == slot, rows.in_scope(said.scope))
    found = await rows.assertions_where(change.connection, *rivals)
    # An assertion may itself have been stored late, so its exchange tells when it was made.
    return any(
        time_of(each.exchange_id or each.id) > time_of(said.exchange_id)
        for assertions in found.values()
        for each in assertions
        if each.source == said.source and not (each.retracted or each.quarantine)
    )


async def _slot_of(connection: AsyncConnection, project: str, said: Candidate) -> str:
    return (await joined.filed(connection, project, filed_under(said.claim, said.slot))).slot


async def _is_on_file(connection: AsyncConnection, project: str, said: Candidate) -> bool:
    columns, slot = tables.beliefs.c, await _slot_of(connection, project, said)
    found = await rows.beliefs_where(connection, project, columns.slot == slot, columns.user_name == said.scope.user)
    return any(said.quarantine or belief.standing.status != "quarantined" for belief in found)
