"""Whether some given facts say what a clause says, for the checks that know which facts to ask about."""

from collections.abc import Sequence

from factkeep.evidence.fact import Fact
from factkeep.evidence.pieces import fitting
from factkeep.text.phrase import USER, Phrase
from factkeep.text.reading import Statement
from factkeep.text.value import agrees, is_typed
from factkeep.text.words import terms
from factkeep.verifier.search import PAGE_CHARACTERS
from factkeep.verifier.subjects import LIGHT
from factkeep.verifier.verification import Verification

# From this much support on, the facts are taken to say it.
SAYS_IT = 0.3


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
        and terms(fact.quoted) <= clause.words
        and all(_role(clause, name) == _role(fact, name) for name in names if name in fact.terms)
    )


def _role(phrase: Phrase, name: str) -> str:
    """ "Moved from Porto" and "based in Porto" share the name and say opposite things."""
    before = next(
        (phrase.tokens[at - 1].text for at, token in enumerate(phrase.tokens) if at and token.term == name), ""
    )
    return before if before in ("from", "by", "before", "until") else ""


async def support_for(
    clause: Phrase, facts: Sequence[Fact], verification: Verification, is_repeated: bool = False
) -> float:
    """How likely it is that the clause claims no more than the facts, read together, say.

    A clause that `is_repeated` from an earlier reply is read without the dialogue, which would seem to bear it out.
    """
    if not facts:
        return 0.0
    if any(restates(clause, fact) for fact in facts):
        return 1.0
    pieces = sorted((piece for fact in facts for piece in fact.pieces), key=lambda each: -len(each.keys & clause.words))
    text = clause.text[:1].upper() + clause.text[1:]
    page = fitting(pieces, PAGE_CHARACTERS)
    return 1 - (await verification.settling.reader.read(Statement(text), page, is_alone=is_repeated)).unsupported
