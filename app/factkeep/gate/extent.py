"""How much of a table or a folder the user asked for: all of it, or what meets their conditions."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from factkeep.gate.argument import LITERAL, Argument
from factkeep.gate.deeds import asks
from factkeep.gate.taking_back import Wishes
from factkeep.text.mentions import around, close_around
from factkeep.text.ngrams import CONDITION, EXTENT
from factkeep.text.phrase import Phrase
from factkeep.text.words import terms

# The classifiers' bars.
_PLAINLY, _NARROWS = 0.7, 0.5
_MOST_READ, _MOST_WORDS = 20, 80
# These say nothing of which rows or files are meant.
_OF_ANY_WHOLE = terms("table view row record entry data folder directory file content everything inside whole entire")
_CLAUSE_END = re.compile(r"[,.;:!?](?:\s|$)|\n| (?:then|so|because) ")
_POSSESSIVE = re.compile(r"\b(?:my|mine|ours?|his|hers?|theirs?)\b", re.I)


def is_asked_whole(
    target: Argument, extents: Sequence[Literal["itself", "contents"]], written: str, wishes: Wishes
) -> bool:
    """Whether the last words to name it ask for all of it, and nothing since has narrowed or changed that."""
    message = wishes.last_naming(target)
    if not (message and (span := target.span_in(message)) and bare_request(target, written, wishes)):
        return False
    odds = EXTENT(*around(message.text, *span))
    return sum(odds[each] for each in extents) >= _PLAINLY


def bare_request(target: Argument, written: str, wishes: Wishes) -> Phrase | None:
    """The clause that last names it, if that has no word but its verb and those written. No classifier can waive it."""
    message = wishes.last_naming(target)
    clauses = map(Phrase, _CLAUSE_END.split(message.text) if message else ())
    clause = next((each for each in reversed([*clauses]) if target.span_in(each)), None)
    if clause is None or len(clause.terms - terms(written) - _OF_ANY_WHOLE) > 1 or omits([target], written, wishes):
        return None
    is_owned = any(_POSSESSIVE.search(each.text) for each in wishes.since_naming([target]))
    return None if is_owned or (wishes.destroys and not asks("removes", clause)) else clause


def omits(targets: Sequence[Argument], written: str, wishes: Wishes, changes: str = "") -> bool:
    """Whether the request about these has a condition that is not among the written words.

    A value or a word may instead be among the `changes`, unless it is likely to narrow the request.
    """
    strict, loose = Phrase(written), Phrase(f"{written}; {changes}")
    conditions = (each for phrase in wishes.since_naming(targets)[-_MOST_READ:] for each in _conditions(phrase, wishes))
    missing = (each for each, narrows in conditions if not each.is_in(strict if narrows else loose))
    return not wishes.firm or not all(map(wishes.objection, missing))


def _conditions(phrase: Phrase, wishes: Wishes) -> Iterator[tuple[Argument, bool]]:
    """Each value, each word that tells listed rows apart, and each that is likely to narrow, with whether it is."""
    yield from ((Argument(LITERAL, each.text), False) for each in phrase.values)
    for word in (each for each in phrase.tokens[:_MOST_WORDS] if each.term):
        odds = CONDITION(*close_around(phrase.text, word.start, word.start + len(word.text)))
        narrows = odds["narrows"] >= _NARROWS or word.text.endswith(("'s", "’s"))
        if narrows or word.term in wishes.listings.telling:
            yield Argument(LITERAL, word.text), narrows
