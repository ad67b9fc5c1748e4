"""Compares a sentence's typed values with those on record, where the two name the same thing in the same words."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.labels import behind_labels
from factkeep.text.phrase import Phrase
from factkeep.text.reading import Sentence
from factkeep.text.value import Value, agrees, comparable, is_typed
from factkeep.verifier.derivation import follows_from
from factkeep.verifier.later_words import in_third_person, may_have_changed
from factkeep.verifier.rivals import Pairing, pairings
from factkeep.verifier.subjects import LIGHT

if TYPE_CHECKING:
    from factkeep.verifier.verification import Verification


class WrongValue(NamedTuple):
    value: Value
    fact: Fact
    # By its grammar it is no quotation or supposition.
    is_asserted: bool
    is_labelled: bool = False


class Comparison(NamedTuple):
    wrong: list[WrongValue]
    # The facts whose values the sentence gives, and whether it says nothing else.
    agreeing: list[Fact]
    is_restatement: bool


def compare(sentence: Sentence, verification: "Verification") -> Comparison:
    found = [_behind_labels_too(clause, sentence, verification) for clause in sentence.clauses]
    return Comparison(
        [wrong for each in found for wrong in each.wrong],
        [fact for each in found for fact in each.agreeing],
        bool(found) and all(each.is_restatement for each in found),
    )


def is_worked_out(sentence: str, question: str, facts: Sequence[Fact]) -> bool:
    """Whether a value that the evidence does not spell out is one of its values converted, or one step from one."""
    said, known = Phrase(sentence).values, [value for fact in facts for value in fact.values]
    given = (*said, *Phrase(question).values)
    spelt = {_digits(value) for value in (*known, *given[len(said) :])}
    return any(
        agrees(value, each) or follows_from(value, each, [other for other in given if other is not value])
        for value in said
        if is_typed(value) and _digits(value) and _digits(value) not in spelt
        for each in known
    )


def is_beyond_a_limit(sentence: str, question: str, fact: Fact) -> bool:
    """Whether the asker's own figure, such as "45 days ago", lies outside a limit that the fact sets."""
    said = Clause(sentence)
    own = (*Phrase(question).values, *filter(said.is_relative, said.values))
    gives_another = any(
        comparable(value, known) and not any(agrees(value, each) for each in (*own, *fact.values))
        for value in said.values
        for known in fact.values
    )
    return not gives_another and any(
        value.kind == "amount" and comparable(value, known) and known.hedge and not agrees(value, known)
        for value in own
        for known in fact.values
    )


def _behind_labels_too(clause: Clause, sentence: Sentence, verification: "Verification") -> Comparison:
    if not verification.near(clause):
        # Finding its values costs more than all else that such a clause needs.
        return Comparison([], [], False)
    whole = _compare(clause, sentence, verification)
    if whole.wrong or whole.is_restatement or not (clause.values and (words := behind_labels(clause.text))):
        return whole
    bare = Clause(words, clause.mood, clause.conditions)
    bare.context = clause.context
    inner = _compare(bare, sentence, verification)
    # In "Basic: $49", the label is the subject.
    is_restatement = inner.is_restatement and bool(bare.subject)
    is_asserted = bool(bare.subject) and any(each.is_asserted for each in inner.wrong)
    wrong = [
        WrongValue(each.value, each.fact, is_asserted, True)
        for each in inner.wrong
        if bare.subject or not whole.agreeing
    ]
    return Comparison(wrong, inner.agreeing if is_restatement else whole.agreeing, is_restatement)


def _compare(clause: Clause, sentence: Sentence, verification: "Verification") -> Comparison:
    values = [value for value in clause.values if is_typed(value)]
    wrong, agreeing, is_restatement = [], [], bool(values) and clause.mood == "asserted"
    least, is_asserted = verification.evidence.policy.annotate_reliability, clause.mood in ("asserted", "directive")
    near = verification.near(clause) if values and clause.mood not in ("question", "fiction") else ()
    # What held until some time neither backs nor rules out a claim about the present.
    facts = [fact for fact in near if fact.reliability >= least and (not fact.has_ended or clause.is_past)]
    originals = {in_third_person(fact): fact for fact in facts if not may_have_changed(fact, verification.evidence)}
    facts = list(originals)
    for value in values:
        paired = list(pairings(clause, value, facts)) if clause.states(value) else []
        alike = sorted((each for each in paired if each.agrees), key=lambda each: (-each.is_plain, -each.fit))
        others = (each for each in paired if each.is_plain and not each.agrees)
        if rivals := [each for each in others if _rules_out(each, alike, clause, sentence, verification)]:
            rival = max(rivals, key=lambda each: (each.fact.reliability, each.fit))
            wrong.append(WrongValue(value, originals[rival.fact], is_asserted))
        elif is_asserted:
            agreeing += [originals[each.fact] for each in alike[:1]]
        strongest = max((each.fact.reliability for each in paired), default=0)
        is_restatement &= not rivals and any(each.is_plain and each.fact.reliability >= strongest for each in alike)
    return Comparison(wrong, agreeing, is_restatement)


def _rules_out(
    rival: Pairing, agreeing: Sequence[Pairing], clause: Clause, sentence: Sentence, verification: "Verification"
) -> bool:
    value, fact, evidence, near = rival.value, rival.fact, verification.evidence, verification.near(clause)
    is_one_of_many = fact.attribute and not fact.belief and not evidence.stands_alone(fact)
    # Which of several rows a clause means is for `figure` to work out.
    if not evidence.is_fresh(fact) or (is_one_of_many and not (fact.about and rival.mention == "named")):
        return False
    if any(each.fit >= rival.fit - 0.05 and each.fact.reliability >= fact.reliability for each in agreeing):
        return False
    if fact.belief and any(_is_as_likely_meant(other, rival, clause) for other in near):
        return False
    beside = (other for other in clause.values if other is not value and clause.states(other))
    if sentence.kind == "prose" and any(each.unit == rival.known.unit and agrees(each, rival.known) for each in beside):
        return False
    if clause.is_past and not fact.is_past and value.kind == "amount":
        return False
    if sentence.is_cut_at(clause, value) and _digits(rival.known).startswith(_digits(value)):
        return False
    if not fact.belief and verification.account_for(value, clause, sentence) == "derived":
        return False
    phrases = (*verification.accounts.around(clause, sentence.clauses), *clause.context[:4])
    around = (other for phrase in phrases for other in phrase.values)
    return not follows_from(value, rival.known, [other for other in around if other is not value])


def _is_as_likely_meant(other: Fact, rival: Pairing, clause: Clause) -> bool:
    """Each holds under a qualifier of its own, such as its table's heading, and the clause names neither."""
    if not other.belief or other.reliability < rival.fact.reliability or other.negated != clause.negated:
        return False
    qualifier = rival.fact.terms - other.keys - LIGHT
    is_named = any(qualifier & phrase.words for phrase in (clause, *clause.context[:1]))
    says_it = clause.terms - LIGHT <= other.keys and any(agrees(rival.value, known) for known in other.values)
    return bool(qualifier) and bool(clause.subject - LIGHT) and says_it and not is_named


def _digits(value: Value) -> str:
    return re.sub(r"\D", "", value.text)
