"""Finds what an exchange leaned on that is worth verifying. No I/O; each rule starts with a cheap test."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from factkeep.beliefs.belief import Belief, Claim, Scope
from factkeep.beliefs.doubt import Doubt, Kind, challenge, key_for
from factkeep.beliefs.identity import identify, key_of
from factkeep.evidence.book import View
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.proxy.follow_ups.objections import FIGURE, reports_in, subject_of
from factkeep.text.clauses import Clause, split_clauses
from factkeep.text.ngrams import PUSHBACK
from factkeep.text.phrase import Phrase
from factkeep.text.reading import words_of
from factkeep.text.segment import sentences
from factkeep.text.value import Value, agrees, is_typed
from factkeep.verifier.rivals import pairings
from factkeep.verifier.verification import Verification

_MOST_READ = 4000
_MOST_FACTS = 200
_PERSONAL = re.compile(r"\b(?:I|we|my|our|me|us|you|your)\b", re.I)
# Every follow-up is asked about, so a few in a hundred would flood the list.
_SURELY = 0.95


def doubts_in(verification: Verification, shown: str, scope: Scope, now: datetime) -> Iterator[Doubt]:
    """`shown` is the part of the reply that reached the caller."""
    evidence = verification.evidence
    messages = evidence.transcript.messages
    yield from _stale(verification, scope, now)
    if messages[-1].role == "tool":
        yield from _challenged(evidence, scope, now)
    elif messages[-1].role == "user":
        yield from _echoed(verification, shown, scope)
        yield from _disputed(evidence, scope)
        yield from reports_in(evidence, scope, now)


def _stale(verification: Verification, scope: Scope, now: datetime) -> Iterator[Doubt]:
    days = verification.evidence.policy.stale_after_days
    for fact in verification.grounds:
        if (belief := fact.belief) and now - belief.standing.date > timedelta(days=days):
            reason = f"A reply relied on it, and nobody has confirmed it for over {days} days."
            yield Doubt("stale", key_for("stale", belief.id), scope, fact.text, belief.slot, reason, belief.id)


def _challenged(evidence: Evidence, scope: Scope, now: datetime) -> Iterator[Doubt]:
    if not len(evidence.beliefs):
        return
    # Only results that no reply has followed are new. The rest are history that the client sent again.
    answered = max((at for at, each in enumerate(evidence.transcript.messages) if each.role == "assistant"), default=-1)
    for result in evidence.found:
        if result.position < answered or not result.is_lookup or result.is_memory:
            continue
        asked = frozenset().union(*(phrase.words for phrase in result.argument_phrases))
        words = asked.union(result.index.terms)
        hits = evidence.beliefs.search(dict.fromkeys(words, 1.0), 16)
        # Comparing values is the costly step, so a belief's subject must be named first.
        named = [(each, subject) for _, each in hits if (subject := subject_of(each)) <= words]
        for fact in result.facts[:_MOST_FACTS] if named else ():
            stronger = [
                each for each, subject in named if each.reliability > fact.reliability and subject <= fact.keys | asked
            ]
            if stronger and evidence.sources.is_adopted(fact.source):
                for belief, value_key in _disagreements(fact, result, stronger, evidence.beliefs):
                    if belief.standing.date < now:
                        yield challenge(belief, value_key, fact.premise, fact.source, scope, now)


def _disagreements(fact: Fact, result: Result, stronger: Sequence[Fact], view: View) -> Iterator[tuple[Belief, str]]:
    if not any(map(is_typed, fact.values)):
        said = identify(Claim(fact.text))
        held = view.displaced_by(said) if said.as_of is None else None
        if held and held.belief and any(each.belief == held.belief for each in stronger):
            yield held.belief, said.value_key
        return
    for clause in [Clause(f"{fact.about} {fact.text}".strip())] if fact.attribute else split_clauses(fact.text):
        clause.context = tuple(result.argument_phrases)
        for value in clause.values if clause.mood == "asserted" and not clause.is_past else ():
            paired = list(pairings(clause, value, stronger)) if is_typed(value) and clause.states(value) else []
            if not any(each.agrees for each in paired):
                yield from ((each.fact.belief, key_of(value)) for each in paired if each.is_plain and each.fact.belief)


def _echoed(verification: Verification, shown: str, scope: Scope) -> Iterator[Doubt]:
    evidence = verification.evidence
    said = evidence.transcript.messages[-1].text[:_MOST_READ]
    # A question claims nothing.
    figures = [figure for part in sentences(said) if not part.endswith("?") for figure in FIGURE.findall(part)]
    if not any(figure in shown for figure in figures) or not evidence.conversation:
        return
    for echo in verification.said_so_far:
        if echo.mood != "asserted" or _PERSONAL.search(echo.text) or not any(each in echo.text for each in figures):
            continue
        for value in (each for each in echo.values if each.kind == "amount" and echo.states(each)):
            if _is_users_claim(value, echo, evidence.conversation[0]) and not _is_backed(
                value, verification.near(echo)
            ):
                reason = f"The user gave the figure {value.text}, the reply stated it as fact, and no evidence has it."
                yield _about("echoed", echo.text, reason, scope)


def _is_users_claim(value: Value, echo: Clause, said: Phrase) -> bool:
    """A figure about a named thing in the world. Users' own facts, and the givens of a sum, are theirs to state."""
    return any(
        claim.mood == "asserted"
        and not _PERSONAL.search(claim.text)
        and claim.names & claim.subject & echo.words
        and any(each.kind == "amount" and agrees(value, each) for each in claim.values)
        for sentence in sentences(said.text[:_MOST_READ])
        if FIGURE.search(sentence)
        for claim in split_clauses(sentence)
    )


def _is_backed(value: Value, facts: Sequence[Fact]) -> bool:
    return any(agrees(value, known) for fact in facts for known in fact.values)


def _disputed(evidence: Evidence, scope: Scope) -> Iterator[Doubt]:
    messages = evidence.transcript.messages
    if not (evidence.replies and evidence.conversation) or PUSHBACK(messages[-1].text[:200])["disputes"] < _SURELY:
        return
    objection = evidence.conversation[0].words
    claims = [
        clause
        for sentence in sentences(evidence.replies[-1].phrase.text[:_MOST_READ])
        for clause in split_clauses(words_of(sentence))
        if clause.mood == "asserted" and (clause.names or clause.values) and not _PERSONAL.search(clause.text)
    ]
    claim = max(claims, key=lambda clause: len(clause.words & objection), default=None)
    if claim and not evidence.has_looked_up and not any(len(f.keys & claim.words) >= 2 for f in evidence.near(claim)):
        yield _about("disputed", claim.text, "The model said it with no evidence, and the user disputed it.", scope)


def _about(kind: Kind, statement: str, reason: str, scope: Scope) -> Doubt:
    statement = statement[:500]
    slot, value_key, _ = identify(Claim(statement))
    return Doubt(kind, key_for(kind, slot, value_key, scope.user or scope.conversation), scope, statement, slot, reason)
