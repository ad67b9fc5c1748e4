"""Checks a reply against a project's record, with no upstream call and no writes."""

from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting
from factkeep.admin.schemas import FindingOut, Key, Request
from factkeep.beliefs.belief import Scope
from factkeep.evidence.evidence import Evidence
from factkeep.verify.core import Verifier
from factkeep.verify.finding import Verdict
from factkeep.verify.outcome import Outcome
from factkeep.wire import codec
from factkeep.wire.chat_request import ChatRequest
from factkeep.wire.content import read_call
from factkeep.wire.transcript import Draft

router = APIRouter(tags=["audit"])


class Trial(Request):
    reply: str = Field(max_length=100_000, examples=["The Pro plan costs $39 per month."])
    messages: list[dict[str, Any]] = Field([], description="The conversation before it, as in a chat request.")
    tools: list[dict[str, Any]] = Field([], description="The tools on offer, as in a chat request.")
    tool_calls: list[dict[str, Any]] = Field([], description="Calls that the reply makes.")
    user: Key | None = Field(None, description="Whose beliefs apply, besides the project's.")


class TrialOut(BaseModel):
    verdict: Verdict
    grounded: str
    findings: list[FindingOut]
    unchecked: list[str]
    message: str | None = Field(description="The notice or note that a caller would get.")


@router.post("/verify", response_model=TrialOut)
async def verify(admin: Acting, trial: Trial) -> Any:
    """A finding that would be repaired is shown as blocking, since no second reply is asked for."""
    messages = trial.messages or [{"role": "user", "content": ""}]
    transcript = ChatRequest(codec.dumps({"messages": messages, "tools": trial.tools})).transcript
    book, services = await admin.store.book(admin.project), admin.services
    view, today = book.view(Scope(trial.user or "")), datetime.now(UTC).date()
    verifier = Verifier(Evidence(transcript, view, book.sources, book.policy, today, services.memo), services.model)
    draft = Draft(codec.storable(trial.reply), list(map(read_call, trial.tool_calls)), "stop")
    await verifier.verification(0).advance(draft, final=True)
    outcome = Outcome(verifier, {0: draft})
    return {
        "verdict": outcome.verdict,
        "grounded": outcome.grounded,
        "findings": [finding.describe() for finding in outcome.findings],
        "unchecked": outcome.unchecked,
        "message": outcome.notice or outcome.edits[0].note.strip() or None,
    }
