"""Routes for disputes."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from factkeep.admin.context import Acting, Paging
from factkeep.admin.schemas import BeliefOut, Paged, Reasoned
from factkeep.admin.why import AssertionOut
from factkeep.beliefs.stated import Key
from factkeep.store.review import disputes

router = APIRouter(prefix="/disputes", tags=["disputes"])


class Side(BeliefOut):
    assertions: list[AssertionOut]


class Dispute(BaseModel):
    id: str
    user: str | None
    conversation: str | None
    sides: list[Side]


@router.get("", response_model=Paged[Dispute])
async def list_disputes(admin: Acting, page: Paging, user: Key | None = None) -> Any:
    """Beliefs that are tied. To choose a side, apply a plan that adopts it or retracts the others."""
    return await admin.read(disputes.list_open, page, user or None)


@router.get("/{dispute}", response_model=Dispute)
async def get_dispute(admin: Acting, dispute: Key) -> Any:
    async with admin.reading() as connection:
        sides = await disputes.find(connection, admin.project, dispute)
        return await disputes.describe(connection, admin.project, sides)


@router.post("/{dispute}/both-true", response_model=Dispute)
async def rule_both_true(admin: Acting, dispute: Key, given: Reasoned) -> Any:
    """Record that the sides do not conflict. All of them become current."""
    async with admin.changing() as change:
        sides = await disputes.rule_both_true(change, dispute, given.reason)
        return await disputes.describe(change.connection, admin.project, sides)
