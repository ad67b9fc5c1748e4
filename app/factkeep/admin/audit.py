"""Routes for exchanges and the ledger."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from factkeep.admin.context import Acting, Paging
from factkeep.admin.schemas import ExchangeOut, Key, LedgerEntry, Paged
from factkeep.checks.finding import Verdict
from factkeep.store import queries

router = APIRouter(tags=["audit"])


@router.get("/exchanges", response_model=Paged[ExchangeOut])
async def list_exchanges(
    admin: Acting,
    page: Paging,
    verdict: Verdict | None = None,
    user: Key | None = None,
    belief_id: Annotated[Key | None, Query(description="It was injected, relied on or contradicted.")] = None,
) -> Any:
    await admin.store.recorder.flush()
    async with admin.store.reading(admin.project) as connection:
        return await queries.list_exchanges(
            connection, admin.project, page, verdict=verdict, user=user or None, belief_id=belief_id or None
        )


@router.get("/exchanges/{exchange_id}", response_model=ExchangeOut)
async def get_exchange(admin: Acting, exchange_id: Key) -> Any:
    await admin.store.recorder.flush()
    async with admin.store.reading(admin.project) as connection:
        return await queries.get_exchange(connection, admin.project, exchange_id)


@router.get("/ledger", response_model=Paged[LedgerEntry])
async def list_ledger(admin: Acting, page: Paging, belief_id: Key | None = None, kind: Key | None = None) -> Any:
    async with admin.store.reading(admin.project) as connection:
        return await queries.list_ledger(
            connection, admin.project, page, belief_id=belief_id or None, kind=kind or None
        )
