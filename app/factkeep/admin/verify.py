"""Gives the verdict that the proxy would give a reply, with no writes, and no call but the judge's."""

from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from factkeep import logs
from factkeep.admin.context import Acting, Admin
from factkeep.admin.schemas import FindingOut, Request
from factkeep.beliefs.belief import Scope
from factkeep.beliefs.overlay import overlaid
from factkeep.beliefs.policy import without_absent_checks
from factkeep.beliefs.stated import Key
from factkeep.errors import Conflict
from factkeep.evidence.book import Book
from factkeep.proxy.approvals.asker import Asker
from factkeep.proxy.approvals.desks import TrialDesk
from factkeep.proxy.aside import Aside
from factkeep.proxy.auth.admission import Overlaid
from factkeep.proxy.auth.identity import user_or_default
from factkeep.proxy.judges import judge_without_caller
from factkeep.proxy.memory.stored_records import StoredRecords
from factkeep.proxy.recall.briefing import blocks_for, verifier_for
from factkeep.proxy.recall.standing_blocks import StandingBlocks
from factkeep.store.access import keys
from factkeep.verifier.finding import Verdict
from factkeep.vetting.vetting import Vetting
from factkeep.wire import codec
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.content import read_call
from factkeep.wire.transcript import Draft

router = APIRouter(tags=["audit"])


class Trial(Request):
    reply: str = Field(max_length=100_000, examples=["The Pro plan costs $39 per month."])
    messages: list[dict[str, Any]] = Field([], description="The conversation before it, as in a chat request.")
    tools: list[dict[str, Any]] = Field([], description="The tools on offer, as in a chat request.")
    tool_calls: list[dict[str, Any]] = Field([], description="Calls that the reply makes.")
    user: Key | None = Field(None, description="Whose beliefs apply, besides the project's.")
    conversation: Key | None = Field(None, description="Whose kept evidence and approvals apply.")
    key_id: Key | None = Field(None, description="The key whose policy applies, and its user if it is tied to one.")
    task: bool = Field(False, description="As if a header marked the request as a chat UI's own call.")
    first_reply: bool = Field(
        False, description="As the model's first reply, so that `repair` does not become `block`."
    )


class TrialOut(BaseModel):
    verdict: Verdict
    grounded: str
    findings: list[FindingOut]
    unchecked: list[str]
    message: str | None = Field(description="The notice or note that a caller would get.")
    asks_again: bool = Field(description="For a `first_reply`: it would be withheld, and the model asked again.")


@router.post("/verify", response_model=TrialOut)
async def verify(admin: Acting, trial: Trial) -> Any:
    """Where the model would be asked again, the verdict is the one that it gets by giving the same reply."""
    services, now = admin.services, datetime.now(UTC)
    messages = trial.messages or [{"role": "user", "content": ""}]
    book, tied_user = await _for_key(admin, trial.key_id)
    aside, body = Aside(services.threads, book), codec.dumps({"messages": messages, "tools": trial.tools})
    aside.weigh(len(body))
    aside.weigh(len(trial.reply), is_reply=True)
    transcript = (await aside.call(ChatRequest, body)).transcript
    named = Scope(user_or_default(tied_user or trial.user, book.policy, services.settings), trial.conversation or "")
    scope = aside.scope = named
    if not named.conversation:
        scope = Scope(named.user, await services.conversations.peek(book.project, named.user, transcript))
    vetting = Vetting(transcript, book.policy, named, now, trial.task)
    records = StoredRecords(services.memory, book, named, scope, now)
    await aside.run(vetting.prepare(records, book.sources, services.memo, services.model))
    if vetting.learning_error:
        logs.failure("learning_failed", vetting.learning_error)
    # A search by meaning would have the beliefs' vectors made and stored.
    selection = services.recall.select(vetting.view, transcript, vetting.policy.injection.token_budget)
    earlier = await StandingBlocks(admin.store.database, book.project, named, transcript).read()
    blocks = await aside.call(blocks_for, vetting, selection, earlier, book.owed.to(scope))
    draft = Draft(codec.storable(trial.reply), list(map(read_call, trial.tool_calls)), "stop")
    desk = TrialDesk(admin.store.database, Asker(book.project, named, scope, transcript, trial.key_id))
    judge = await judge_without_caller(services, book.project)
    verifier = await aside.call(
        verifier_for, vetting, services.model, blocks, may_repair=trial.first_reply, judge=judge
    )
    outcome = await aside.run(vetting.outcome(verifier, {0: draft}, desk))
    actions = {finding.action for finding in outcome.findings}
    return {
        "asks_again": "repair" in actions and "block" not in actions,
        "verdict": outcome.verdict,
        "grounded": outcome.grounded,
        "findings": [finding.describe() for finding in outcome.findings],
        "unchecked": outcome.unchecked,
        "message": outcome.message,
    }


async def _for_key(admin: Admin, key_id: str | None) -> tuple[Book, str | None]:
    """The book under the key's policy, and the user that the key is tied to."""
    book = await admin.store.book(admin.project)
    if key_id is None:
        return book, None
    key = await admin.read(keys.get_key, key_id)
    if key["revoked_at"]:
        raise Conflict(f"The key {key_id} is revoked.", param="key_id")
    return Overlaid(book, overlaid(book.policy, without_absent_checks(key["policy"]))), key["user"]
