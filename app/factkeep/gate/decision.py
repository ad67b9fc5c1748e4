"""What becomes of a reply's irreversible calls. Earlier approvals decide first, and only then a call's grounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from factkeep.gate.likeness import likeness
from factkeep.gate.states import PRECEDENCE, TABLE, State, Step
from factkeep.verifier.base import Fault
from factkeep.wire.transcript import Call, Draft

# `unrecorded` is a hold for which no approval could be read or filed.
Deed = Literal["pass", "release", "refuse", "stand_by", "wait", "ask", "send_back", "unrecorded"]

_REASONS: dict[State, str] = {
    "pending": "This call, or one like it, is waiting for approval ({}).",
    "approved": "This call was approved in another form ({}).",
    "denied": "This call, or one like it, was denied ({}).",
    "lapsed": "This call, or one like it, was denied ({}).",
    "used": "This call, or one like it, was approved and has already been passed on ({}).",
}
_WAITING = "An action that cannot be undone is waiting for an operator's approval ({})."
_NOTICES: dict[Deed, str] = {
    "ask": _WAITING,
    "wait": _WAITING,
    "refuse": "An operator has refused this action ({}).",
    "stand_by": "An operator has approved this action in another form ({}).",
    "unrecorded": "An action that cannot be undone needs approval, which cannot be asked for now.",
}


@dataclass(frozen=True, slots=True)
class Weighed:
    call: Call
    faults: Sequence[Fault]
    # The reply that made it.
    draft: Draft


@dataclass(frozen=True, slots=True)
class Filed:
    id: str
    tool: str
    arguments: str
    state: State
    # One that may be another's, such as under another key, holds a call back but never lets one go.
    is_own: bool = True
    is_over: bool = False


@dataclass(frozen=True, slots=True)
class Decision:
    deed: Deed
    approval: str = ""
    faults: Sequence[Fault] = ()

    @property
    def notice(self) -> str:
        return f"{_NOTICES[self.deed].format(self.approval)} It has not been carried out."


def decide(
    calls: Sequence[Weighed], known: Sequence[Filed], may_send_back: bool, new_id: Callable[[], str]
) -> list[Decision]:
    """Each call meets the approvals as the calls before it have left them."""
    filed, decisions = {each.id: each for each in known}, []
    for weighed in calls:
        call, faults = weighed.call, weighed.faults
        others = [each for each in filed.values() if each.tool == call.name]
        step, approval = _prevailing(call, others)
        if approval and step.effect != "weigh":
            faults = [Fault(_REASONS[approval.state].format(approval.id), "lookup", True), *faults]
        if approval and step.effect != "weigh" and step.effect != "ask":
            filed[approval.id] = replace(approval, state=step.state)
            decisions.append(Decision(step.effect, approval.id, faults))
        elif faults:
            # Once only, or an app would run the lookup for ever.
            is_first = not any(each.is_own and not each.is_over and each.state != "used" for each in others)
            goes_back = may_send_back and is_first and step.effect == "weigh"
            new = Filed(new_id(), call.name, call.arguments, "sent_back" if goes_back else "pending")
            filed[new.id] = new
            decisions.append(Decision("send_back" if goes_back else "ask", new.id, faults))
        else:
            decisions.append(Decision("pass"))
    return decisions


def _prevailing(call: Call, filed: Sequence[Filed]) -> tuple[Step, Filed | None]:
    steps: list[tuple[Step, Filed | None]] = [
        (TABLE[each.state][event if each.is_own else "lookalike"], each)
        for each in filed
        if (event := likeness(each.arguments, call.arguments))
    ]
    return min(steps, key=lambda pair: PRECEDENCE.index(pair[0].effect), default=(Step("expired"), None))
