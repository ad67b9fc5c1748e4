"""The resolution rule: which of several rival claims stands, and why.

Status is derived from the assertions every time, so the order in which dated claims
arrived cannot matter, and withdrawing a winner needs no special case.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from factkeep.beliefs.belief import Assertion, Belief, Scope, Standing, Status
from factkeep.beliefs.identity import is_same_value, parted_key
from factkeep.beliefs.rulings import goes_against, spent_at
from factkeep.beliefs.source import Sources


@dataclass(frozen=True, slots=True)
class _Word:
    """An assertion, with the belief it is for and the trust in its source."""

    belief: Belief
    assertion: Assertion
    reliability: float
    lapses_at: datetime | None
    # Why it takes no part in the contest, if so.
    excluded: Status | None


_EXCLUSIONS: Mapping[Status, str] = {
    "scheduled": "It takes effect on {as_of:%Y-%m-%d}.",
    "attributed": "It is on file as the word of {source}, which is not adopted.",
    "expired": "It was valid until {lapses_at:%Y-%m-%d %H:%M} UTC.",
    "quarantined": "{quarantine}",
    "retracted": "It was withdrawn.",
}


def resolve(
    beliefs: Sequence[Belief], assertions: Mapping[str, Sequence[Assertion]], sources: Sources, now: datetime
) -> dict[str, Standing]:
    """The standing of each of `beliefs`, which share one slot. Scopes may differ."""
    assertions, overruled = _under_rulings(beliefs, assertions, sources, now)
    words = {belief.id: _weigh_all(belief, assertions[belief.id], sources, now) for belief in beliefs}
    live, alike = defaultdict[Scope, list[_Word]](list), defaultdict[tuple[Scope, str], list[Belief]](list)
    for belief in beliefs:
        live[belief.scope] += (w for w in words[belief.id] if w.excluded is None and w.assertion.id not in overruled)
        alike[belief.scope, parted_key(belief.value_key)[1]].append(belief)
    leaders = {scope: _leaders(each) for scope, each in live.items()}
    standings = {}
    for belief in beliefs:
        wider = [word for scope in belief.scope.and_wider()[1:] for word in leaders.get(scope, [])]
        leading = leaders[belief.scope]
        # One value in two wordings is no conflict.
        others = alike[belief.scope, parted_key(belief.value_key)[1]]
        repeats = {b.id for b in others if b is not belief and is_same_value(b.value_key, belief.value_key)}
        if compatible := repeats | _ruled_compatible(words[belief.id], live[belief.scope]):
            leading = _leaders([w for w in live[belief.scope] if w.belief.id not in compatible])
        status, reason, word = _decide(belief, words[belief.id], leading, wider)
        standings[belief.id] = Standing(
            status,
            reason,
            word.assertion.source,
            word.reliability,
            word.assertion.date,
            min(_turning_points(words[belief.id], now), default=None),
            belief.standing.was_current or status == "current",
        )
    return standings


def by_scope(beliefs: Iterable[Belief]) -> dict[Scope, list[Belief]]:
    found: dict[Scope, list[Belief]] = {}
    for belief in beliefs:
        found.setdefault(belief.scope, []).append(belief)
    return found


def _under_rulings(
    beliefs: Sequence[Belief], assertions: Mapping[str, Sequence[Assertion]], sources: Sources, now: datetime
) -> tuple[Mapping[str, Sequence[Assertion]], set[str]]:
    """The assertions with each ruling ended where it is spent, and the ids of those that stay beaten after it."""
    rulings = [(b, word) for b in beliefs for word in assertions[b.id] if word.is_ruling and not word.retracted]
    amended, overruled = {b.id: assertions[b.id] for b in beliefs}, set[str]()
    scopes = by_scope(beliefs if rulings else ())
    for chosen, ruling in rulings:
        sides = [b for b in scopes[chosen.scope] if b is chosen or not is_same_value(b.value_key, chosen.value_key)]
        said = {b.id: assertions[b.id] for b in sides}
        if end := spent_at(ruling, chosen.id, said, sources):
            ended = replace(ruling, valid_until=_earliest(end, ruling.valid_until))
            amended[chosen.id] = [ended if word is ruling else word for word in amended[chosen.id]]
            if end <= now:
                overruled |= {w.id for key in said if key != chosen.id for w in said[key] if goes_against(ruling, w)}
    return amended, overruled


def _ruled_compatible(own: Sequence[_Word], live: Sequence[_Word]) -> set[str]:
    """The beliefs that an operator has ruled to be true alongside this one."""
    rulings = {word.assertion.both_true for word in own if word.assertion.both_true and word.excluded is None}
    if not rulings:
        return set()
    return {word.belief.id for word in live if word.assertion.both_true in rulings} - {own[0].belief.id}


def _weigh_all(belief: Belief, said: Sequence[Assertion], sources: Sources, now: datetime) -> list[_Word]:
    """Oldest first. A source that repeats a claim with an end also ends its earlier words for that claim."""
    words: list[_Word] = []
    ends: dict[str, datetime | None] = {}
    for assertion in sorted(said, key=lambda each: (each.date, each.asserted_at), reverse=True):
        end = _earliest(assertion.valid_until, ends.get(assertion.source))
        if not (assertion.retracted or assertion.quarantine or assertion.is_ruling):
            ends[assertion.source] = end
        words.append(_weigh(belief, assertion, end, sources, now))
    return words[::-1]


def _weigh(belief: Belief, assertion: Assertion, end: datetime | None, sources: Sources, now: datetime) -> _Word:
    source = sources[assertion.source]
    lapses_at = _earliest(end, _after(assertion.date, source.lifetime_s))
    conditions: list[tuple[Status, object]] = [
        ("retracted", assertion.retracted),
        ("quarantined", assertion.quarantine),
        ("attributed", not sources.is_adopted(assertion.source)),
        ("expired", lapses_at and lapses_at <= now),
        ("scheduled", assertion.as_of and assertion.as_of > now),
    ]
    excluded = next((status for status, holds in conditions if holds), None)
    return _Word(belief, assertion, source.reliability, lapses_at, excluded)


def _earliest(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)


def _after(date: datetime, seconds: int | None) -> datetime | None:
    try:
        return date + timedelta(seconds=seconds) if seconds else None
    except OverflowError:
        return None


def _is_later(one: Assertion, other: Assertion) -> bool:
    if one.as_of and other.as_of:
        return one.as_of > other.as_of
    if one.as_of or other.as_of:
        dated, undated = (one, other) if one.as_of else (other, one)
        # Within one day a bare date says too little, but what starts after a word was given is plainly later.
        if dated.date > undated.date or dated.date.date() != undated.date.date():
            return one.date > other.date
    # Arrival settles it only within one source. Between sources, nobody said which is newer.
    return one.source == other.source and one.asserted_at > other.asserted_at


def _leaders(words: Sequence[_Word]) -> list[_Word]:
    """The words that nothing beats. They are for one belief, unless there is a dispute."""
    top = max((word.reliability for word in words), default=0)
    # Only a source's latest dated and latest undated word for each belief can matter, however often it repeats.
    latest = {
        (word.belief.id, word.assertion.source, word.assertion.as_of is None): word
        for word in sorted(words, key=lambda word: (word.assertion.date, word.assertion.asserted_at))
        if word.reliability == top
    }.values()
    # Dates and arrival can disagree in a circle within one day. Outdated words then have no say.
    newest = max(filter(None, (word.assertion.as_of for word in latest)), default=None)
    return _unbeaten(latest) or _unbeaten([word for word in latest if word.assertion.as_of in (None, newest)])


def _unbeaten(words: Collection[_Word]) -> list[_Word]:
    return [word for word in words if not any(_is_later(rival.assertion, word.assertion) for rival in words)]


def _decide(belief: Belief, own: list[_Word], leaders: list[_Word], wider: list[_Word]) -> tuple[Status, str, _Word]:
    live = [word for word in own if word.excluded is None]
    if not live:
        status = next(status for status in _EXCLUSIONS if any(word.excluded == status for word in own))
        word = next(word for word in reversed(own) if word.excluded == status)
        if status == "expired" and belief.standing.status == "superseded":
            # It was replaced before it ran out.
            return "superseded", belief.standing.reason, word
        said = word.assertion
        reason = _EXCLUSIONS[status].format(
            as_of=said.as_of, source=said.source, lapses_at=word.lapses_at, quarantine=said.quarantine
        )
        return status, reason, word
    leading = [word for word in leaders if word.belief.id == belief.id]
    word = max(leading or live, key=lambda word: (word.reliability, word.assertion.date))
    rivals = [rival for rival in leaders if rival.belief.id != belief.id]
    # What repeats one of two beliefs that are both true is not overruled by the other.
    same = [each for each in wider if is_same_value(each.belief.value_key, belief.value_key)]
    ruled = {each.assertion.both_true for each in same} - {None}
    shared = {each.belief.value_key for each in wider if each in same or each.assertion.both_true in ruled}
    overruling = [rival for rival in wider if rival.belief.value_key not in shared and _overrules(rival, word)]
    if overruling or not leading:
        lost: Status = "superseded" if belief.standing.was_current else "declined"
        winner = next(iter(overruling or rivals), None)
        return lost, _why_it_lost(word, winner) if winner else "An operator ruled against it.", word
    if rivals:
        handles = ", ".join(sorted({rival.belief.handle for rival in rivals}))
        return "disputed", f"It is tied with {handles}: the sources are equally reliable and neither is later.", word
    return "current", "", word


def _overrules(wider: _Word, narrower: _Word) -> bool:
    """What is said of one user is an exception to the general rule, unless the rule is stronger or plainly newer."""
    if wider.reliability != narrower.reliability:
        return wider.reliability > narrower.reliability
    return bool(wider.assertion.as_of and narrower.assertion.as_of) and _is_later(wider.assertion, narrower.assertion)


def _why_it_lost(loser: _Word, winner: _Word) -> str:
    handle, theirs, ours = winner.belief.handle, winner.assertion, loser.assertion
    if winner.reliability > loser.reliability:
        return (
            f"{handle} comes from a more reliable source: {theirs.source} ({winner.reliability:g}) "
            f"against {ours.source} ({loser.reliability:g})."
        )
    if (theirs.as_of or ours.as_of) and theirs.date.date() > ours.date.date():
        return f"{handle} is true of a later date: {theirs.date:%Y-%m-%d} against {ours.date:%Y-%m-%d}."
    if theirs.as_of and theirs.date > ours.date:
        return f"{handle} is true of a later time that day: {theirs.date:%H:%M:%S} against {ours.date:%H:%M:%S} UTC."
    return f"{handle} is a later word from {theirs.source}."


def _turning_points(words: Sequence[_Word], now: datetime) -> Iterator[datetime]:
    for word in words:
        if not word.assertion.retracted:
            yield from (moment for moment in (word.assertion.as_of, word.lapses_at) if moment and moment > now)
