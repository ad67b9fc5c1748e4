"""How much of a table or a folder the user asked for: all of it, or what meets their conditions."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from factkeep.gate.argument import LITERAL, Argument
from factkeep.gate.taking_back import Wishes
from factkeep.text.mentions import around, close_around
from factkeep.text.ngrams import CONDITION, EXTENT
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value

# The classifiers' bars.
_PLAINLY, _NARROWS = 0.85, 0.5
_MOST_READ, _MOST_WORDS = 20, 80
# Right before the span: "in the last 90 days" may tell which rows go, or which stay.
_OLDER, _NEWER = r"(?:older than|more than|over)(?= \d)", r"(?:newer than|less than)(?= \d)"


def is_asked_whole(
    target: Argument, extents: Sequence[Literal["itself", "contents"]], wishes: Wishes, written: str = ""
) -> bool:
    """Whether the last words to name it ask for all of it, and nothing since has narrowed or changed that."""
    message = wishes.last_naming(target)
    span = target.span_in(message) if message else None
    if not (message and span):
        return False
    odds = EXTENT(*around(message.text, *span))
    return sum(odds[each] for each in extents) >= _PLAINLY and not omits([target], written or target.text, wishes)


def omits(targets: Sequence[Argument], written: str, wishes: Wishes) -> bool:
    """Whether the request about these has a condition that is not among the written words."""
    text = Phrase(written)
    conditions = (each for phrase in wishes.since_naming(targets)[-_MOST_READ:] for each in _conditions(phrase, wishes))
    return not wishes.firm or any(not (_is_in(each, text) or wishes.objection(each)) for each in conditions)


def limits(direction: str, wishes: Wishes) -> Iterator[tuple[Value, Phrase, str]]:
    """Each value that the user gave as a limit in this direction, with the word that leads up to the limit."""
    # "No more than" goes the other way.
    undenied = re.compile(rf"(?<!\bno )(?<!not )(?<!n['’]t )(?:{direction})", re.I)
    for phrase in wishes.standing:
        for cue in undenied.finditer(phrase.text):
            lead = "".join(phrase.text[: cue.start()][-40:].split()[-1:])
            yield from [(each, phrase, lead) for each in phrase.values if 0 <= each.start - cue.end() < 30][:1]


def age_given(span: str, is_older: bool, wishes: Wishes) -> Iterator[Value]:
    """The user's words for this span of time, where they asked for what is older than that, or newer."""
    age = Argument("age", span)
    if age.value and age.value.unit == "duration":
        given = (value for value, *_ in limits(_OLDER if is_older else _NEWER, wishes) if value.unit == "duration")
        yield from (value for value in given if age.is_in(Phrase(value.text)))


def _conditions(phrase: Phrase, wishes: Wishes) -> Iterator[Argument]:
    """Each value, and each word that tells listed rows apart or is likely to narrow the request."""
    yield from (Argument(LITERAL, each.text) for each in phrase.values if each.unit or not each.in_words)
    for word in (each for each in phrase.tokens[:_MOST_WORDS] if each.term):
        odds = CONDITION(*close_around(phrase.text, word.start, word.start + len(word.text)))
        if word.term in wishes.listings.telling or odds["narrows"] >= _NARROWS:
            yield Argument(LITERAL, word.text)


def _is_in(condition: Argument, text: Phrase) -> bool:
    return condition.is_in(text) or frozenset() < condition.words <= text.words
