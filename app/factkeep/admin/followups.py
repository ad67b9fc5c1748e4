"""Routes for things to verify, and for obligations."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting, Paging
from factkeep.admin.schemas import Key, Paged, Reasoned
from factkeep.beliefs.doubt import Kind
from factkeep.beliefs.obligation import Kind as ObligationKind
from factkeep.errors import Conflict, NotFound
from factkeep.store import doubts, followup_tables, obligations, queries

router = APIRouter(tags=["follow-ups"])
DoubtStatus = Literal["open", "settled", "dismissed"]


class _Item(BaseModel):
    id: str
    user: str | None
    conversation: str | None
    exchange_id: str | None
    raised_at: datetime
    closed_at: datetime | None
    closed_reason: str | None


class DoubtOut(_Item):
    kind: Kind
    status: DoubtStatus
    statement: str = Field(description="What is to be verified.")
    reason: str
    belief_id: str | None
    rival_id: str | None = Field(description="The weaker belief that disagrees, if it is stored.")
    lookups: int = Field(description="How often the lookup endpoint was tried.")


class ObligationOut(_Item):
    kind: ObligationKind
    status: Literal["open", "closed"]
    text: str


@router.get("/doubts", response_model=Paged[DoubtOut])
async def list_doubts(
    admin: Acting,
    page: Paging,
    status: DoubtStatus = "open",
    kind: Kind | None = None,
    user: Key | None = None,
    belief_id: Key | None = None,
) -> Any:
    """Things to verify: what was relied on but is weak."""
    wanted = {"status": status, "kind": kind, "user_name": user or None, "belief_id": belief_id or None}
    async with admin.store.reading(admin.project) as connection:
        return await queries.list_items(connection, followup_tables.doubts, admin.project, page, **wanted)


@router.post("/doubts/{doubt_id}/dismiss", response_model=DoubtOut)
async def dismiss_doubt(admin: Acting, doubt_id: Key, given: Reasoned) -> Any:
    """Close it without changing any belief. The same evidence does not raise it again."""
    async with admin.store.change(admin.project, admin.actor) as change:
        await doubts.dismiss(change, doubt_id, given.reason)
        found = await queries.list_items(
            change.connection, followup_tables.doubts, admin.project, queries.Page(), id=doubt_id
        )
    return found.data[0]


@router.get("/obligations", response_model=Paged[ObligationOut])
async def list_obligations(
    admin: Acting,
    page: Paging,
    status: Literal["open", "closed"] = "open",
    user: Key | None = None,
    conversation: Key | None = None,
) -> Any:
    """Promises that reached a caller, and questions that a reply put off."""
    wanted = {"status": status, "user_name": user or None, "conversation": conversation or None}
    async with admin.store.reading(admin.project) as connection:
        return await queries.list_items(connection, followup_tables.obligations, admin.project, page, **wanted)


@router.post("/obligations/{obligation_id}/close", response_model=ObligationOut)
async def close_obligation(admin: Acting, obligation_id: Key, given: Reasoned) -> Any:
    async with admin.store.change(admin.project, admin.actor) as change:
        was_open = await obligations.close(change, obligation_id, given.reason)
        found = await queries.list_items(
            change.connection, followup_tables.obligations, admin.project, queries.Page(), id=obligation_id
        )
        if not was_open:
            raise (
                Conflict("It is already closed.")
                if found.data
                else NotFound(f"There is no obligation {obligation_id!r}.")
            )
    return found.data[0]
