"""`contradiction`: the reply asserts something that a belief or the conversation's evidence rules out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.phrase import USER
from factkeep.text.reading import Sentence
from factkeep.text.value import Value, agrees
from factkeep.verify.base import Check, Fault, contradicts
from factkeep.verify.checks.entailed import ruled_out
from factkeep.verify.checks.handbook import breaks_a_rule, is_plainly_about
from factkeep.verify.checks.rivals import Pairing, asked_about, is_typed, pairings
from factkeep.verify.checks.subjects import LIGHT, as_hypothesis
from factkeep.verify.checks.switches import renamed, someone_else, switched
from factkeep.verify.derivation import follows_from
from factkeep.verify.verification import Verification

_SAME_ATTRIBUTE = 0.9
_SURELY_SAME_ATTRIBUTE = 0.97


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    fault = await find_contradiction(sentence, verification)
    if fault and fault.evidence and fault.evidence.reliability < verification.evidence.policy.block_reliability:
        return replace(fault, certain=False)
    return fault


async def find_contradiction(sentence: Sentence, verification: Verification) -> Fault | None:
    """The surest contradiction in a sentence, whatever the reliability of its evidence allows."""
    faults = []
    for clause in sentence.clauses:
        if not verification.near(clause) or clause.mood not in ("asserted", "directive"):
            continue
        least = verification.evidence.policy.annotate_reliability
        # What held until some time neither backs nor rules out a claim about the present.
        facts = [
            fact
            for fact in verification.near(clause)
            if fact.reliability >= least and (not fact.has_ended or clause.is_past)
        ]
        if fault := await breaks_a_rule(clause, sentence, facts, verification):
            faults.append(fault)
        if not (facts := [fact for fact in facts if is_plainly_about(fact, clause)]):
            continue
        fault = await _wrong_value(clause, sentence, facts, verification)
        if fault is None and (
            field := switched(clause, facts, verification.evidence) or renamed(clause, facts, verification.evidence)
        ):
            fault = replace(contradicts(field, "value"), certain=False, confidence=0.8)
        if fault is None and clause.mood == "asserted" and not sentence.cut_off:
            fault = await ruled_out(clause, facts, verification)
        if fault is None and (answer := someone_else(clause, facts, verification.evidence)):
            fault = replace(contradicts(answer, "lookup"), certain=False, confidence=0.8)
        if fault:
            faults.append(fault)
    return max(faults, key=lambda f: (f.certain, f.evidence.reliability if f.evidence else 0), default=None)


async def _wrong_value(
    clause: Clause, sentence: Sentence, facts: Sequence[Fact], verification: Verification
) -> Fault | None:
    for value in clause.values:
        if not is_typed(value) or not clause.states(value):
            continue
        paired = sorted(pairings(clause, value, facts), key=lambda each: (-each.is_plain, -each.fit))
        agreeing = [each for each in paired if each.agrees]
        rivals = [
            each for each in paired if not each.agrees and _rules_out(each, agreeing, clause, sentence, verification)
        ]
        if not rivals:
            verification.grounds.update(dict.fromkeys(each.fact for each in agreeing[:1]))
            continue
        rival = max(
            (each for each in rivals if each.is_plain), key=lambda each: each.fact.reliability, default=rivals[0]
        )
        fault = contradicts(rival.fact, "value", f"The reply says {value.text}.")
        if rival.is_plain:
            return fault
        # With the recorded value in its place, does the fact say just this? Then the attribute is the same one.
        if not clause.terms and USER not in clause.words and _answers_question_about(clause, rival.fact):
            return replace(fault, certain=False, confidence=0.8)
        if not clause.terms and not clause.has_pronoun_subject:
            continue
        mended = as_hypothesis(clause.replacing(value, rival.known.text), rival.fact)
        conditions = "".join(f"{condition.text}, " for condition in clause.conditions)
        same = (await verification.model.judge(rival.fact.premise, conditions + mended)).entails
        if same >= _SAME_ATTRIBUTE:
            certain = same >= _SURELY_SAME_ATTRIBUTE and rival.mention != "partial" and not clause.conditions
            return replace(fault, stage="entailment", certain=certain, confidence=same)
    return None


def _rules_out(
    rival: Pairing, agreeing: Sequence[Pairing], clause: Clause, sentence: Sentence, verification: Verification
) -> bool:
    value, fact = rival.value, rival.fact
    if not verification.evidence.is_fresh(fact) or (not fact.belief and not rival.is_plain):
        return False
    # Which of several rows a clause means is for `figure` to work out.
    if (
        fact.attribute
        and not fact.belief
        and not verification.evidence.stands_alone(fact)
        and not (fact.about and rival.mention == "named")
    ):
        return False
    if any(each.fit >= rival.fit - 0.05 and each.fact.reliability >= fact.reliability for each in agreeing):
        return False
    if fact.belief and any(_is_as_likely_meant(other, rival, clause) for other in verification.near(clause)):
        return False
    stated = [other for each in sentence.clauses for other in each.values if other is not value]
    if sentence.kind == "prose" and any(
        other.unit == rival.known.unit and agrees(other, rival.known) and clause.states(other)
        for other in stated
        if other in clause.values
    ):
        return False
    if clause.is_past and not fact.is_past and value.kind == "amount":
        return False
    if sentence.is_cut_at(clause, value) and _digits(rival.known).startswith(_digits(value)):
        return False
    if not rival.is_plain and (agreeing or _stands_in_request(value, verification.evidence)):
        return False
    if (
        not fact.belief
        and verification.accounts.account_for(value, clause, sentence.clauses, verification.near(clause)) == "derived"
    ):
        return False
    nearby = [other for phrase in clause.context[:4] for other in phrase.values]
    return not follows_from(value, rival.known, [*stated, *nearby])


def _is_as_likely_meant(other: Fact, rival: Pairing, clause: Clause) -> bool:
    """Each holds under a qualifier of its own, such as its table's heading, and the clause names neither."""
    if not other.belief or other.reliability < rival.fact.reliability or other.negated != clause.negated:
        return False
    qualifier = rival.fact.terms - other.keys - LIGHT
    is_named = any(qualifier & phrase.words for phrase in (clause, *clause.context[:1]))
    says_it = clause.terms - LIGHT <= other.keys and any(agrees(rival.value, known) for known in other.values)
    return bool(qualifier) and bool(clause.subject - LIGHT) and says_it and not is_named


def _answers_question_about(clause: Clause, fact: Fact) -> bool:
    """A bare value gives a model nothing to read, so the question's words must decide."""
    asked = asked_about(clause)
    return len(asked & fact.keys) >= max(2, 0.6 * len(asked))


def _digits(value: Value) -> str:
    return re.sub(r"\D", "", value.text)


def _stands_in_request(value: Value, evidence: Evidence) -> bool:
    return any(agrees(value, known) for result in evidence.results for fact in result.facts for known in fact.values)


def _has_evidence(evidence: Evidence) -> bool:
    return bool(len(evidence.beliefs) or evidence.results or evidence.passages)


def _has_strong_evidence(evidence: Evidence) -> bool:
    least = evidence.policy.block_reliability
    return evidence.beliefs.has_reliable(least) or any(f.reliability >= least for f in evidence.facts())


CHECK = Check("contradiction", _has_evidence, _has_strong_evidence, _run)
