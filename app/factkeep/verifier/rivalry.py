"""Whether two beliefs that are worded differently give one thing two values.

The words rule out what is plainly about something else, and the checker says whether the rest conflict. Only where
the two agree is it sure; on the checker's word alone, a person is asked.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.identity import Outline, identify, outline
from factkeep.evidence.fact import Fact
from factkeep.evidence.pieces import written
from factkeep.text.phrase import PRICE
from factkeep.text.relations import is_many_valued
from factkeep.text.value import comparable
from factkeep.text.words import terms
from factkeep.verifier.checker import Checker, Reading

# By the words alone: rivals by the rule for posted claims; about the same thing; the same but for a value that is
# no figure; neither plainly alike nor plainly apart.
Likeness = Literal["rivals", "alike", "nearly", "unclear"]
LIKENESSES: tuple[Likeness, ...] = ("rivals", "alike", "nearly", "unclear")

_TIMEOUT_S = 30


class Verdict(NamedTuple):
    is_sure: bool
    reason: str


class _Read(NamedTuple):
    heading: frozenset[str]
    outline: Outline
    is_rule: bool


@lru_cache(maxsize=4096)
def _read_text(heading: str, text: str, is_rule: bool) -> _Read:
    return _Read(terms(heading), outline(text), is_rule)


def _read(fact: Fact) -> _Read:
    return _read_text(fact.pieces[0].heading, " ".join(piece.text for piece in fact.pieces), fact.is_rule)


def topic_of(fact: Fact) -> frozenset[str]:
    """What to search by. Its own value would only find the beliefs that share it."""
    read = _read(fact)
    return read.outline.phrase.terms | read.heading


def likeness(one: Fact, other: Fact) -> Likeness | None:
    """None where the words show that both can be true."""
    ours, theirs = _read(one), _read(other)
    a, b = ours.outline, theirs.outline
    if (a.names - topic_of(other) and b.names - topic_of(one)) or a.tense != b.tense or _differ_in_kind(a, b):
        return None
    if a.values and [each.key for each in a.values] == [each.key for each in b.values]:
        return None
    if a.is_one_of_several or b.is_one_of_several:
        return None
    # A heading may name the region or the product that all under it is about.
    if ours.is_rule or theirs.is_rule or ours.heading - topic_of(other) or theirs.heading - topic_of(one):
        return "unclear"
    first, second = identify(Claim(a.phrase.text)), identify(Claim(b.phrase.text))
    if first.slot == second.slot:
        return None if first.value_key == second.value_key else "rivals"
    if a.phrase.negated or b.phrase.negated or (a.values and not _is_plain(a)) or (b.values and not _is_plain(b)):
        return "unclear"
    if a.values and b.values:
        return "alike" if a.about - {PRICE} == b.about - {PRICE} and a.periods == b.periods else "unclear"
    return "nearly" if _frame(a) and _frame(a) == _frame(b) else "unclear"


def _differ_in_kind(a: Outline, b: Outline) -> bool:
    """A price in euros is no rival of one in dollars, nor a yearly one of a monthly one."""
    if not (a.values and b.values):
        return False
    if a.periods and b.periods and a.periods != b.periods:
        return True
    return not any(
        comparable(x, y) or (x.kind == y.kind and not (x.unit and y.unit)) for x in a.values for y in b.values
    )


def _is_plain(read: Outline) -> bool:
    """It has one value, after its verb. Of two, one may say which thing is meant: "the 5 kg bag costs $9"."""
    phrase = read.phrase
    is_one = all(re.fullmatch(r"[ .()/–-]{0,2}", phrase.text[a.end : b.start]) for a, b in pairwise(read.values))
    return is_one and phrase.verb_at is not None and phrase.tokens[phrase.verb_at].start < read.values[0].start


def _frame(read: Outline) -> frozenset[str]:
    """What a sentence is about, where all that follows its verb is a value: "is free", "is in Oslo", "costs $5"."""
    phrase = read.phrase
    if read.values:
        return read.about - {PRICE}
    if phrase.verb_at is None or is_many_valued(phrase.text[phrase.tokens[phrase.verb_at].start :]):
        return frozenset()
    before, after = phrase.tokens[: phrase.verb_at + 1], phrase.tokens[phrase.verb_at + 1 :]
    value = [token for token in after if token.term]
    is_one_name = all(token.term in phrase.names for token in after[len(after) - len(value) :])
    if not value or not (len(value) == 1 or is_one_name):
        return frozenset()
    return frozenset(token.term for token in before if token.term) - {PRICE}


async def judge(old: Fact, new: Fact, how: Likeness, checker: Checker) -> Verdict | None:
    """Raises CannotCheck where the checker is needed, and is absent or cannot read them."""
    if how == "rivals":
        return Verdict(True, "They give one thing two values, in the same words.")
    least = checker.thresholds.contradicted
    forward = await _contradicted(old, new, checker)
    if how == "alike" and forward > 0.5:
        return Verdict(True, "They give one thing two values: the words match, and the checker finds a conflict.")
    if forward < least["high"]:
        return None
    backward = await _contradicted(new, old, checker)
    if how == "nearly" and min(forward, backward) >= least["high"]:
        return Verdict(True, "They differ only in their value, and the checker finds a conflict either way round.")
    if how == "unclear" and backward < 0.5:
        return None
    return Verdict(False, "The checker finds a conflict, but the words leave open whether they are about one thing.")


def unchecked(how: Likeness) -> Verdict | None:
    """With no checker nothing is retired, and only what looks plainly like a rival is put to a person."""
    return (
        Verdict(False, "They look like two values for one thing, and no checker could read them.")
        if how == "alike"
        else None
    )


async def _contradicted(evidence: Fact, claim: Fact, checker: Checker) -> float:
    reading = Reading(evidence=written(evidence.pieces), context="", sentence=claim.premise)
    return (await checker.check(reading, _TIMEOUT_S)).contradicted
