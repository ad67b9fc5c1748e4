"""Whether a figure is worded as one that the writer worked out, or as one that they read somewhere."""

import re

from factkeep.text.ngrams import WORKED

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NEAR = 4


def setting_of(figure: str, sentence: str) -> tuple[str, str, str, str]:
    """The words before a figure, nearest first; those after; its form; and the sentence. No number is shown."""
    found = re.search(rf"(?<![\w.,]){re.escape(figure)}(?![.,]?\d)", sentence)
    parts = (sentence[: found.start()], figure, sentence[found.end() :]) if found else ("", figure, "")
    before, form, after = (_NUMBER.sub("0", part) for part in parts)
    whole = " ".join((*before.split()[-20:], "¤", *after.split()[:20]))
    return " ".join(before.split()[: -_NEAR - 1 : -1]), " ".join(after.split()[:_NEAR]), form, whole


def chance_of_working(figure: str, sentence: str) -> float:
    return WORKED(*setting_of(figure, sentence))["worked"]
