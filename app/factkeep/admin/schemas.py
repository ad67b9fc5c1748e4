"""The shapes of the admin API's requests and answers."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from factkeep.beliefs.belief import Status
from factkeep.beliefs.policy import Policy
from factkeep.beliefs.source import OPERATOR, Name, Source
from factkeep.verify.finding import Taken, Verdict

LONGEST_STATEMENT = 4000
_Item = TypeVar("_Item")


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_STATEMENT), AfterValidator(_storable)
]
Key = Annotated[str, StringConstraints(max_length=500), AfterValidator(_storable)]


def read_moment(text: str, end_of_day: bool = False) -> datetime:
    """An ISO date or time. With no zone it is in UTC."""
    try:
        moment = datetime.fromisoformat(text)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        is_day = len(text) <= len("2026-09-01")
        moment += timedelta(days=1, microseconds=-1) if end_of_day and is_day else timedelta()
    except (ValueError, OverflowError):
        raise ValueError("must be a date such as 2026-09-01, or a time such as 2026-09-01T08:00:00Z") from None
    if moment.year < 1000:
        raise ValueError("must be in the year 1000 or later")
    return moment


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class BeliefIn(Request):
    statement: Text = Field(examples=["The Pro plan costs $49 per month."])
    subject: Text | None = None
    attribute: Text | None = None
    value: Text | None = None
    source: Name = OPERATOR
    reference: Text | None = Field(None, description="Where the claim can be looked up.")
    as_of: datetime | None = Field(None, description="When it became true.")
    valid_until: datetime | None = Field(None, description="When it stops being true. A date includes that whole day.")
    user: Annotated[Key, StringConstraints(min_length=1)] | None = Field(
        None, description="Unset: the whole project's."
    )
    internal: bool | None = Field(None, description="Enforced, but never injected or quoted to a caller.")
    derived_from: list[Key] = Field([], max_length=50, description="Beliefs, by id or handle, that it falls with.")
    reason: Text | None = Field(None, description="Why it is being added, for the ledger.")

    @field_validator("as_of", "valid_until", mode="before")
    @classmethod
    def _moment(cls, given: object, about: Any) -> object:
        return read_moment(given, end_of_day=about.field_name == "valid_until") if isinstance(given, str) else given

    @field_validator("value", mode="before")
    @classmethod
    def _number_as_text(cls, given: object) -> object:
        return str(given) if type(given) in (int, float) else given

    @model_validator(mode="after")
    def _starts_before_it_ends(self) -> "BeliefIn":
        if self.as_of and self.valid_until and self.valid_until <= self.as_of:
            raise ValueError("valid_until must be later than as_of")
        return self


class Reasoned(Request):
    reason: Text


class HypothesisOut(BaseModel):
    choice: Literal["testing", "mistaken", "out_of_date", "knows_newer"]
    reason: str
    candidates: dict[str, str] = Field(description="What speaks for or against each choice.")
    model: str
    at: datetime


class BeliefOut(BaseModel):
    id: str
    handle: str
    statement: str
    subject: str | None
    attribute: str | None
    value: str | None
    status: Status
    reason: str | None
    source: str
    reliability: float
    reference: str | None
    as_of: datetime | None
    valid_until: datetime | None
    user: str | None
    conversation: str | None
    internal: bool
    times_asserted: int
    created_at: datetime
    hypothesis: HypothesisOut | None = Field(None, description="The judge's guess at why a user said it. No evidence.")


class SourceOut(Source):
    name: str


class PolicyVersion(BaseModel):
    version: int
    created_at: datetime
    actor: str
    reason: str
    policy: Policy


class LedgerEntry(BaseModel):
    format: int
    project: str
    seq: int
    at: str
    kind: str
    belief_id: str | None
    user_id: str | None = Field(description="An opaque id, not the user's name.")
    actor: str | None = None
    reason: str | None = None
    data: dict[str, Any] | None = None
    digest: str
    previous: str
    hash: str


class Evidence(BaseModel):
    text: str
    source: str
    reliability: float


class FindingOut(BaseModel):
    check: str
    action: Taken
    quote: str = Field(description="The whole offending sentence, as the model wrote it.")
    start: int = Field(description="Offset of the quote, in characters.")
    end: int
    choice: int
    tool: str | None = Field(description="Set where the quote is from a tool call's arguments.")
    reason: str
    stage: str = Field(description="The stage of the cascade that decided.")
    confidence: float
    belief_id: str | None
    internal: bool
    evidence: Evidence | None


class JudgeCost(BaseModel):
    calls: int
    cached: int = Field(description="Answers that were known already, and cost no call.")
    prompt_tokens: int
    completion_tokens: int
    ms: float


class JudgeOut(JudgeCost):
    model: str
    failures: list[str]
    cleared: int = Field(description="Unsure findings that the judge took away.")


class ExchangeOut(BaseModel):
    id: str
    at: datetime
    verdict: Verdict
    grounded: str
    route: str
    status: int | None
    error: str | None
    error_message: str | None = Field(None, description="The cause that the caller was told, shortened.")
    user: str | None
    conversation: str | None
    key_id: str | None = None
    key_label: str | None = None
    model: str | None = None
    stream: bool | None = None
    injected: list[str]
    stood_on: list[str] = Field([], description="Beliefs, and messages of the request, that the reply was matched to.")
    findings: list[FindingOut]
    unchecked: list[str] = Field(description="Why any check could not run.")
    added_ms: float | None = Field(None, description="The time that it took, apart from the upstream's.")
    model_sentences: int = Field(0, description="The sentences that rules alone could not settle.")
    judge: JudgeOut | None = Field(None, description="Only where the reply needed the judge.")
    approvals: list[str] = Field([], description="The held calls that it filed or passed on.")
    learned: list[str] = Field([], description="The beliefs that it asserted, whatever their status.")
    learning_failed: bool = Field(False, description="Some of what it taught could not be read or stored.")
    text: dict[str, Any] | None = Field(None, description="Only where the policy's `keep_text` is on.")


class Paged(BaseModel, Generic[_Item]):
    data: list[_Item]
    next: str | None
