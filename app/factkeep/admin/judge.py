"""Routes for the judge's audit: what Factkeep misses in its opinion, each disagreement, and what the judge costs."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse, Response
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting, Paging
from factkeep.admin.corpus_export import as_case
from factkeep.admin.schemas import FindingOut, JudgeCost, Paged, Request
from factkeep.beliefs.stated import Key
from factkeep.store import queries
from factkeep.store.exchanges import audits
from factkeep.store.exchanges.overview import PERIODS, Period
from factkeep.verifier.judging.estimates import rates_in

router = APIRouter(prefix="/audit", tags=["audit"])
_BASIS = (
    "These rates are a model's opinion of a sample of replies. The intervals allow for the sample, not for its errors."
)


class Rate(BaseModel):
    found: int
    of: int
    estimate: float
    low: float = Field(description="With `high`, a 95% interval.")
    high: float


class Costs(JudgeCost):
    sample: int = Field(description=f"Records read: the latest {audits.COSTED} of the period.")
    judged: int = Field(description="Those of them that needed the judge.")
    failures: dict[str, int]


class Summary(BaseModel):
    model: str | None = Field(description="The judge, if this server has one.")
    basis: str
    since: datetime
    results: dict[str, int]
    miss: Rate | None = Field(description="Of the replies that the judge faults, those with no finding.")
    false_alarm: Rate | None = Field(description="Of the replies that it does not fault, those with a finding.")
    costs: dict[Literal["replies", "audits"], Costs]


class Disputed(BaseModel):
    finding: FindingOut = Field(description="The judge's for a miss, and Factkeep's for a false alarm.")
    judge: str = Field(description="What the judge called the sentence.")


class Disagreement(BaseModel):
    exchange_id: str
    at: datetime
    user: str | None
    result: Literal["missed", "false_alarm"]
    model: str
    disputed: list[Disputed]
    mark: Literal["right", "wrong"] | None
    marked_by: str | None
    has_text: bool = Field(description="Whether `keep_text` was on, which an export needs.")


class JudgeMark(Request):
    mark: Literal["right", "wrong"] = Field(description="Whether the judge was right.")


@router.get("", response_model=Summary)
async def audit_summary(admin: Acting, period: Period = "7d") -> Any:
    step, steps = PERIODS[period]
    since, judges = datetime.now(UTC) - step * steps, admin.services.judges
    await admin.store.recorder.flush()
    async with admin.reading() as connection:
        results = await audits.tally(connection, since, admin.project)
        costs = await audits.costs(connection, admin.project, since)
    rates = {name: rate._asdict() if rate else None for name, rate in rates_in(results).items()}
    model = judges.model if judges else None
    return {"model": model, "basis": _BASIS, "since": since, "results": results, **rates, "costs": costs}


@router.get("/disagreements", response_model=Paged[Disagreement])
async def list_disagreements(
    admin: Acting,
    page: Paging,
    mark: Annotated[Literal["right", "wrong", "none", "any"] | None, Query(description="Only those so marked.")] = None,
) -> queries.Listing:
    return await admin.read(audits.disagreements, page, mark)


@router.put("/disagreements/{exchange_id}/mark", status_code=204)
async def mark_disagreement(admin: Acting, exchange_id: Key, given: JudgeMark) -> None:
    """A mark labels the case for export. It changes no rate."""
    await audits.set_mark(admin.store.database, admin.project, exchange_id, given.mark, admin.actor)


@router.delete("/disagreements/{exchange_id}/mark", status_code=204)
async def unmark_disagreement(admin: Acting, exchange_id: Key) -> None:
    await audits.set_mark(admin.store.database, admin.project, exchange_id, None, admin.actor)


@router.get("/export", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def export_cases(admin: Acting) -> PlainTextResponse:
    """The marked disagreements whose text was kept, in the format of the training corpus."""
    pages = queries.every_page(lambda page: list_disagreements(admin, page, "any"), queries.Page())
    cases = [as_case(each) async for found in pages for each in found if each["has_text"]]
    return PlainTextResponse("".join(cases), headers={"Content-Disposition": 'attachment; filename="cases.txt"'})
