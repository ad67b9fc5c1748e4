"""Makes claims of quotations. One that leans on an earlier one, as "he's 9, not 6" does, gets its subject."""

import re
from collections.abc import Iterable, Iterator, Sequence

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.quotation import quotation, quoted_in
from factkeep.learning.speech import Quote
from factkeep.text.phrase import Phrase
from factkeep.text.words import terms

_FIGURE = re.compile(r"\S*\d")


def claims_of(quotes: Sequence[Quote], just_said: Sequence[Claim], stored: Iterable[Claim]) -> Iterator[Claim]:
    """One that leans on nothing known is about the matter in hand, and is left out."""
    for quote in quotes:
        statement = quotation(quote.text)
        if not quote.leans:
            yield Claim(statement)
            continue
        said = Phrase(quote.text)
        named = (claim for claim in stored if said.marks & terms(quoted_in(claim.statement)))
        meant = max(reversed(just_said), key=lambda claim: len(said.words & terms(claim.statement)), default=None)
        if meant := meant or next(named, None):
            yield Claim(statement, meant.subject or _opening(quoted_in(meant.statement)) or None)


def _opening(sentence: str) -> str:
    """Who or what it is about, less the value that may no longer hold."""
    said = Phrase(_FIGURE.split(sentence)[0])
    if said.verb_at is None:
        return said.text.strip() if len(said.text) < len(sentence) else ""
    verb = said.tokens[said.verb_at]
    before = said.text[: verb.start].strip()
    return before if terms(before) else f"{before} {verb.text}"
