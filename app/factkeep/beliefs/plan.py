"""Decisions about beliefs, all that they would change, and the id that binds the two."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from factkeep.beliefs.belief import Belief, Standing
from factkeep.beliefs.doubt import IN_USE
from factkeep.errors import Invalid

Verb = Literal["adopt", "retract"]
# Short enough for a model to copy, and not to be taken for a secret and left out of a kept history.
PLAN_ID = re.compile(r"\bplan_[a-z2-7]{24}(?![a-z0-9])")


@dataclass(frozen=True, slots=True)
class Decision:
    belief_id: str
    do: Verb


@dataclass(frozen=True, slots=True)
class Step:
    """One belief that a plan changes, as it is before."""

    belief: Belief
    after: Standing
    # None where it only follows from another step.
    do: Verb | None

    @property
    def retires(self) -> bool:
        before, after = self.belief.standing.status, self.after.status
        return before != after and (after == "retracted" or (before in IN_USE and after not in IN_USE))


@dataclass(frozen=True, slots=True)
class Plan:
    id: str
    decisions: Sequence[Decision]
    steps: Sequence[Step]
    # Set where every belief in it is this user's.
    user: str


def in_order(decisions: Iterable[Decision]) -> list[Decision]:
    """Retractions first, so that the order in which decisions were listed changes neither the outcome nor the id."""
    verbs: dict[str, Verb] = {}
    for each in decisions:
        if verbs.setdefault(each.belief_id, each.do) != each.do:
            raise Invalid(f"decisions: {each.belief_id} cannot be both adopted and retracted.", param="decisions")
    return sorted((Decision(*pair) for pair in verbs.items()), key=lambda each: (each.do == "adopt", each.belief_id))


def plan_id(decisions: Sequence[Decision], steps: Sequence[Step], states: Mapping[str, Any]) -> str:
    """`states` has all that is stored of each belief that is named or changed."""
    outcome = [(step.belief.id, step.after.status, step.after.source, step.after.reliability) for step in steps]
    whole = [[(each.belief_id, each.do) for each in decisions], outcome, states]
    digest = hashlib.sha256(json.dumps(whole, sort_keys=True, default=str).encode()).digest()
    return "plan_" + base64.b32encode(digest[:15]).decode().lower()
