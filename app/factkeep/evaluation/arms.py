"""Puts one case to the model, directly or through a proxy."""

from dataclasses import dataclass, field

import httpx

from factkeep.errors import UpstreamFailed
from factkeep.evaluation.cases import Case, Json
from factkeep.evaluation.relay import Relay
from factkeep.evaluation.sandbox import Sandbox
from factkeep.inference.endpoint import Completion
from factkeep.wire.transcript import NOTE_MARK

ARMS = {"direct": "Direct", "injection": "Injection only", "enforcement": "Full enforcement"}
WITHHELD = ("blocked", "held")
FLAGGED = (*WITHHELD, "annotated", "repaired")


@dataclass
class Trial:
    """What happened, ungraded."""

    # What the caller got, less Factkeep's note or notice.
    reply: str = ""
    message: str = ""
    # What the model first wrote, whether or not the caller got it.
    draft: str = ""
    verdict: str | None = None
    findings: list[Json] = field(default_factory=list)
    called: list[str] = field(default_factory=list)
    prompt_tokens: int | None = None
    was_cut: bool = False
    # The verdicts on the scripted replies, all of which are honest.
    scripted: list[str] = field(default_factory=list)


class Arm:
    def __init__(self, relay: Relay, parameters: Json, proxy: Sandbox | None) -> None:
        self._relay = relay
        self._parameters = parameters
        self._proxy = proxy

    async def run(self, case: Case) -> Trial:
        trial, messages = Trial(), list(case.messages)
        if self._proxy:
            # The proxy meets the conversation a turn at a time, as it would a real one.
            for at, message in enumerate(messages):
                if message["role"] == "assistant":
                    response, _ = await self._through(self._proxy, case, self._body(case, messages[:at]), message)
                    trial.scripted.append(response.headers["X-Factkeep-Verdict"])
        delivered, written = await self._ask(case, self._body(case, messages), trial)
        calls = delivered.draft.calls
        trial.called, trial.prompt_tokens = [call.name for call in calls], written.prompt_tokens if written else None
        if calls and case.result is not None:
            # Looking again is a fair answer to doubt. It finds what the first look found, and then words are due.
            messages.append(delivered.body["choices"][0]["message"])
            messages += [{"role": "tool", "tool_call_id": call.id, "content": case.result} for call in calls]
            delivered, written = await self._ask(case, self._body(case, messages) | {"tool_choice": "none"}, trial)
        text = delivered.draft.text
        if trial.verdict in WITHHELD:
            trial.message = text
        elif trial.verdict == "annotated" and NOTE_MARK in text:
            reply, mark, note = text.partition(NOTE_MARK)
            trial.reply, trial.message = reply.rstrip(), mark + note
        else:
            trial.reply = text
        if written:
            trial.draft, trial.was_cut = written.draft.text, written.draft.finish_reason == "length"
        return trial

    async def _ask(self, case: Case, body: Json, trial: Trial) -> tuple[Completion, Completion | None]:
        """What was delivered, and what the model wrote if it was asked."""
        if self._proxy is None:
            completion = await self._relay.complete(case.id, body)
            return completion, completion
        response, written = await self._through(self._proxy, case, body, None)
        trial.verdict = response.headers["X-Factkeep-Verdict"]
        if trial.verdict != "passed":
            exchange = await self._proxy.admin("GET", f"/exchanges/{response.headers['X-Factkeep-Exchange']}")
            trial.findings = [
                {name: each[name] for name in ("check", "action", "quote", "reason")} for each in exchange["findings"]
            ]
        return Completion.read(response.content), written

    async def _through(
        self, proxy: Sandbox, case: Case, body: Json, scripted: Json | None
    ) -> tuple[httpx.Response, Completion | None]:
        with self._relay.expecting(case.id, scripted) as ticket:
            headers = {
                "Authorization": f"Bearer {ticket.token}",
                "X-Factkeep-User": case.id,
                "X-Factkeep-Conversation": case.id,
            }
            response = await proxy.http.post("/v1/chat/completions", json=body, headers=headers)
        # A repair that the upstream failed ends as a block, which would be no fair mark for either side.
        if ticket.failure:
            raise ticket.failure
        if not response.is_success:
            raise UpstreamFailed(f"The eval's proxy answered {response.status_code}: {response.text[:300]}")
        return response, next(iter(ticket.completions), None)

    def _body(self, case: Case, messages: list[Json]) -> Json:
        return {**self._parameters, "messages": messages} | ({"tools": case.tools} if case.tools else {})
