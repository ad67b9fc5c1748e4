"""The shapes of the admin API's requests and answers."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from factkeep.beliefs.belief import Status
from factkeep.beliefs.policy import Policy
from factkeep.beliefs.source import Source
from factkeep.beliefs.stated import Key, Stated, Text
from factkeep.verifier.finding import Taken, Verdict

_Item = TypeVar("_Item")
UserName = Annotated[Key, StringConstraints(min_length=1)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class BeliefIn(Stated):
    user: UserName | None = Field(None, description="Unset: the whole project's.")
    derived_from: list[Key] = Field([], max_length=50, description="Beliefs, by id or handle, that it falls with.")
    reason: Text | None = Field(None, description="Why it is being added, for the ledger.")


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
