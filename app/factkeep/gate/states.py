"""The states of a held call, and what each event does to it. Nothing else moves an approval."""

from typing import Literal, NamedTuple

# `sent_back` went to the model for a fresh lookup, and never waited for anyone.
Status = Literal["pending", "approved", "denied", "used", "expired", "sent_back"]
# A denial whose time is up is still shown as denied.
State = Status | Literal["lapsed"]
# The model makes the very call, the same one in other words, or one that may be the same.
Likeness = Literal["same_call", "same_action", "lookalike"]
Event = Likeness | Literal["approve", "deny", "time_out"]
# For a call that the model makes. With `weigh`, the approval has nothing to say and the call's grounds decide.
Effect = Literal["refuse", "release", "stand_by", "wait", "ask", "weigh"]
# Where several approvals bear on one call, the first of these prevails.
PRECEDENCE: tuple[Effect, ...] = ("refuse", "release", "stand_by", "wait", "ask", "weigh")


class Step(NamedTuple):
    state: State
    effect: Effect = "weigh"


def _stays(state: State, repeated: Effect, lookalike: Effect) -> dict[Event, Step]:
    step = Step(state, repeated)
    return {"same_call": step, "same_action": step, "lookalike": Step(state, lookalike), "time_out": Step(state)}


# An operator's event that a state lacks is refused.
TABLE: dict[State, dict[Event, Step]] = {
    "pending": {
        **_stays("pending", "wait", "ask"),
        "approve": Step("approved"),
        "deny": Step("denied"),
        "time_out": Step("expired"),
    },
    "approved": {
        # Only the words that the operator read may run.
        **_stays("approved", "stand_by", "ask"),
        "same_call": Step("used", "release"),
        "approve": Step("approved"),
        "deny": Step("denied"),
        "time_out": Step("expired"),
    },
    "denied": {**_stays("denied", "refuse", "ask"), "deny": Step("denied"), "time_out": Step("lapsed")},
    "lapsed": {**_stays("lapsed", "ask", "ask"), "deny": Step("lapsed")},
    "used": _stays("used", "ask", "ask"),
    "expired": _stays("expired", "weigh", "weigh"),
    "sent_back": _stays("sent_back", "weigh", "weigh"),
}


def state_of(status: Status, is_over: bool) -> State:
    """Time moves an approval without a write."""
    return TABLE[status]["time_out"].state if is_over else status
