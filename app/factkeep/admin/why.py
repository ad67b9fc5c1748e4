"""Routes that explain a belief, and say what was believed at a past time."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting, Paging
from factkeep.admin.schemas import BeliefOut, Paged
from factkeep.beliefs.belief import Status
from factkeep.beliefs.stated import Key, read_moment
from factkeep.errors import Invalid
from factkeep.store.beliefs import why
from factkeep.verifier.finding import Verdict

router = APIRouter(tags=["beliefs"])
_AT = Query(description="A past time. A bare date means the end of that day, in UTC.")


class Brief(BaseModel):
    id: str
    handle: str
    statement: str
    user: str | None
    conversation: str | None
    status: Status
    reason: str | None
    source: str
    reliability: float
    date: datetime


class AssertionOut(BaseModel):
    id: str
    source: str
    reliability: float
    speaker: str
    asserted_at: datetime
    as_of: datetime | None
    valid_until: datetime | None
    reference: str | None
    exchange_id: str | None
    derived_from: list[str]
    retracted: bool
    quarantine: str | None
    both_true: str | None = Field(description="The dispute in which it was ruled true alongside its rivals.")
    is_ruling: bool = Field(description="An operator chose it over its rivals.")


class StatusChange(BaseModel):
    seq: int
    at: str
    actor: str
    status: Status
    reason: str


class Review(BaseModel):
    seq: int
    at: str
    actor: str
    event: Literal["raised", "settled", "dismissed", "refiled"]
    reason: str


class Decided(BaseModel):
    seq: int
    at: str
    actor: str
    event: Literal["restored", "adopted", "rival_adopted", "both_true"]
    reason: str
    belief_id: str = Field(description="For `rival_adopted`, the rival.")


class Use(BaseModel):
    id: str
    at: datetime
    verdict: Verdict
    used: list[Literal["injected", "relied_on", "finding"]]


class Explanation(BaseModel):
    belief: BeliefOut
    assertions: list[AssertionOut] = Field(description="Who said it and on what evidence: the latest 100.")
    changes: list[StatusChange] = Field(description="Each change of status. The reasons name what it displaced.")
    rivals: list[Brief] = Field(description="Other values for the same attribute: the latest 100.")
    derived: list[Brief] = Field(description="Beliefs that were derived from it.")
    exchanges: list[Use] = Field(description="The latest 100. `GET /exchanges?belief_id=` has the rest.")
    doubts: list[str] = Field(description="Open things to verify about it.")
    reviews: list[Review] = Field(description="Things to verify opening and closing, and joins: the latest 100.")
    decisions: list[Decided] = Field(description="What operators ruled, and why: the latest 100.")
    is_joined: bool = Field(description="It is weighed against beliefs in other words. `/separate` undoes that.")
    then: Brief | None = Field(description="How it stood at `at`.")


@router.get("/beliefs/{belief}/why", response_model=Explanation)
async def explain_belief(admin: Acting, belief: Key, at: Annotated[Key | None, _AT] = None) -> Any:
    moment = _past(at) if at is not None else None
    await admin.store.recorder.flush()
    return await admin.read(why.explain, belief, moment)


@router.get("/believed", response_model=Paged[Brief])
async def believed(admin: Acting, page: Paging, at: Annotated[Key, _AT], user: Key | None = None) -> Any:
    """The beliefs that were current at a past time, rebuilt from the ledger. Follow `next` past a short page."""
    moment = _past(at)
    return await admin.read(why.believed_at, page, moment, user or None)


def _past(text: str) -> datetime:
    now = datetime.now(UTC)
    try:
        if read_moment(text) > now:
            raise ValueError("must not be in the future")
        return min(read_moment(text, end_of_day=True), now)
    except ValueError as error:
        raise Invalid(f"at: {error}.", param="at") from None
