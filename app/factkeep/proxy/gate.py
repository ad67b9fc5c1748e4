"""Holds calls to irreversible tools that are not well grounded, and passes them on once they are approved."""

import contextlib
import json
from dataclasses import replace
from datetime import timedelta

from factkeep import logs
from factkeep.beliefs.belief import Scope
from factkeep.beliefs.policy import Policy
from factkeep.errors import StoreUnavailable
from factkeep.evidence.fact import Fact
from factkeep.gate.grounding import groundings, unsettled
from factkeep.proxy.attempt import Attempt
from factkeep.proxy.caller import Caller
from factkeep.proxy.identify import history_key, key_digest
from factkeep.proxy.services import Services
from factkeep.store import approvals
from factkeep.store.approvals import Approval
from factkeep.store.database import new_id
from factkeep.store.exchanges import Exchange
from factkeep.text.second_thoughts import has_second_thoughts
from factkeep.text.segment import parse_json
from factkeep.verify.base import Fault, shortened
from factkeep.verify.finding import GATE, Finding, Taken
from factkeep.verify.verification import Verification
from factkeep.wire.storing import storable_json
from factkeep.wire.transcript import Call, Transcript

_WAITING = "An action that cannot be undone is waiting for an operator's approval ({id}). It has not been carried out."
_DENIED = "An operator has refused this action ({id}). It has not been carried out."
_UNRECORDED = (
    "An action that cannot be undone needs approval, which cannot be asked for now. It has not been carried out."
)


