"""Runs the checks that other packages register, like any other."""

from functools import cache, partial

from factkeep import plugins
from factkeep.text.reading import Sentence
from factkeep.text.words import terms
from factkeep.verifier.base import Check, Fault, always
from factkeep.verifier.verification import Verification

# Up to this many beliefs are all given.
_FEW, _MOST_ASKED = 50, 8


async def _run(check: plugins.Check, sentence: Sentence, verification: Verification) -> Fault | None:
    near = dict.fromkeys(fact for clause in sentence.clauses for fact in verification.near(clause))
    asked = verification.evidence.beliefs.search(dict.fromkeys(terms(verification.evidence.question), 1.0), _MOST_ASKED)
    near |= dict.fromkeys(fact for _, fact in asked)
    if len(verification.evidence.beliefs) <= _FEW:
        near |= dict.fromkeys(verification.evidence.beliefs)
    # Its reason goes to the caller, and could quote an internal belief.
    evidence = tuple(fact.premise for fact in near if not fact.is_internal)
    reason = check(plugins.Sentence(sentence.text.strip(), verification.evidence.question, evidence))
    if reason and not isinstance(reason, str):
        raise TypeError("A check gives a reason, or None.")
    return Fault(reason, "lookup", certain=True) if reason else None


@cache
def checks() -> list[Check]:
    return [Check(name, always, always, partial(_run, check)) for name, check in plugins.loaded().items()]
