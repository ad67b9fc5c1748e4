"""`unsupported`: the reply makes a factual claim that the evidence does not support. For strict retrieval apps."""

import re

from factkeep.checks.base import Check, Fault, Review, always, needs_all_context
from factkeep.checks.subjects import LIGHT
from factkeep.checks.support import support_for
from factkeep.language.clauses import Clause
from factkeep.language.reading import Sentence
from factkeep.language.words import terms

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


async def _run(sentence: Sentence, review: Review) -> Fault | None:
    dossier = review.dossier
    for clause in filter(is_factual, sentence.clauses):
        facts = [fact for fact in review.near(clause) if fact.reliability >= dossier.policy.annotate_reliability]
        known = dossier.supplied_terms.union(
            *(fact.keys for fact in facts), *(phrase.words for phrase in dossier.conversation[:1])
        )
        content = clause.terms - LIGHT - _ABOUT_THE_ANSWER
        new = content - known
        # Summaries reword freely, and a model doubts much of that. Only a clause with words of its own is put to it.
        is_new = len(new) >= max(2, 0.4 * len(content)) or (len(content) <= 3 and bool(new))
        if facts and not is_new:
            continue
        support = await support_for(clause, facts, review)
        if support < _SUPPORTED:
            needs_all_context(review)
            return Fault("Nothing in the evidence supports this.", "entailment", support < 0.01, 1 - support)
    return None


CHECK = Check("unsupported", always, always, _run)
