"""Whether a call has its source and its destination the other way round from the user's words."""

import re
from collections.abc import Sequence
from itertools import product

from factkeep.gate.argument import Argument
from factkeep.gate.taking_back import Wishes
from factkeep.text.phrase import Phrase

_SOURCE = re.compile(r"\b(?:from|source|src|origin|sender|payer)\b")
_DESTINATION = re.compile(r"\b(?:to|destination|dest|dst|target|recipient|payee)\b")
_PREPOSITION = re.compile(r"\b(?:(?P<to>(?:in|on)?to|over|as)|from|with|out of)(?= )", re.I)
# The words that may stand between a preposition and its value, as in "to my savings account 5512".
_MOST_BETWEEN = 3


def swapped(arguments: Sequence[Argument], wishes: Wishes) -> tuple[Argument, str] | None:
    """The source, and the latest words that name both ends."""
    sources = [each for each in arguments if _SOURCE.search(each.attribute)][:8]
    destinations = [each for each in arguments if _DESTINATION.search(each.attribute)][:8]
    for source, destination in product(sources, destinations):
        naming = (each for each in reversed(wishes.standing) if source.span_in(each) and destination.span_in(each))
        if (phrase := next(naming, None)) is None or source.text == destination.text:
            continue
        start, end = _side(source, phrase), _side(destination, phrase)
        if start != end and (start == "to" or end == "from"):
            return source, phrase.text
    return None


def _side(argument: Argument, phrase: Phrase) -> str:
    before = phrase.text[: (argument.span_in(phrase) or (0, 0))[0]]
    found = list(_PREPOSITION.finditer(" ".join(before.split()[-_MOST_BETWEEN - 2 :]) + " "))
    return "" if not found else "to" if found[-1]["to"] else "from"
