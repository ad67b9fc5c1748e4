"""Whether a call has its source and its destination the other way round from the user's words."""

import re
from collections.abc import Sequence
from itertools import product

from factkeep.gate.argument import Argument
from factkeep.gate.taking_back import Wishes
from factkeep.text.phrase import Phrase

_SOURCE = re.compile(r"\b(?:from|source|src|origin|sender|payer)\b")
_DESTINATION = re.compile(r"\b(?:to|destination|dest|dst|target|recipient|payee)\b")
# What leads up to a value, as in "to account 5512" or "from my savings account 5512".
_PREPOSITION = re.compile(
    r"\b(?:(?P<to>(?:in|on)?to|over|as)|from|out of|(?P<by>with)) (?:(?:the|my|our) (?:\w+ )?)?(?:\w+ )?\W?$", re.I
)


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
    found = _PREPOSITION.search(before[-80:])
    # A file is replaced with its source, but shared with its recipient.
    if not found or (found["by"] and not argument.attribute.endswith("operand")):
        return ""
    return "to" if found["to"] else "from"
