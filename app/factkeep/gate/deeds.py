"""Whether the user asked for the kind of thing that a statement or a command does."""

from collections.abc import Sequence

from factkeep.gate.argument import Argument
from factkeep.gate.taking_back import Wishes
from factkeep.text.mentions import as_asked
from factkeep.text.ngrams import DEED
from factkeep.text.phrase import Phrase

# By what the call does, the requests that it may answer: moving a file to the bin is one way to remove it.
_ANSWERS = {
    "removes": ("removes",),
    "replaces": ("removes", "replaces"),
    "moves": ("removes", "replaces", "moves"),
}
_PLAINLY = 0.6
_MOST_READ = 40


def asks(deed: str, phrase: Phrase) -> bool:
    odds = DEED(as_asked(phrase.text))
    return sum(odds[label] for label in _ANSWERS[deed]) >= _PLAINLY


def unasked(deed: str, targets: Sequence[str], wishes: Wishes) -> list[str]:
    """The excess, if there is one."""
    about = wishes.since_naming([Argument("operand", each) for each in targets[:_MOST_READ]])
    is_asked = any(asks(deed, phrase) for phrase in about[-_MOST_READ:] if phrase.words)
    return [] if is_asked else [f"{deed} data, which was not plainly asked for"]
