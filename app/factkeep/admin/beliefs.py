"""Routes for beliefs."""

import contextlib
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from factkeep.admin.context import Acting, Paging
from factkeep.admin.schemas import BeliefIn, BeliefOut, LedgerEntry, Paged, Reasoned
from factkeep.beliefs.belief import Claim, Scope, Status
from factkeep.beliefs.stated import Key
from factkeep.errors import Invalid, StoreUnavailable
from factkeep.store import configuration, queries
from factkeep.store.beliefs import beliefs, rivalries
from factkeep.store.ledger.change import Change
from factkeep.wire.codec import Json

router = APIRouter(prefix="/beliefs", tags=["beliefs"])


@router.post(
    "", response_model=BeliefOut, status_code=201, responses={200: {"description": "A repeat of a stored claim."}}
)
async def add_belief(admin: Acting, given: BeliefIn, response: Response) -> Any:
    async with admin.changing() as change:
        stored, is_new = await post(change, given, "Posted through the admin API.")
    response.status_code = 201 if is_new else 200
    if not given.user:
        await admin.services.rivals.search_change(admin.project, change.revision)
        # It is stored, and must be reported so even if the database fails now.
        with contextlib.suppress(StoreUnavailable):
            async with admin.store.database.reading() as connection:
                stored = await queries.get_belief(connection, admin.project, stored["id"])
    return stored


async def post(change: Change, given: BeliefIn, default_reason: str) -> tuple[Json, bool]:
    """The stored belief, and whether it is new."""
    candidate = beliefs.Candidate(
        Claim(given.statement, given.subject, given.attribute, given.value),
        given.source,
        Scope(given.user or ""),
        given.as_of,
        given.valid_until,
        given.reference,
        given.internal,
        derived_from=tuple(given.derived_from),
    )
    sources = await configuration.read_sources(change.connection, change.project)
    if given.source not in sources.by_name:
        raise Invalid(
            f"There is no source {given.source!r}. Register it first with PUT /sources/{{name}}.", param="source"
        )
    belief_id, is_new = await beliefs.assert_claim(change, sources, candidate, given.reason or default_reason)
    return await queries.get_belief(change.connection, change.project, belief_id), is_new


@router.get("", response_model=Paged[BeliefOut])
async def list_beliefs(
    admin: Acting,
    page: Paging,
    user: Annotated[Key | None, Query(description="Only this user's own beliefs.")] = None,
    status: Status | None = None,
    q: Annotated[Key | None, Query(description="Words that the statement or subject must contain.")] = None,
) -> Any:
    return await admin.read(queries.list_beliefs, page, user=user or None, status=status, text=q)


@router.get("/{belief}", response_model=BeliefOut)
async def get_belief(admin: Acting, belief: Key) -> Any:
    """By id or by handle."""
    return await admin.read(queries.get_belief, belief)


@router.get("/{belief}/history", response_model=Paged[LedgerEntry])
async def belief_history(admin: Acting, belief: Key, page: Paging) -> Any:
    async with admin.reading() as connection:
        found = await queries.get_belief(connection, admin.project, belief)
        return await queries.list_ledger(connection, admin.project, page, belief_id=found["id"], kind=None)


@router.post("/{belief}/retract", response_model=BeliefOut)
async def retract_belief(admin: Acting, belief: Key, given: Reasoned) -> Any:
    """Withdraw it as wrong, with all that was derived from it. The best remaining rival then stands."""
    async with admin.changing() as change:
        sources = await configuration.read_sources(change.connection, admin.project)
        await beliefs.retract(change, sources, belief, given.reason)
        return await queries.get_belief(change.connection, admin.project, belief)


@router.post("/{belief}/separate", response_model=BeliefOut)
async def separate_belief(admin: Acting, belief: Key, given: Reasoned) -> Any:
    """It is about something else than the beliefs in other words that were taken for its rivals."""
    async with admin.changing() as change:
        await rivalries.separate(change, await beliefs.require(change, belief), given.reason)
        return await queries.get_belief(change.connection, admin.project, belief)


@router.post("/{belief}/restore", response_model=BeliefOut)
async def restore_belief(admin: Acting, belief: Key, given: Reasoned) -> Any:
    """Undo its latest retraction. It is weighed against its rivals again, and what fell with it comes back."""
    async with admin.changing() as change:
        sources = await configuration.read_sources(change.connection, admin.project)
        await beliefs.restore(change, sources, belief, given.reason)
        return await queries.get_belief(change.connection, admin.project, belief)
