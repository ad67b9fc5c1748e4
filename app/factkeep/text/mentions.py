"""How a user words a request, and how they speak of one thing in it: as meant, ruled out, or to be spared."""

import re

from factkeep.text.ngrams import MENTION, as_typed

_NEAR, _FAR = 3, 25
_NAMES_SOMETHING = re.compile(r"[\d/_@]|\w\.\w")


def as_asked(sentence: str) -> str:
    """With each path, id and number written alike, so that only the request decides."""
    return as_typed(" ".join("0" if _NAMES_SOMETHING.search(word) else word for word in sentence[:1000].split()))[0]


def setting_of(sentence: str, start: int, end: int) -> tuple[str, str, str, str]:
    """The words before it, nearest first, and those after: the near ones, then all. The thing itself is not shown."""
    before, after = (as_asked(part).split() for part in (sentence[:start][-400:], sentence[end:][:400]))
    before.reverse()
    return " ".join(before[:_NEAR]), " ".join(after[:_NEAR]), " ".join(before[:_FAR]), " ".join(after[:_FAR])


def chance_against(sentence: str, start: int, end: int) -> float:
    return 1 - MENTION(*setting_of(sentence, start, end))["meant"]
