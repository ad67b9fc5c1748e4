"""Writes down an exchange: in the store, the metrics and the log."""

import contextlib
from collections.abc import Sequence
from datetime import UTC, datetime

from factkeep import logs
from factkeep.beliefs.belief import Scope
from factkeep.errors import StoreUnavailable
from factkeep.metrics import Metrics, Timings
from factkeep.proxy.act import Outcome
from factkeep.proxy.caller import Caller, Headers
from factkeep.proxy.identify import key_digest
from factkeep.store.database import new_id
from factkeep.store.exchanges import Exchange, Recorder
from factkeep.wire.chat_request import as_chat_message
from factkeep.wire.transcript import Draft, Transcript


class Record:
    def __init__(self, caller: Caller, project: str, route: str, recorder: Recorder, metrics: Metrics) -> None:
        exchange_id = new_id("exc")
        self.exchange = Exchange(exchange_id, project, datetime.now(UTC), Scope(), key_digest(caller, exchange_id))
        self.exchange.detail = {
            "route": route,
            "status": None,
            "error": None,
            "grounded": "none",
            "findings": [],
            "unchecked": [],
            **caller.admission.recorded,
        }
        self._recorder = recorder
        self._metrics = metrics
        self._filed = False
        self.timings = Timings()

    def headers(self, with_verdict: bool = True) -> Headers:
        exchange = self.exchange
        headers = [(b"x-factkeep-exchange", exchange.id.encode())]
        if with_verdict:
            headers += [
                (b"x-factkeep-verdict", exchange.verdict.encode()),
                (b"x-factkeep-grounded", exchange.detail["grounded"].encode()),
            ]
        return headers

    def take(self, outcome: Outcome) -> None:
        exchange = self.exchange
        exchange.verdict = outcome.verdict
        evidence = (*(finding.fault.evidence for finding in outcome.findings), *outcome.grounds)
        exchange.weighed = tuple(sorted({fact.belief.id for fact in evidence if fact and fact.belief}))
        exchange.detail |= {
            "grounded": outcome.grounded,
            "findings": [finding.describe() for finding in outcome.findings],
            "unchecked": outcome.unchecked,
            "stood_on": [fact.belief.id if fact.belief else f"message {fact.position}" for fact in outcome.grounds],
        }

    def keep_text(self, transcript: Transcript, drafts: Sequence[Draft]) -> None:
        self.exchange.detail["text"] = {
            "request": list(map(as_chat_message, transcript.messages)),
            "tools": list(transcript.tools),
            "reply": [draft.text for draft in drafts],
            "calls": [[{"name": call.name, "arguments": call.arguments} for call in draft.calls] for draft in drafts],
        }

    def fail(self, code: str, status: int | None = None) -> None:
        self.exchange.verdict = "failed"
        self.exchange.detail |= {"error": code, "status": status or self.exchange.detail["status"]}

    async def file(self) -> None:
        """Call before the end of the reply is sent. Only a passed exchange may wait for the next batch."""
        exchange, metrics = self.exchange, self._metrics
        if self._filed:
            return
        self._filed = True
        self._recorder.add(exchange)
        detail = exchange.detail
        api = {"/chat/completions": "chat", "/responses": "responses"}.get(detail["route"], "other")
        metrics.exchange(api, exchange.verdict, detail["findings"], detail["unchecked"], detail["error"], self.timings)
        log = logs.debug if exchange.verdict == "passed" else logs.info
        log(
            "exchange",
            id=exchange.id,
            project=exchange.project,
            verdict=exchange.verdict,
            status=exchange.detail["status"],
        )
        if exchange.verdict != "passed":
            # With the database away the verdict is still enforced, and its record waits in memory.
            with contextlib.suppress(StoreUnavailable):
                await self._recorder.flush()
