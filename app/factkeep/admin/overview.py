"""The route for a period's statistics."""

from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting
from factkeep.admin.schemas import BeliefOut
from factkeep.store.exchanges.overview import TIMED_PER_STEP, Overviews, Period
from factkeep.verifier.finding import Taken, Verdict

router = APIRouter(tags=["audit"])


class AddedTime(BaseModel):
    p50: float
    p95: float
    p99: float
    sample: int = Field(description=f"Exchanges read: the latest {TIMED_PER_STEP} of each verdict in each step.")


class Step(BaseModel):
    at: datetime
    verdicts: dict[Verdict, int]
    added_ms: AddedTime | None


class CheckRecord(BaseModel):
    check: str
    findings: int
    right: int
    wrong: int
    precision: float | None = Field(description="The share of its marked findings that were marked right.")


class ActionRecord(BaseModel):
    check: str
    action: Taken
    exchanges: int = Field(description="Those that `GET /exchanges?check=&action=` lists for the period.")


class Contradicted(BaseModel):
    belief: BeliefOut
    findings: int


class Overview(BaseModel):
    since: datetime
    until: datetime = Field(description="The end of the step that is now running.")
    step_s: int
    exchanges: int
    verdicts: dict[Verdict, int]
    unchecked_share: float | None = Field(description="Of the exchanges that did not fail.")
    added_ms: AddedTime | None = Field(description="Time added apart from the upstream's, estimated from a sample.")
    steps: list[Step]
    checks: list[CheckRecord]
    actions: list[ActionRecord]
    contradicted: list[Contradicted] = Field(description="The beliefs that replies contradicted most often.")


@router.get("/overview", response_model=Overview)
async def overview(admin: Acting, request: Request, period: Period = "24h") -> Any:
    """Verdicts over time, findings and precision by check, added time, and the most contradicted beliefs."""
    overviews: Overviews = request.app.state.overviews
    await admin.store.recorder.flush()
    return await admin.read(overviews.of, period, datetime.now(UTC))
