"""Whether evidence says what a clause says."""

from collections.abc import Sequence

from factkeep.evidence.fact import Fact
from factkeep.text.phrase import USER, Phrase
from factkeep.text.value import agrees
from factkeep.verify.checks.rivals import is_typed
from factkeep.verify.checks.subjects import LIGHT, as_hypothesis
from factkeep.verify.verification import Verification

_PREMISE_CHARACTERS = 1200


def restates(clause: Phrase, fact: Fact) -> bool:
    """Whether the clause only repeats the fact's own words and values, so that no model need be asked."""
    names = [token.term for token in clause.tokens if token.term in clause.names]
    remaining = iter(token.term for token in Phrase(fact.premise).tokens) if len(names) > 1 else iter(names)
    return (
        clause.terms - LIGHT <= fact.keys
        and clause.negated == fact.negated
        and all(name in remaining for name in dict.fromkeys(names))
        and all(any(agrees(value, known) for known in fact.values) for value in clause.values if is_typed(value))
        and " only " not in clause.text
        # "You live in Cork" is not what "the user's sister lives in Cork" says.
        and not (clause.subject == {USER} and USER in fact.subject and fact.subject - clause.words)
        and all(_role(clause, name) == _role(fact, name) for name in names if name in fact.terms)
    )


def _role(phrase: Phrase, name: str) -> str:
    """ "Moved from Porto" and "based in Porto" share the name and say opposite things."""
    before = next(
        (phrase.tokens[at - 1].text for at, token in enumerate(phrase.tokens) if at and token.term == name), ""
    )
    return before if before in ("from", "by", "before", "until") else ""


def premise_of(clause: Phrase, facts: Sequence[Fact], characters: int = _PREMISE_CHARACTERS) -> str:
    """The facts that cover most of the clause's words and fit the model, in their own order."""
    chosen: list[Fact] = []
    uncovered, rest = set(clause.words), list(facts)
    while rest and characters > 0:
        best = max(rest, key=lambda fact: 3 * len(fact.keys & uncovered) + len(fact.keys & clause.words))
        rest.remove(best)
        if chosen and len(facts) > 4 and not best.keys & clause.words:
            break
        chosen.append(best)
        uncovered -= best.keys
        characters -= len(best.premise)
    return " ".join(
        fact.premise if fact.premise[-1:] in ".!?" else f"{fact.premise}." for fact in facts if fact in chosen
    )


async def support_for(clause: Phrase, facts: Sequence[Fact], verification: Verification) -> float:
    """How likely it is that the facts, read together, say what the clause says."""
    if not facts:
        return 0.0
    if any(restates(clause, fact) for fact in facts):
        return 1.0
    nearest = max(facts, key=lambda fact: len(fact.keys & clause.words))
    return (await verification.model.judge(premise_of(clause, facts), as_hypothesis(clause.text, nearest))).entails
