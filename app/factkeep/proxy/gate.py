"""Holds calls to irreversible tools that are not well grounded, and passes them on once they are approved."""

import contextlib
import json
from dataclasses import dataclass

from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.policy import Approvals
from factkeep.errors import StoreUnavailable
from factkeep.proxy.identify import history_key, holder_digest
from factkeep.proxy.services import Services
from factkeep.store import approvals
from factkeep.store.approvals import Approval
from factkeep.store.database import new_id
from factkeep.store.exchanges import Exchange
from factkeep.store.store import Store
from factkeep.text.second_thoughts import has_second_thoughts
from factkeep.text.segment import parse_json
from factkeep.verify.base import Fault
from factkeep.verify.finding import Taken
from factkeep.wire.storing import storable_json
from factkeep.wire.transcript import Call, Transcript

_WAITING = "An action that cannot be undone is waiting for an operator's approval ({id}). It has not been carried out."
_DENIED = "An operator has refused this action ({id}). It has not been carried out."
_UNRECORDED = (
    "An action that cannot be undone needs approval, which cannot be asked for now. It has not been carried out."
)


@dataclass(frozen=True)
class Asker:
    """Whose request this is, as far as approvals go."""

    project: str
    named: Scope
    scope: Scope
    transcript: Transcript
    # None stands for any key.
    key_holder: str | None

    @property
    def request(self) -> str:
        return history_key(self.project, self.named, self.transcript.prefixes[-1])

    def owns(self, approval: Approval) -> bool:
        # An opening request has no history to be known by. Strangers may open alike, so its retry needs a user.
        is_retry = bool(self.scope.user) and approval["request"] == self.request
        is_same_key = self.key_holder is None or approval["caller"] == holder_digest(self.key_holder, approval["id"])
        return is_same_key and (approval["conversation"] == self.scope.conversation or is_retry)

    async def known(self, connection: AsyncConnection, tool: str) -> list[Approval]:
        statuses: tuple[approvals.Status, ...] = ("pending", "approved", "denied", "sent_back")
        found = await approvals.unexpired(connection, self.project, self.scope.user, *statuses)
        return [each for each in found if each["tool"] == tool and self.owns(each)]


class TrialDesk:
    """Says what would be done, and files nothing."""

    def __init__(self, store: Store, asker: Asker) -> None:
        self._store, self._asker = store, asker

    async def hold(self, call: Call, faults: list[Fault], may_send_back: bool) -> tuple[Taken | None, str]:
        async with self._store.database.reading() as connection:
            same = _same(await self._asker.known(connection, call.name), call)
        return _told(same[0] if same else {"id": "apr_…", "status": "pending"})


class LiveDesk:
    def __init__(
        self, services: Services, asker: Asker, exchange: Exchange, rules: Approvals, is_broken_off: bool
    ) -> None:
        self._services, self._store = services, services.store
        self._asker, self._exchange, self._rules, self._is_broken_off = asker, exchange, rules, is_broken_off

    async def due_calls(self) -> list[Call]:
        """The calls that this conversation may now make. Each is handed out once."""
        exchange = self._exchange
        with contextlib.suppress(StoreUnavailable):
            found = await self._store.database.promptly(self._approved())
            if due := [each for each in found if self._asker.owns(each) and self._can_run(each)]:
                async with self._store.change(exchange.project, "traffic") as change:
                    used = [each for each in due if await approvals.use(change, each, exchange.id)]
                exchange.detail["approvals"] = [each["id"] for each in used]
                return [Call(new_id("call"), e["tool"], e["arguments"], e["detail"]["entry"]) for e in used]
        return []

    async def hold(self, call: Call, faults: list[Fault], may_send_back: bool) -> tuple[Taken | None, str]:
        if self._is_broken_off:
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
        return _told(approval)

    async def _approved(self) -> list[Approval]:
        async with self._store.database.reading() as connection:
            return await approvals.unexpired(connection, self._exchange.project, self._exchange.scope.user, "approved")

    async def _file(self, call: Call, faults: list[Fault], may_send_back: bool) -> tuple[Approval, bool]:
        exchange, asker, rules, approval_id = self._exchange, self._asker, self._rules, new_id("apr")
        async with self._store.change(exchange.project, "traffic") as change:
            known = await asker.known(change.connection, call.name)
            for each in _same(known, call):
                if each["status"] != "approved" or await approvals.use(change, each, exchange.id):
                    return each, False
            detail = {"reasons": [fault.reason for fault in faults], "entry": storable_json(dict(call.entry))}
            approval = {
                "id": approval_id,
                "user_name": exchange.scope.user,
                "conversation": exchange.scope.conversation,
                "request": asker.request,
                "caller": holder_digest(asker.key_holder or "", approval_id),
                "exchange_id": exchange.id,
                "tool": call.name,
                "arguments": call.arguments,
                "detail": {**detail, "was_offered": call.name in asker.transcript.tools},
                # Once only, or an app would run the lookup for ever.
                "status": "sent_back" if rules.look_up_first and may_send_back and not known else "pending",
            }
            return await approvals.add(change, approval, rules.expire_minutes), True

    def _can_run(self, approval: Approval) -> bool:
        """An approval must not outrun a user who has changed their mind. The model may still make that call itself."""
        transcript = self._asker.transcript
        last = transcript.messages[-1]
        is_new_word = last.role == "user" and approval["request"] != self._asker.request
        if is_new_word and has_second_thoughts(last.text.replace(approval["id"], ""), approval["arguments"]):
            return False
        return approval["tool"] in transcript.tools or not approval["detail"]["was_offered"]


def _same(known: list[Approval], call: Call) -> list[Approval]:
    asked = _canonical(call.arguments)
    return [each for each in known if each["status"] != "sent_back" and _canonical(each["arguments"]) == asked]


def _told(approval: Approval) -> tuple[Taken | None, str]:
    if approval["status"] == "approved":
        return None, ""
    return "hold", (_DENIED if approval["status"] == "denied" else _WAITING).format(id=approval["id"])


def _canonical(arguments: str) -> str:
    parsed = parse_json(arguments)
    return arguments if parsed is None else json.dumps(parsed, sort_keys=True)
