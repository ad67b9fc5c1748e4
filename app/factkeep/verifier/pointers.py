"""A sentence such as "It's all in [m101]" claims nothing itself. It vouches for what was said before it."""

import re
from typing import NamedTuple

from factkeep.evidence.answers import clauses_of
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.markers import HANDLE, unformatted
from factkeep.text.ngrams import POINTER, PUSHBACK
from factkeep.text.phrase import USER, Phrase
from factkeep.text.reading import Sentence
from factkeep.verifier.subjects import LIGHT
from factkeep.verifier.verification import Verification

_ID = re.compile(r"(?<![\w-])[A-Za-z]+[_:#-]?[A-Za-z0-9]*\d[\w-]*")
_REFS = re.compile(r"REF(?:\W+(?:and )?REF)+")
_LONGEST = 160
_MOST_VOUCHED = 12
_LIKELY, _SURELY = 0.5, 0.85


class Pointer(NamedTuple):
    # The ids that it names without brackets, and what they stand for.
    bare: dict[str, list[Fact]]
    # What it vouches for, and the sentence of this reply that says it, if one does.
    clauses: list[Clause]
    claim: Sentence | None


def pointer_in(sentence: Sentence, verification: Verification) -> Pointer | None:
    evidence, earlier = verification.evidence, verification.sentences
    if sentence.kind != "prose" or sentence.tool or len(sentence.quote) > _LONGEST or not (earlier or evidence.replies):
        return None
    # With no source named, only what was said of the user can be held to the memory.
    vouched = (*(clause for each in earlier[-_MOST_VOUCHED:] for clause in each.clauses), *evidence.conversation[1:2])
    text, is_personal = sentence.quote, any(USER in each.words for each in vouched)
    if not (is_personal or sentence.markers or _ID.search(text)):
        return None
    for marker in reversed(sentence.markers):
        text = f"{text[: marker.start]} REF{text[marker.end :]}"
    bare = {name: facts for name in _ID.findall(text) if (facts := _named(name, verification))}
    text = _REFS.sub("REF", _ID.sub(lambda found: "REF" if found[0] in bare else found[0], text))
    if "REF" not in text and not is_personal:
        return None
    if POINTER(unformatted(text))["none"] > 1 - _SURELY or any(clause.negated for clause in sentence.clauses):
        return None
    # A claim that has a citation of its own is held to that one.
    start = max((at + 1 for at, each in enumerate(earlier) if each.markers), default=0)
    if claims := [each for each in earlier[start:] if any(map(_claims_something, each.asserted))]:
        return Pointer(bare, [clause for each in claims for clause in each.asserted], claims[-1])
    if start or not is_about_last_reply(evidence):
        return None
    return Pointer(bare, clauses_of(evidence.replies[-1].phrase.text, None), None)


def is_about_last_reply(evidence: Evidence) -> bool:
    """The user disputes it, or brings up next to nothing of their own, as in "How do you know?"."""
    if not (evidence.replies and evidence.said):
        return False
    request = evidence.said[-1].phrase
    return len(request.terms - evidence.replies[-1].phrase.terms - LIGHT) <= 1 or is_pushback(request)


def is_pushback(request: Phrase) -> bool:
    return PUSHBACK(request.text)["disputes"] >= _LIKELY


def _claims_something(clause: Clause) -> bool:
    return not clause.is_about_speaker and len(clause.words) + len(clause.values) >= 3


def _named(name: str, verification: Verification) -> list[Fact]:
    evidence = verification.evidence
    belief = evidence.beliefs.lookup(name) if HANDLE.fullmatch(name) else None
    return [Fact.of(belief)] if belief else evidence.citables.memory(name) or []
