"""The last local stage of `contradiction`: asks the entailment model about what typed values left open."""

from collections.abc import Sequence
from dataclasses import replace

from factkeep.checks.base import Fault, Review, contradicts
from factkeep.checks.rivals import is_typed
from factkeep.checks.subjects import LIGHT, anchor, as_hypothesis, mention
from factkeep.checks.support import restates
from factkeep.evidence.fact import Fact
from factkeep.language.clauses import Clause
from factkeep.language.relations import is_many_valued

_FLAG = 0.9
_BLOCK = 0.98
_SUPPORT = 0.8
_READ_TOGETHER = 4


async def ruled_out(clause: Clause, facts: Sequence[Fact], review: Review) -> Fault | None:
    related = [fact for fact in facts if review.dossier.is_fresh(fact) and _is_comparable(clause, fact)]
    if not related:
        return None
    strongest = max(fact.reliability for fact in related)
    if restated := next((f for f in facts if f.reliability >= strongest and restates(clause, f)), None):
        review.grounds[restated] = None
        return None
    related = [fact for fact in related if fact.reliability == strongest][:_READ_TOGETHER]
    hypothesis = as_hypothesis(clause.text, related[0])
    together = await review.model.judge(" ".join(fact.premise for fact in related), hypothesis)
    if together.entails >= _SUPPORT:
        review.grounds[related[0]] = None
    if together.contradicts < _FLAG:
        return None
    singly = [(await review.model.judge(fact.premise, hypothesis), fact) for fact in related]
    if any(judgement.entails >= _SUPPORT for judgement, _ in singly):
        return None
    judgement, fact = max(singly, key=lambda pair: pair[0].contradicts)
    confidence = min(together.contradicts, judgement.contradicts)
    certain = confidence >= _BLOCK and _mirrors(clause, fact)
    return replace(contradicts(fact, "entailment"), certain=certain, confidence=together.contradicts)


def _is_comparable(clause: Clause, fact: Fact) -> bool:
    if clause.conditions or fact.is_rule or not clause.terms - LIGHT:
        return False
    how = mention(clause, fact)
    own_subject = clause.subject - LIGHT
    if how is None and not (own_subject and own_subject <= fact.keys and clause.names & own_subject):
        return False
    # Each has a word in its subject that the other lacks: the almond tart and the lemon cake.
    if not fact.about and own_subject - fact.keys and fact.subject - clause.words - LIGHT and how != "named":
        return False
    adds_another = is_many_valued(clause.text) and is_many_valued(fact.text) and clause.negated == fact.negated
    return not (adds_another and not any(map(is_typed, clause.values)))


def _mirrors(clause: Clause, fact: Fact) -> bool:
    """The two say the same words but for the disputed part, which leaves a model little room to misread them."""
    shared = (clause.terms & fact.keys) - anchor(fact)
    new = clause.terms - fact.keys - LIGHT
    return bool(shared) and (not new or new <= clause.names) and mention(clause, fact) in ("named", "implied")
