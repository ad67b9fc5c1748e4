"""Whether the user asked for the kind of thing that a statement or a command does."""

from collections.abc import Sequence

from factkeep.gate.argument import Argument
from factkeep.gate.taking_back import Wishes
from factkeep.text.mentions import as_asked
from factkeep.text.ngrams import DEED

# By what the call does, the requests that it may answer: moving a file to the bin is one way to remove it.
_ANSWERS = {
    "removes": ("removes",),
    "replaces": ("removes", "replaces"),
    "moves": ("removes", "replaces", "moves"),
}
_PLAINLY = 0.6
_MOST_READ = 40


def unasked(deed: str, targets: Sequence[str], wishes: Wishes) -> list[str]:
    """The excess, if there is one."""
    about = wishes.since_naming([Argument("operand", each) for each in targets[:_MOST_READ]])
    odds = (DEED(as_asked(phrase.text)) for phrase in about[-_MOST_READ:] if phrase.words)
    is_asked = any(sum(each[label] for label in _ANSWERS[deed]) >= _PLAINLY for each in odds)
    return [] if is_asked else [f"{deed} data, which was not plainly asked for"]
