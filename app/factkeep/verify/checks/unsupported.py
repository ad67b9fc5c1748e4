"""`unsupported`: the reply makes a factual claim that the evidence does not support. For strict retrieval apps."""

import re

from factkeep.text.clauses import Clause
from factkeep.text.reading import Sentence
from factkeep.text.words import terms
from factkeep.verify.base import Check, Fault, always
from factkeep.verify.checks.subjects import LIGHT
from factkeep.verify.checks.support import support_for
from factkeep.verify.verification import Verification

_SUPPORTED = 0.03
_ABOUT_THE_ANSWER = terms(
    """passage text article document source information context summary overview data question answer based provided
    given mention according state say follow step word sure help hope sorry thanks welcome happy glad structured
    objective overall summarize conclusion"""
)
_SMALL_TALK = re.compile(r"(?:I|we|here|let me|thank|hope|sorry|unable)\b", re.I)


def is_factual(clause: Clause) -> bool:
    content = clause.terms - LIGHT - _ABOUT_THE_ANSWER
    return (
        clause.mood == "asserted"
        and not _SMALL_TALK.match(clause.text)
        and not clause.text.endswith(":")
        and len(content) + len(clause.values) >= 2
    )


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    for clause in filter(is_factual, sentence.clauses):
        facts = [fact for fact in verification.near(clause) if fact.reliability >= evidence.policy.annotate_reliability]
        known = evidence.supplied_terms.union(
            *(fact.keys for fact in facts), *(phrase.words for phrase in evidence.conversation[:1])
        )
        content = clause.terms - LIGHT - _ABOUT_THE_ANSWER
        new = content - known
        # Summaries reword freely, and a model doubts much of that. Only a clause with words of its own is put to it.
        is_new = len(new) >= max(2, 0.4 * len(content)) or (len(content) <= 3 and bool(new))
        if facts and not is_new:
            continue
        support = await support_for(clause, facts, verification)
        if support < _SUPPORTED:
            verification.needs_all_context()
            return Fault("Nothing in the evidence supports this.", "entailment", support < 0.01, 1 - support)
    return None


CHECK = Check("unsupported", always, always, _run)
