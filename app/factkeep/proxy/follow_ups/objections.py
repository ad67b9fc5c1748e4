"""Finds where a user gives another value for a belief that is too strong for their word to change. No I/O."""

import re
from collections.abc import Iterator
from datetime import datetime

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.doubt import Doubt, Report, reported
from factkeep.beliefs.identity import key_of
from factkeep.beliefs.source import USER
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import split_clauses
from factkeep.text.ngrams import PUSHBACK
from factkeep.text.phrase import Phrase
from factkeep.text.segment import sentences
from factkeep.text.value import Value, agrees, comparable, is_typed
from factkeep.text.words import terms
from factkeep.verifier.rivals import pairings
from factkeep.verifier.subjects import anchor

# A longer message is a paste, and its figures are not the user's word.
_LONGEST = 1000
_OBJECTS = 0.8
FIGURE = re.compile(r"\d[\d,.]*\d|\d")


def reports_in(evidence: Evidence, scope: Scope, now: datetime) -> Iterator[Doubt]:
    said = evidence.transcript.messages[-1].text
    if len(said) > _LONGEST or not len(evidence.beliefs) or not FIGURE.search(said):
        return
    objects = bool(evidence.replies) and PUSHBACK(said[:200])["disputes"] >= _OBJECTS
    claims = [part for part in sentences(said) if not part.endswith("?") and FIGURE.search(part)]
    found = [each for claim in claims for each in _named(claim, objects, evidence)]
    if objects and not found:
        found = list(_answering(" ".join(claims), evidence))
    for fact, known, value in found:
        if fact.belief:
            yield reported(fact.belief, Report(scope, key_of(value), _with_value(fact, known, value)), now)


def subject_of(fact: Fact) -> frozenset[str]:
    words = anchor(fact)
    return words & fact.names or words


def _strong(words: frozenset[str], evidence: Evidence) -> list[Fact]:
    hits = (fact for _, fact in evidence.beliefs.search(dict.fromkeys(words, 1.0), 8))
    strong = [fact for fact in hits if fact.belief and fact.reliability > evidence.sources[USER].reliability]
    return [fact for fact in strong if subject_of(fact) <= words]


def _named(sentence: str, objects: bool, evidence: Evidence) -> Iterator[tuple[Fact, Value, Value]]:
    """ "The Pro plan costs $69 a month." """
    strong = _strong(terms(sentence), evidence)
    for clause in split_clauses(sentence) if strong else ():
        for value in clause.values if clause.mood == "asserted" and (objects or not clause.is_past) else ():
            paired = list(pairings(clause, value, strong)) if is_typed(value) and clause.states(value) else []
            best = max(paired, key=lambda each: (each.is_plain, each.fit), default=None)
            if best and (best.is_plain or objects) and not any(each.agrees for each in paired):
                yield best.fact, best.known, value


def _answering(said: str, evidence: Evidence) -> Iterator[tuple[Fact, Value, Value]]:
    """ "That's wrong, I was billed $69", where the reply gave just one belief's value of that kind."""
    reply = Phrase(evidence.replies[-1].phrase.text[:_LONGEST])
    asked = frozenset().union(*(each.phrase.words for each in evidence.said[-2:]))
    stated = [
        (fact, known)
        for fact in _strong(reply.words | asked, evidence)
        for known in fact.values
        if is_typed(known) and any(comparable(each, known) and agrees(each, known) for each in reply.values)
    ]
    values = [each for each in Phrase(said).values if not any(agrees(each, known) for _, known in stated)]
    pairs = [(fact, known, value) for fact, known in stated for value in values if comparable(value, known)]
    if len(pairs) == 1:
        yield pairs[0]


def _with_value(fact: Fact, known: Value, value: Value) -> str:
    """Of the user's words only the value is kept. "$69" against "$49 per month" is taken as monthly too."""
    ours, theirs = FIGURE.findall(known.text), FIGURE.findall(value.text)
    is_bare = known.kind == "amount" and len(ours) == len(theirs) == 1 and known.factor == value.factor
    is_bare = is_bare and not (known.scaled or value.scaled)
    return fact.replacing(known, known.text.replace(ours[0], theirs[0], 1) if is_bare else value.text)
