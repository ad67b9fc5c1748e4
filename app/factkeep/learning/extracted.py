"""Decides which of an extractor's proposals are the user's word. The extractor is a model, so it may add nothing."""

from collections.abc import Iterator, Sequence

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.source import USER
from factkeep.learning.lesson import Lesson
from factkeep.learning.secrets import is_unsafe
from factkeep.text.clauses import split_clauses
from factkeep.text.words import WORD, is_negated, term, terms

_REASON = "The extractor found this in the user's own words, which it quoted exactly."
_MOST = 10
_LONGEST = 300


def accepted(proposals: object, sentences: Sequence[str]) -> Iterator[Lesson]:
    for proposal in proposals[:_MOST] if isinstance(proposals, list) else ():
        statement, quote = (proposal.get(key) if isinstance(proposal, dict) else None for key in ("statement", "quote"))
        if not (isinstance(statement, str) and isinstance(quote, str) and quote.strip()):
            continue
        statement = " ".join(statement.split())
        if any(_is_faithful(statement, quote, sentence) for sentence in sentences if quote in sentence):
            yield Lesson(Claim(statement), USER, _REASON, reference=quote)


def _is_faithful(statement: str, quote: str, sentence: str) -> bool:
    said = [found for word in WORD.findall(statement.removeprefix("The user")) if (found := term(word))]
    quoted = iter(map(term, WORD.findall(quote)))
    # A quote can be exact and still leave out the "not" or the "if" beside it.
    around = [clause for clause in split_clauses(sentence) if clause.words & terms(quote)]
    return (
        statement.startswith("The user")
        and statement.isprintable()
        and len(statement) <= _LONGEST
        and bool(said)
        and all(word in quoted for word in said)
        and all(
            clause.mood == "asserted" and not clause.conditions and clause.negated == is_negated(statement)
            for clause in around
        )
        and not is_unsafe(statement)
    )
