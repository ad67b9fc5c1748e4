"""Routes for exchanges and the ledger."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting, Paging
from factkeep.admin.exchange_csv import csv_pieces
from factkeep.admin.marks import MarkOut
from factkeep.admin.schemas import BeliefOut, ExchangeOut, LedgerEntry, Paged
from factkeep.beliefs.stated import Key, read_moment
from factkeep.errors import Invalid
from factkeep.store import queries
from factkeep.verifier.finding import Taken, Verdict

router = APIRouter(tags=["audit"])
# Few enough that writing one page of an export does not hold up the requests being proxied.
_EXPORTED_AT_ONCE = 250
_MOST_COUNTED = 100_000


class MarkedExchange(ExchangeOut):
    marks: list[MarkOut] = Field(description="Which findings an operator marked right or wrong.")


class Count(BaseModel):
    count: int
    has_more: bool = Field(description=f"Counting stopped at {_MOST_COUNTED:,}.")


async def _filters(
    verdict: Verdict | None = None,
    flagged: Annotated[bool, Query(description="Any verdict but `passed`.")] = False,
    check: Annotated[Key | None, Query(description="It has a finding of this check.")] = None,
    action: Annotated[Taken | None, Query(description="A finding did this: with `check`, one of that check.")] = None,
    q: Annotated[Key | None, Query(description="Words in its user, quotes, model, key or error; or its id.")] = None,
    mark: Annotated[Literal["right", "wrong", "none"] | None, Query(description="It has a finding so marked.")] = None,
    user: Key | None = None,
    conversation: Key | None = None,
    belief_id: Annotated[Key | None, Query(description="It was injected, relied on or contradicted.")] = None,
    since: Annotated[Key | None, Query(description="An ISO date or time.")] = None,
    until: Annotated[Key | None, Query(description="Likewise. A date includes that whole day, in UTC.")] = None,
) -> dict[str, Any]:
    found = {"verdict": verdict, "flagged": flagged, "check": check, "action": action, "q": q, "mark": mark}
    about = {"user": user, "conversation": conversation, "belief_id": belief_id}
    return found | about | {"since": _moment(since, "since"), "until": _moment(until, "until")}


def _moment(text: str | None, name: str) -> datetime | None:
    try:
        return read_moment(text, end_of_day=name == "until") if text else None
    except ValueError as error:
        raise Invalid(f"{name}: {error}.", param=name) from None


Filters = Annotated[dict[str, Any], Depends(_filters)]


@router.get("/exchanges", response_model=Paged[MarkedExchange])
async def list_exchanges(admin: Acting, page: Paging, wanted: Filters) -> queries.Listing:
    await admin.store.recorder.flush()
    return await admin.read(queries.list_exchanges, page, **wanted)


@router.get("/exchanges/count", response_model=Count)
async def count_exchanges(admin: Acting, wanted: Filters) -> Any:
    await admin.store.recorder.flush()
    found = await admin.read(queries.count_exchanges, _MOST_COUNTED + 1, **wanted)
    return {"count": min(found, _MOST_COUNTED), "has_more": found > _MOST_COUNTED}


@router.get("/exchanges/export", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
async def export_exchanges(admin: Acting, wanted: Filters) -> StreamingResponse:
    """Every exchange that matches, newest first, as CSV that is safe to open in a spreadsheet."""
    first = queries.Page(limit=_EXPORTED_AT_ONCE, newest_first=True)
    pages = queries.every_page(lambda page: list_exchanges(admin, page, wanted), first)
    # The first page is read before the answer starts, so that a failure there still gets its own status.
    return StreamingResponse(
        csv_pieces(await anext(pages), pages),
        media_type="text/csv",
        headers={"Content-Disposition": 'attachment; filename="exchanges.csv"'},
    )


@router.get("/exchanges/{exchange_id}", response_model=MarkedExchange)
async def get_exchange(admin: Acting, exchange_id: Key) -> Any:
    await admin.store.recorder.flush()
    return await admin.read(queries.get_exchange, exchange_id)


@router.get("/exchanges/{exchange_id}/beliefs", response_model=Paged[BeliefOut])
async def exchange_beliefs(admin: Acting, exchange_id: Key) -> Any:
    """Every belief that it injected, relied on, contradicted or taught, as it stands now. Always one page."""
    exchange = await get_exchange(admin, exchange_id)
    named = [finding["belief_id"] for finding in exchange["findings"] if finding["belief_id"]]
    ids = [*named, *exchange.get("stood_on", ()), *exchange["injected"], *exchange.get("learned", ())]
    return queries.Listing(await admin.read(queries.beliefs_by_id, ids), None)


@router.get("/ledger", response_model=Paged[LedgerEntry])
async def list_ledger(admin: Acting, page: Paging, belief_id: Key | None = None, kind: Key | None = None) -> Any:
    return await admin.read(queries.list_ledger, page, belief_id=belief_id or None, kind=kind or None)
