"""The judge's guesses at why users made claims that the record rules out."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Belief
from factkeep.learning.hypotheses import Hypothesis
from factkeep.store.exchanges.exchanges import is_held
from factkeep.store.ledger.change import Change
from factkeep.store.schema.tables import hypotheses


async def add(change: Change, claim: Belief, exchange_id: str, hypothesis: Hypothesis, model: str) -> bool:
    """False where the claim has one already, or its exchange is gone."""
    if not await is_held(change.connection, exchange_id):
        return False
    adding = change.database.upsert(hypotheses).values(
        belief_id=claim.id,
        exchange_id=exchange_id,
        project=change.project,
        user_name=claim.scope.user,
        at=change.tick(),
        choice=hypothesis.choice,
        detail={"reason": hypothesis.reason, "candidates": hypothesis.candidates, "model": model},
    )
    return await change.connection.scalar(adding.on_conflict_do_nothing().returning(hypotheses.c.belief_id)) is not None


async def on(connection: AsyncConnection, belief_ids: Collection[str]) -> dict[str, dict[str, Any]]:
    """By belief."""
    query = select(hypotheses).where(hypotheses.c.belief_id.in_(belief_ids))
    found = await connection.execute(query) if belief_ids else ()
    return {row.belief_id: {"choice": row.choice, "at": row.at, **row.detail} for row in found}
