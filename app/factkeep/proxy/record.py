"""Writes down an exchange: in the store, the metrics and the log."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from factkeep import logs
from factkeep.beliefs.belief import Scope
from factkeep.inference.judge import Cost, RemoteJudge
from factkeep.metrics import Timings
from factkeep.proxy.auth.authenticate import KEY_HEADERS
from factkeep.proxy.auth.identity import key_digest
from factkeep.proxy.caller import Caller, Headers
from factkeep.proxy.paths import Route
from factkeep.proxy.services import Services
from factkeep.store.db.database import new_id
from factkeep.store.exchanges.exchanges import Exchange
from factkeep.verifier.base import shortened
from factkeep.verifier.outcome import Outcome
from factkeep.wire import codec
from factkeep.wire.chat.request import as_chat_message
from factkeep.wire.codec import storable
from factkeep.wire.functions import functions_in
from factkeep.wire.transcript import Draft, Transcript

_SHORTEST_KEY = 8


class Record:
    def __init__(self, caller: Caller, project: str, route: Route, services: Services) -> None:
        exchange_id = new_id("exc")
        self.exchange = Exchange(exchange_id, project, datetime.now(UTC), Scope(), key_digest(caller, exchange_id))
        self.exchange.detail = {
            "route": codec.storable(route.operation[:200]),
            "status": None,
            "error": None,
            "grounded": "none",
            "findings": [],
            "unchecked": [],
            **caller.admission.recorded,
        }
        self._services, self._caller = services, caller
        self._api = route.kind if route.is_guarded else "other"
        self._started = time.perf_counter()
        self._filed = False
        self.timings = Timings()
        self.judge: RemoteJudge | None = None
        self._cleared_by_judge = 0

    def headers(self, with_verdict: bool = True) -> Headers:
        exchange = self.exchange
        headers = [(b"x-factkeep-exchange", exchange.id.encode())]
        if with_verdict:
            headers += [
                (b"x-factkeep-verdict", exchange.verdict.encode()),
                (b"x-factkeep-grounded", exchange.detail["grounded"].encode()),
            ]
        return headers

    def spent(self, stage: str, since: float) -> None:
        stages = self.timings.stages
        stages[stage] = stages.get(stage, 0) + time.perf_counter() - since

    def take(self, outcome: Outcome) -> None:
        exchange = self.exchange
        exchange.verdict, self._cleared_by_judge = outcome.verdict, outcome.cleared_by_judge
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
            "functions": functions_in(transcript),
            "wants_json": transcript.wants_json,
            "unseen_context": transcript.provider_tools or transcript.has_unseen_history,
            "provider_searched": any(draft.used_provider_tools or draft.provider_steps for draft in drafts),
            "finish_reasons": [storable(draft.finish_reason) for draft in drafts],
            "reply": [draft.text for draft in drafts],
            "calls": [[{"name": call.name, "arguments": call.arguments} for call in draft.calls] for draft in drafts],
        }

    def fail(self, code: str, status: int | None = None, message: str = "") -> None:
        self.exchange.verdict = "failed"
        self.exchange.detail |= {"error": code, "status": status or self.exchange.detail["status"]}
        # An upstream may quote the key that it refuses.
        for key in (self._caller.header(name).rpartition(" ")[2] for name in KEY_HEADERS):
            message = message.replace(key, "[key]") if len(key) >= _SHORTEST_KEY else message
        self.exchange.detail["error_message"] = storable(shortened(message)) or None

    async def file(self) -> None:
        """Call before the end of the reply is sent. Only a passed exchange may wait for the next batch."""
        if self._filed:
            return
        self._filed = True
        exchange, services, timings, now = self.exchange, self._services, self.timings, time.perf_counter()
        detail, added_s = exchange.detail, now - self._started - timings.upstream_s
        detail["added_ms"] = round(1000 * added_s, 2)
        if self.judge and self.judge.cost != Cost():
            cost = asdict(self.judge.cost)
            detail["judge"] = {"model": self.judge.judges.model, **cost, "cleared": self._cleared_by_judge}
        timings.stages["other"] = max(0, added_s - sum(timings.stages.values()))
        services.store.recorder.add(exchange)
        log = logs.debug if exchange.verdict == "passed" else logs.info
        log("exchange", id=exchange.id, project=exchange.project, verdict=exchange.verdict, status=detail["status"])
        if exchange.verdict != "passed" or (exchange.is_awaited and services.store.has_peers):
            await services.store.recorder.save()
        if exchange.verdict == "blocked":
            checks = sorted({finding["check"] for finding in detail["findings"] if finding["action"] == "block"})
            about = {"user": exchange.scope.user or None, "conversation": exchange.scope.conversation, "checks": checks}
            services.webhook.report("exchange.blocked", exchange.project, {"exchange_id": exchange.id, **about})
        self.spent("record", now)
        services.metrics.exchange(
            self._api, exchange.verdict, detail["findings"], detail["unchecked"], detail["error"], timings
        )
