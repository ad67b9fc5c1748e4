"""Reads the approvals that the gate decides by, and stores what it decides."""

import contextlib
from collections.abc import Sequence
from functools import partial

from factkeep.beliefs.policy import Approvals
from factkeep.errors import StoreUnavailable
from factkeep.gate.decision import Decision, Filed, Weighed, decide
from factkeep.proxy.approvals.asker import Asker
from factkeep.proxy.auth.identity import holder_digest
from factkeep.proxy.services import Services
from factkeep.store.db.database import Database, new_id
from factkeep.store.exchanges.exchanges import Exchange
from factkeep.store.ledger.change import Change
from factkeep.store.review import approvals
from factkeep.store.review.approvals import Approval
from factkeep.verifier.base import Fault
from factkeep.wire import reasoning
from factkeep.wire.codec import storable_json
from factkeep.wire.transcript import Call, Draft

_WRITES = ("release", "ask", "send_back")
_NO_RECORD = Fault("The record of approvals could not be used.", "error", True, 0.0)
_new_id = partial(new_id, "apr")


class TrialDesk:
    """Says what would be done, and files nothing."""

    def __init__(self, database: Database, asker: Asker) -> None:
        self._database, self._asker = database, asker

    async def settle(self, calls: Sequence[Weighed], may_send_back: bool, is_final: bool) -> Sequence[Decision]:
        return decide(calls, await _known(self._database, self._asker), may_send_back, lambda: "apr_…")


class LiveDesk:
    def __init__(
        self, services: Services, asker: Asker, exchange: Exchange, rules: Approvals, is_broken_off: bool
    ) -> None:
        self._services, self._store = services, services.store
        self._asker, self._exchange, self._rules, self._is_broken_off = asker, exchange, rules, is_broken_off

    async def due_calls(self) -> list[Call]:
        """The calls that this conversation may now make. Each is handed out once."""
        asker = self._asker
        with contextlib.suppress(StoreUnavailable):
            found = await self._store.database.promptly(self._approved())
            due = [_call_of(each) for each in found if asker.owns(each) and asker.still_wants(each)]
            if not due:
                return []
            async with self._store.change(asker.project, "traffic") as change:
                known, calls = await asker.known(change.connection), [Weighed(call, (), Draft()) for call in due]
                decided = zip(due, decide(calls, known, False, _new_id), strict=True)
                released = {each.approval: call for call, each in decided if each.deed == "release"}
                for approval_id in released:
                    await approvals.use(change, approval_id, self._exchange.id)
            self._exchange.detail["approvals"] = list(released)
            return list(released.values())
        return []

    async def settle(self, calls: Sequence[Weighed], may_send_back: bool, is_final: bool) -> Sequence[Decision]:
        database = self._store.database
        try:
            known = await database.promptly(_known(database, self._asker))
            decisions = decide(calls, known, may_send_back, _new_id)
            if self._is_broken_off:
                return [each if each.deed == "pass" else Decision("unrecorded", "", each.faults) for each in decisions]
            if any(each.deed in _WRITES for each in decisions):
                decisions = await self._commit(calls, may_send_back, is_final)
        except StoreUnavailable:
            # Even a call with good grounds may be one that was denied.
            return [Decision("unrecorded", "", each.faults or [_NO_RECORD]) for each in calls]
        if _is_delivered(decisions, is_final):
            named = [*self._exchange.detail.get("approvals", ()), *(each.approval for each in decisions)]
            self._exchange.detail["approvals"] = list(dict.fromkeys(filter(None, named)))
        return decisions

    async def _approved(self) -> list[Approval]:
        async with self._store.database.reading() as connection:
            return await approvals.approved(connection, self._asker.project, self._asker.scope.user)

    async def _commit(self, calls: Sequence[Weighed], may_send_back: bool, is_final: bool) -> list[Decision]:
        """Decides again under the project's lock, since another request or replica may have been first."""
        project, held = self._asker.project, []
        async with self._store.change(project, "traffic") as change:
            decisions = decide(calls, await self._asker.known(change.connection), may_send_back, _new_id)
            # A reply that will be asked for again must neither spend an approval nor trouble an operator.
            is_delivered = _is_delivered(decisions, is_final)
            for weighed, decision in zip(calls, decisions, strict=True):
                if decision.deed == "send_back":
                    await self._file(change, weighed, decision)
                elif decision.deed == "ask" and is_delivered:
                    held.append(await self._file(change, weighed, decision))
                elif decision.deed == "release" and is_delivered:
                    await approvals.use(change, decision.approval, self._exchange.id)
        for approval in held:
            self._services.webhook.report("approval.held", project, approvals.described(approval))
        return decisions

    async def _file(self, change: Change, weighed: Weighed, decision: Decision) -> Approval:
        asker, call = self._asker, reasoning.standing_alone(weighed.call, weighed.draft)
        detail = {
            "reasons": [fault.reason for fault in decision.faults],
            "entry": dict(call.entry),
            "reasoning": dict(call.reasoning),
            "was_offered": call.name in asker.transcript.tools,
        }
        approval = {
            "id": decision.approval,
            "user_name": asker.scope.user,
            "conversation": asker.scope.conversation,
            "request": asker.request,
            "caller": holder_digest(asker.key_holder or "", decision.approval),
            "exchange_id": self._exchange.id,
            "tool": call.name,
            "arguments": call.arguments,
            "detail": storable_json(detail),
            "status": "sent_back" if decision.deed == "send_back" else "pending",
        }
        return await approvals.add(change, approval, self._rules.expire_minutes)


async def _known(database: Database, asker: Asker) -> list[Filed]:
    async with database.reading() as connection:
        return await asker.known(connection)


def _is_delivered(decisions: Sequence[Decision], is_final: bool) -> bool:
    return is_final and not any(each.deed == "send_back" for each in decisions)


def _call_of(approval: Approval) -> Call:
    detail = approval["detail"]
    return Call(new_id("call"), approval["tool"], approval["arguments"], detail["entry"], detail.get("reasoning", {}))
