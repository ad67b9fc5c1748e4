"""Things to verify: what is relied on but weak, and the evidence that settles each."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from factkeep.beliefs.belief import Assertion, Belief, Scope
from factkeep.beliefs.identity import is_same_value, parted_key
from factkeep.beliefs.source import Sources

Kind = Literal["challenged", "stale", "echoed", "disputed", "reported", "rival"]
IN_USE = ("current", "scheduled", "disputed")


@dataclass(frozen=True, slots=True)
class Report:
    """One user's other value for a belief."""

    by: Scope
    value_key: str
    # The belief, with that value in the place of its own.
    statement: str


@dataclass(frozen=True, slots=True)
class Doubt:
    kind: Kind
    # Equal for two sightings of one doubt.
    key: str
    # Whose evidence raised it.
    scope: Scope
    statement: str
    slot: str
    reason: str
    belief_id: str | None = None
    rival_id: str | None = None
    exchange_id: str | None = None
    seen_at: datetime | None = None
    report: Report | None = None


def key_for(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def challenge(
    belief: Belief, value_key: str, text: str, source: str, scope: Scope, seen_at: datetime, rival_id: str | None = None
) -> Doubt:
    reason = f'{source} is less reliable but newer ({seen_at:%Y-%m-%d}), and says: "{text[:500]}"'
    key = key_for("challenged", belief.id, parted_key(value_key)[1])
    return Doubt(
        "challenged", key, scope, belief.claim.statement, belief.slot, reason, belief.id, rival_id, seen_at=seen_at
    )


def reported(belief: Belief, report: Report, now: datetime) -> Doubt:
    """It holds nothing of any one user, since others' reports are counted under it."""
    key, reason = key_for("reported", belief.id, report.value_key), "Users give another value."
    statement = belief.claim.statement
    return Doubt("reported", key, belief.scope, statement, belief.slot, reason, belief.id, seen_at=now, report=report)


def rivalry(one: Belief, other: Belief, reason: str) -> Doubt:
    """The question is about the two wordings, so its answer holds for their later values too."""
    old, new = sorted((one, other), key=lambda belief: belief.number)
    key = key_for("rival", *sorted(parted_key(each.value_key)[0] or each.slot for each in (old, new)))
    return Doubt("rival", key, old.scope, old.claim.statement, old.slot, reason, old.id, new.id)


def challenges(beliefs: Sequence[Belief], said: Mapping[str, Sequence[Assertion]], sources: Sources) -> Iterator[Doubt]:
    """Among the settled beliefs of one slot: each that stands only by its strength against a newer word."""
    current = {belief.scope: belief for belief in beliefs if belief.is_current}
    for rival in beliefs:
        winner = next((current[scope] for scope in rival.scope.and_wider() if scope in current), None)
        if not winner or rival.standing.status not in ("declined", "superseded"):
            continue
        if is_same_value(winner.value_key, rival.value_key):
            continue
        # The standing names a belief's strongest word, which need not be its newest.
        words = [each for each in said[rival.id] if sources.counts(each) and each.date <= each.asserted_at]
        newest = max(words, key=lambda each: each.date, default=None)
        if (
            newest
            and newest.date > winner.standing.date
            and sources[newest.source].reliability < winner.standing.reliability
        ):
            yield challenge(
                winner, rival.value_key, rival.claim.statement, newest.source, rival.scope, newest.date, rival.id
            )


def answer_to(
    doubt: Doubt,
    raised_at: datetime,
    beliefs: Sequence[Belief],
    said: Mapping[str, Sequence[Assertion]],
    sources: Sources,
) -> str:
    """Why the settled beliefs of its slot close a doubt, or "" if they do not."""
    by_id = {belief.id: belief for belief in beliefs}
    if doubt.belief_id is None:
        for belief in beliefs:
            is_independent = sources[belief.standing.source].kind != "user"
            if belief.is_current and is_independent and belief.scope in doubt.scope.and_wider():
                return f"{belief.handle}, from {belief.standing.source}, now covers it."
        return ""
    doubted, rival = by_id.get(doubt.belief_id), by_id.get(doubt.rival_id or "")
    if doubt.kind == "rival":
        if doubted and rival and doubted.slot == rival.slot:
            return f"{doubted.handle} and {rival.handle} are now weighed as rivals."
        fallen = next((each for each in (doubted, rival) if each and each.standing.status not in IN_USE), None)
        return f"{fallen.handle} is now {fallen.standing.status}." if fallen else ""
    if doubted is None:
        return ""
    if not doubted.is_current:
        return f"{doubted.handle} is now {doubted.standing.status}."
    if rival and rival.standing.status in ("retracted", "expired"):
        return f"{rival.handle} is now {rival.standing.status}."
    for word in said[doubted.id]:
        is_new = word.asserted_at > raised_at and (doubt.seen_at is None or word.date >= doubt.seen_at)
        if is_new and sources.counts(word) and sources[word.source].reliability >= doubted.standing.reliability:
            return f"{word.source} confirmed {doubted.handle}."
    return ""
