"""Runs the checks that other packages register, like any other."""

from functools import cache, partial

from factkeep import plugins
from factkeep.text.reading import Sentence
from factkeep.verifier.base import Check, Fault, always
from factkeep.verifier.verification import Verification


async def _run(check: plugins.Check, sentence: Sentence, verification: Verification) -> Fault | None:
    near = dict.fromkeys(fact for clause in sentence.clauses for fact in verification.near(clause))
    # Its reason goes to the caller, and could quote an internal belief.
    evidence = tuple(fact.premise for fact in near if not (fact.belief and fact.belief.internal))
    reason = check(plugins.Sentence(sentence.text.strip(), verification.evidence.question, evidence))
    if reason is not None and not isinstance(reason, str):
        raise TypeError("A check gives a reason, or None.")
    return Fault(reason, "lookup", certain=True) if reason else None


@cache
def checks() -> list[Check]:
    return [Check(name, always, always, partial(_run, check)) for name, check in plugins.loaded().items()]