class Gate:
    def __init__(
        self, services: Services, caller: Caller, exchange: Exchange, transcript: Transcript, policy: Policy, named: str
    ) -> None:
        """`named` is the conversation id that the request gave, if any."""
        self._services, self._store = services, services.store
        self._caller, self._exchange, self._transcript, self._policy = caller, exchange, transcript, policy
        self._named = named

    async def approved_calls(self) -> list[Call]:
        """The calls that this conversation may now make. Each is handed out once."""
        exchange = self._exchange
        with contextlib.suppress(StoreUnavailable):
            found = await self._store.database.promptly(self._approved())
            if due := [each for each in found if self._is_ours(each) and self._can_run(each)]:
                async with self._store.change(exchange.project, "traffic") as change:
                    used = [each for each in due if await approvals.use(change, each, exchange.id)]
                exchange.detail["approvals"] = [each["id"] for each in used]
                return [Call(new_id("call"), e["tool"], e["arguments"], e["detail"]["entry"]) for e in used]
        return []

    async def inspect(self, attempt: Attempt, may_send_back: bool) -> None:
        for index, draft in attempt.drafts.items():
            verification = attempt.verifier.verification(index)
            for place, call in enumerate(() if verification.blocked else draft.calls):
                if call.name not in self._policy.irreversible or not (faults := await self._faults(call, verification)):
                    continue
                action: Taken | None = "log"
                if self._policy.mode == "enforce":
                    action, verification.held[place] = await self._hold(call, faults, attempt, may_send_back)
                if action is None:
                    del verification.held[place]
                    continue
                quote = shortened(call.arguments, 2000)
                verification.findings += [Finding(GATE, action, f, quote, 0, 0, index, call.name) for f in faults]

    async def _approved(self) -> list[Approval]:
        async with self._store.database.reading() as connection:
            return await approvals.unexpired(connection, self._exchange.project, self._exchange.scope.user, "approved")

    async def _faults(self, call: Call, verification: Verification) -> list[Fault]:
        """A call that cannot be weighed is held: unlike a reply, it cannot be corrected afterwards."""
        try:
            return await self._weigh(call, verification)
        except Exception as error:
            logs.failure("check_crashed", error, check=GATE)
            return [Fault("Its arguments could not be checked.", "error", True, 0.0)]

    async def _weigh(self, call: Call, verification: Verification) -> list[Fault]:
        exchange = self._exchange
        found = groundings(call, verification.evidence)
        if any(each.fault or each.beliefs for each in found):
            since = exchange.at - timedelta(minutes=self._policy.approvals.settle_minutes)
            relied = list({fact.belief.id: fact.belief for e in found for fact in e.beliefs if fact.belief}.values())
            async with self._store.database.reading() as connection:
                flipped = await approvals.flipped_since(connection, exchange.project, relied, since)
                disputed = await approvals.disputed(connection, exchange.project, exchange.scope)
            rivals = list(map(Fact.of, disputed))
            found = [replace(each, fault=unsettled(each, flipped, rivals)) for each in found]
        verification.grounds.update(dict.fromkeys(fact for each in found if not each.fault for fact in each.beliefs))
        return [each.fault for each in found if each.fault]

    async def _hold(
        self, call: Call, faults: list[Fault], attempt: Attempt, may_send_back: bool
    ) -> tuple[Taken | None, str]:
        """What is done, and what the caller hears. Nothing is done to the very call that was approved."""
        if attempt.failure:
            return "hold", _UNRECORDED
        try:
            approval, is_new = await self._file(call, faults, may_send_back)
        except StoreUnavailable:
            return "hold", _UNRECORDED
        if is_new and approval["status"] == "pending":
            self._services.webhook.report("approval.held", self._exchange.project, approvals.described(approval))
        if approval["status"] == "sent_back":
            return "repair", ""
        self._exchange.detail.setdefault("approvals", []).append(approval["id"])
        if approval["status"] == "approved":
            return None, ""
        return "hold", (_DENIED if approval["status"] == "denied" else _WAITING).format(id=approval["id"])

    async def _file(self, call: Call, faults: list[Fault], may_send_back: bool) -> tuple[Approval, bool]:
        exchange, rules, approval_id = self._exchange, self._policy.approvals, new_id("apr")
        async with self._store.change(exchange.project, "traffic") as change:
            statuses: tuple[approvals.Status, ...] = ("pending", "approved", "denied", "sent_back")
            known = await approvals.unexpired(change.connection, exchange.project, exchange.scope.user, *statuses)
            known = [each for each in known if each["tool"] == call.name and self._is_ours(each)]
            for each in known:
                if each["status"] == "sent_back" or _canonical(each["arguments"]) != _canonical(call.arguments):
                    continue
                if each["status"] != "approved" or await approvals.use(change, each, exchange.id):
                    return each, False
            detail = {"reasons": [fault.reason for fault in faults], "entry": storable_json(dict(call.entry))}
            approval = {
                "id": approval_id,
                "user_name": exchange.scope.user,
                "conversation": exchange.scope.conversation,
                "request": self._request,
                "caller": key_digest(self._caller, approval_id),
                "exchange_id": exchange.id,
                "tool": call.name,
                "arguments": call.arguments,
                "detail": {**detail, "was_offered": call.name in self._transcript.tools},
                # Once only, or an app would run the lookup for ever.
                "status": "sent_back" if rules.look_up_first and may_send_back and not known else "pending",
            }
            return await approvals.add(change, approval, rules.expire_minutes), True

    @property
    def _request(self) -> str:
        scope = Scope(self._exchange.scope.user, self._named)
        return history_key(self._exchange.project, scope, self._transcript.prefixes[-1])

    def _is_ours(self, approval: Approval) -> bool:
        scope = self._exchange.scope
        # An opening request has no history to be known by. Strangers may open alike, so its retry needs a user.
        is_retry = bool(scope.user) and approval["request"] == self._request
        is_same_key = approval["caller"] == key_digest(self._caller, approval["id"])
        return is_same_key and (approval["conversation"] == scope.conversation or is_retry)

    def _can_run(self, approval: Approval) -> bool:
        """An approval must not outrun a user who has changed their mind. The model may still make that call itself."""
        last = self._transcript.messages[-1]
        is_new_word = last.role == "user" and approval["request"] != self._request
        if is_new_word and has_second_thoughts(last.text.replace(approval["id"], ""), approval["arguments"]):
            return False
        return approval["tool"] in self._transcript.tools or not approval["detail"]["was_offered"]


def _canonical(arguments: str) -> str:
    parsed = parse_json(arguments)
    return arguments if parsed is None else json.dumps(parsed, sort_keys=True)
