"""Stores what a message teaches, once, however often the message is sent."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.identity import identify
from factkeep.beliefs.source import Sources
from factkeep.store import rows, tables
from factkeep.store.beliefs import Testimony, assert_claim
from factkeep.store.change import Change
from factkeep.store.learning_tables import taught


@dataclass(frozen=True, slots=True)
class Batch:
    """The claims of one message, each with the reason for the ledger."""

    # It is new while the last of these is unknown. All of them are recorded.
    keys: Sequence[str]
    claims: Sequence[tuple[Testimony, str]]
    # Its claims are taken only where nothing is on file for their slot.
    fills_gaps_only: bool = False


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
            left += [Batch(batch.keys, claims, batch.fills_gaps_only)] if claims else []
    return left


async def teach(change: Change, sources: Sources, user: str, batches: Sequence[Batch]) -> list[str]:
    """The ids of the beliefs asserted. The project is locked, so concurrent copies of a message teach once."""
    asserted = []
    for batch in await untaught(change.connection, change.project, batches):
        marks = [{"key": key, "project": change.project, "user_name": user, "at": change.tick()} for key in batch.keys]
        await change.connection.execute(change.database.upsert(taught).on_conflict_do_nothing(), marks)
        asserted += [(await assert_claim(change, sources, said, reason))[0] for said, reason in batch.claims]
    return asserted


async def _is_on_file(connection: AsyncConnection, project: str, said: Testimony) -> bool:
    columns = tables.beliefs.c
    found = await rows.beliefs_where(
        connection, project, columns.slot == identify(said.claim).slot, columns.user_name == said.scope.user
    )
    return any(said.quarantine or belief.standing.status != "quarantined" for belief in found)
