"""The stage of `contradiction` for beliefs from documents.

A heading says where a rule stands, and seldom what it is about. One sentence often gives several rules that differ by a
word, as for a silver and a gold member. So a clause is held against the provision that accounts for all its words.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.phrase import PRICE
from factkeep.text.provisions import Provision, counted, has_heading, provisions, telling
from factkeep.text.reading import Sentence
from factkeep.text.value import Value, agrees, comparable
from factkeep.text.words import terms
from factkeep.verify.base import Fault, contradicts
from factkeep.verify.checks.rivals import asked_about
from factkeep.verify.derivation import follows_from
from factkeep.verify.verification import Verification

_SAME_RULE = 0.9
_OPPOSITE = 0.97
_MOST_ASKED = 2
_MOST_RULES = 24
_STATES_A_RULE = re.compile(
    r"\b(?:can(?:not|'t)?|may|must|allow\w*|permit\w*|possible|able|each|every|per|all|any)\b", re.I
)
_WHOSE = re.compile(r"\b(?:on|in|to|from) (?:your|an?|one) (\w+)\W*$")
_ONE_CASE = re.compile(r"\b(?:your|this|these|total|altogether|both|I|we|will|would|was|were|been)\b|'ll\b", re.I)


@dataclass(frozen=True, slots=True)
class _Match:
    fact: Fact
    provision: Provision
    # The clause's words that the provision lacks, and the provision's that neither the clause nor its turn has.
    unexplained: frozenset[str]
    unsaid: frozenset[str]


def is_from_document(fact: Fact) -> bool:
    return bool(fact.belief) and not fact.attribute and has_heading(fact.text, fact.about)


def is_plainly_about(fact: Fact, clause: Clause) -> bool:
    """Whether the other stages may compare the two. They would take a shared heading for a shared subject."""
    if not is_from_document(fact):
        return True
    rules, said = provisions(fact.text, fact.about), telling(clause.terms)
    if len(rules) != 1 or rules[0].conditions or _STATES_A_RULE.search(rules[0].text):
        return False
    return 2 * len(said & rules[0].core) >= max(len(said), len(rules[0].core))


async def breaks_a_rule(
    clause: Clause, sentence: Sentence, facts: Sequence[Fact], verification: Verification
) -> Fault | None:
    """`facts` are all that are near the clause, whether from a document or not."""
    if clause.mood != "asserted" or not any(map(is_from_document, facts)):
        return None
    # The rules of one handbook share most of their words, so the right one need not be among the nearest few.
    evidence = verification.evidence
    wider = (fact for _, fact in evidence.beliefs.search(dict.fromkeys(clause.words, 1.0), _MOST_RULES))
    rules = [
        (fact, provision)
        for fact in dict.fromkeys((*facts, *wider))
        if is_from_document(fact)
        and evidence.is_fresh(fact)
        and fact.reliability >= evidence.policy.annotate_reliability
        for provision in provisions(fact.text, fact.about)
    ]
    stated = [v for v in clause.values if v.kind in ("amount", "date", "time") and clause.states(v)]
    for value in stated:
        if not sentence.is_cut_at(clause, value) and (
            fault := await _other_value(clause, value, rules, facts, verification)
        ):
            return fault
    return None if sentence.cut_off else await _opposite(clause, rules, facts, verification)


def _said(clause: Clause, value: Value | None = None) -> frozenset[str]:
    own = clause.terms_beside(value) | clause.subject & clause.terms if value else clause.terms
    # "On your order" says whose case it is, and not which rule.
    whose = terms(" ".join(_WHOSE.findall(clause.text))) if len(telling(own)) > 2 else frozenset()
    return telling((own - whose).union(*(condition.terms for condition in clause.conditions)))


def _matches(clause: Clause, said: frozenset[str], rules: Sequence[tuple[Fact, Provision]]) -> list[_Match]:
    around = said | telling(frozenset().union(*(phrase.terms for phrase in clause.context[:3])))
    return [
        _Match(fact, rule, said - rule.known, (rule.core | rule.preconditions) - around - {PRICE})
        for fact, rule in rules
    ]


async def _other_value(
    clause: Clause,
    value: Value,
    rules: Sequence[tuple[Fact, Provision]],
    facts: Sequence[Fact],
    verification: Verification,
) -> Fault | None:
    said = _said(clause, value) - {PRICE}
    # A bare answer is about whatever was asked.
    said = said or telling(asked_about(clause)) - {PRICE}
    valued = [(fact, rule) for fact, rule in rules if _gives_the_like(rule, value, counted(clause, value))]
    found = [each for each in _matches(clause, said, valued) if said & each.provision.topic]
    fewest = min((len(each.unexplained) for each in found), default=0)
    found = [each for each in found if len(each.unexplained) == fewest]
    # "Economy" alone is not "basic economy", where there is a rule for each.
    found = [
        each for each in found if not any(other.unsaid < each.unsaid and _are_siblings(each, other) for other in found)
    ]
    for each in found:
        if each.provision.value and agrees(value, each.provision.value):
            verification.grounds[each.fact] = None
            return None
    # Another verb may be another way to say it, which the model can tell. Another noun or adjective is another case.
    verb = {clause.tokens[clause.verb_at].term} if clause.verb_at is not None else set()
    found = [each for each in found if len(each.unexplained - verb) <= len(said) // 4]
    if _is_backed(value, said, found, facts):
        return None
    for each in sorted(found, key=lambda each: len(each.unsaid))[:_MOST_ASKED]:
        rule, known = each.provision, each.provision.value
        # Where its condition is not spoken of, only a close match to the sole such rule shows that this one is meant.
        is_out_of_reach = rule.preconditions and rule.preconditions <= each.unsaid
        if is_out_of_reach and (len(found) > 1 or len(said & rule.core) < 3):
            continue
        if known is None or _may_both_hold(clause, value, known, each, verification):
            continue
        fault = contradicts(each.fact, "value", f"The reply says {value.text}.")
        if not each.unexplained and not rule.topic & each.unsaid and len(said | {*rule.counts[-1:]}) > 1:
            is_certain = not (rule.conditions or clause.conditions or _ONE_CASE.search(clause.text))
            return fault if is_certain and 2 * len(each.unsaid) <= len(rule.core) else _unsure(fault, 0.9)
        same = (await verification.model.judge(rule.text, clause.replacing(value, known.text))).entails
        if same >= _SAME_RULE:
            return replace(_unsure(fault, same), stage="entailment")
    return None


def _gives_the_like(rule: Provision, value: Value, counts: Sequence[str]) -> bool:
    # "Per person" is "per passenger".
    per = value.per if telling(frozenset({value.per})) else ""
    if rule.value is None or not comparable(replace(value, noun="", per=per), rule.value):
        return False
    return not (counts and rule.counts) or counts[-1] in rule.counts or rule.counts[-1] in counts


def _are_siblings(one: _Match, other: _Match) -> bool:
    return one.provision.topic == other.provision.topic


def _is_backed(value: Value, said: frozenset[str], found: Sequence[_Match], facts: Sequence[Fact]) -> bool:
    """Something as reliable that is no document's gives this value for the same thing, such as one user's exception."""
    least = max((each.fact.reliability for each in found), default=0)
    others = (fact for fact in facts if not is_from_document(fact) and fact.reliability >= least)
    return any(said & telling(fact.keys) and any(agrees(value, each) for each in fact.values) for fact in others)


def _may_both_hold(clause: Clause, value: Value, known: Value, match: _Match, verification: Verification) -> bool:
    rule = match.provision
    if clause.negated != rule.negated or clause.is_past:
        return True
    # A case may fall outside a limit without denying it.
    if known.hedge not in ("", "about") and not (value.hedge == known.hedge or _STATES_A_RULE.search(clause.text)):
        return True
    nearby = [other for phrase in (clause, *clause.context[:4]) for other in phrase.values if other is not value]
    if follows_from(value, known, nearby):
        return True
    if value.kind != "amount" or value.hedge == known.hedge == "limit" or value.per:
        return False
    # What is set for each passenger or each bag adds up, and a lookup may show how one case stands.
    is_one_case = bool(_ONE_CASE.search(clause.text)) or re.search(r"\byou\b", clause.text, re.I) is not None
    adds_up = rule.is_per_head and known.figures[0] > 0 and value.figures[0] % known.figures[0] == 0
    is_rate = re.search(r"\b(?:each|per|times|every|apiece)\b", clause.text, re.I)
    return not is_rate and (bool(verification.evidence.results) or (adds_up and is_one_case))


async def _opposite(
    clause: Clause, rules: Sequence[tuple[Fact, Provision]], facts: Sequence[Fact], verification: Verification
) -> Fault | None:
    said = _said(clause)
    if len(said) < 2 or clause.is_past or clause.is_about_speaker:
        return None
    found = _matches(clause, said, rules)
    alike = [each for each in found if each.provision.negated == clause.negated and not each.unexplained]
    for each in sorted(found, key=lambda each: len(each.unexplained) + len(each.provision.core - said))[:_MOST_ASKED]:
        rule = each.provision
        if not rule.conditions <= said or not rule.topic <= said or len(rule.core) < 2:
            continue
        if rule.value and not any(agrees(value, rule.value) for value in clause.values):
            continue
        dropped = rule.core - said
        is_mirror = not (each.unexplained or dropped)
        if any(len(other.provision.core - said) <= len(dropped) for other in alike) and rule.negated != clause.negated:
            return None
        if is_mirror and rule.negated == clause.negated:
            verification.grounds[each.fact] = None
            return None
        fault = contradicts(each.fact, "lookup")
        is_general = not _ONE_CASE.search(clause.text)
        if is_mirror and (is_general or rule.negated) and not _has_exception(each, said, facts, clause):
            return _unsure(fault, 0.9)
        # With a word changed, it is for the model to say whether that is the opposite or another matter.
        if is_general and len(each.unexplained) <= len(dropped) == 1 < len(said & rule.core) and not alike:
            opposed = (await verification.model.judge(rule.text, clause.text)).contradicts
            if opposed >= _OPPOSITE and (rule.negated == clause.negated or rule.negated):
                return replace(_unsure(fault, opposed), stage="entailment")
    return None


def _has_exception(match: _Match, said: frozenset[str], facts: Sequence[Fact], clause: Clause) -> bool:
    """The same statement goes on to take some of it back, or something else as reliable says what the clause says."""
    others = (fact for fact in facts if not is_from_document(fact) and fact.reliability >= match.fact.reliability)
    return bool(re.search(r"\b(?:except\w*|however|unless)\b", match.fact.text, re.I)) or any(
        fact.negated == clause.negated and said <= telling(fact.keys) for fact in others
    )


def _unsure(fault: Fault, confidence: float) -> Fault:
    return replace(fault, certain=False, confidence=confidence)
