"""Routes for things to verify, and for obligations."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.admin.context import Acting, Paging
from factkeep.admin.schemas import Paged, Reasoned
from factkeep.beliefs.doubt import Kind
from factkeep.beliefs.obligation import Kind as ObligationKind
from factkeep.beliefs.stated import Key, Text
from factkeep.errors import Conflict, NotFound
from factkeep.store import queries
from factkeep.store.ledger.change import Change
from factkeep.store.review import decisions, doubts, obligations, reports
from factkeep.store.schema import tables
from factkeep.wire.codec import Json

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


class Reported(BaseModel):
    statement: str = Field(description="The belief, with their value in the place of its own.")
    users: int


class Adoption(Reasoned):
    statement: Text | None = Field(None, description="What is true. By default the rival, or what most users gave.")


class RivalSearchOut(BaseModel):
    pending: int = Field(description="Beliefs that are yet to be searched for rivals in other words.")


class DoubtOut(_Item):
    kind: Kind
    status: DoubtStatus
    statement: str = Field(description="What is to be verified.")
    reason: str
    belief_id: str | None
    rival_id: str | None = Field(description="The belief that disagrees, if it is stored.")
    rival_statement: str | None = Field(description="What that says, or what most users gave.")
    count: int = Field(description="How many users gave another value.")
    reports: list[Reported]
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
    return await admin.read(_doubts, page, **wanted)


@router.post("/doubts/{doubt_id}/dismiss", response_model=DoubtOut)
async def dismiss_doubt(admin: Acting, doubt_id: Key, given: Reasoned) -> Any:
    """Close it without changing any belief. The same evidence does not raise it again."""
    async with admin.changing() as change:
        await doubts.dismiss(change, doubt_id, given.reason)
        return await _doubt(change, doubt_id)


@router.post("/doubts/{doubt_id}/confirm", response_model=DoubtOut)
async def confirm_doubted(admin: Acting, doubt_id: Key, given: Reasoned) -> Any:
    """The belief is right, and its rival is not."""
    async with admin.changing() as change:
        await decisions.confirm(change, doubt_id, given.reason)
        return await _doubt(change, doubt_id)


@router.post("/doubts/{doubt_id}/adopt", response_model=DoubtOut)
async def adopt_rival(admin: Acting, doubt_id: Key, given: Adoption) -> Any:
    """The rival is right, and takes the belief's place."""
    async with admin.changing() as change:
        await decisions.adopt(change, doubt_id, given.statement, given.reason)
        return await _doubt(change, doubt_id)


async def _doubt(change: Change, doubt_id: str) -> Json:
    return (await _doubts(change.connection, change.project, queries.Page(), id=doubt_id)).data[0]


async def _doubts(
    connection: AsyncConnection, project: str, /, page: queries.Page, **wanted: object
) -> queries.Listing:
    found = await queries.list_items(connection, project, tables.doubts, page, **wanted)
    said = await reports.summaries(connection, [each["id"] for each in found.data])
    rivals = await queries.beliefs_by_id(connection, project, [e["rival_id"] for e in found.data if e["rival_id"]])
    statements = {rival["id"]: rival["statement"] for rival in rivals}
    for each in found.data:
        given = each["reports"] = said.get(each["id"], [])
        each["count"] = sum(value["users"] for value in given)
        each["rival_statement"] = given[0]["statement"] if given else statements.get(each["rival_id"])
    return found


@router.get("/rival-search", response_model=RivalSearchOut)
async def rival_search(admin: Acting) -> Any:
    return {"pending": await admin.services.rivals.pending(admin.project)}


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
    return await admin.read(queries.list_items, tables.obligations, page, **wanted)


@router.post("/obligations/{obligation_id}/close", response_model=ObligationOut)
async def close_obligation(admin: Acting, obligation_id: Key, given: Reasoned) -> Any:
    async with admin.changing() as change:
        was_open = await obligations.close(change, obligation_id, given.reason)
        found = await queries.list_items(
            change.connection, admin.project, tables.obligations, queries.Page(), id=obligation_id
        )
        if not found.data:
            raise NotFound(f"There is no obligation {obligation_id!r}.")
        if not was_open:
            raise Conflict("It is already closed.")
    return found.data[0]
