"""How a user words a request, and what the words around one thing in it say of that thing."""

import re

from factkeep.text.ngrams import as_typed

_NEAR, _FAR = 3, 25
_NAMES_SOMETHING = re.compile(r"[\d/_@]|\w\.\w")
_NUMBER = re.compile(r"\d[\d,]*")


def as_asked(sentence: str) -> str:
    """With each path, id and number written alike, so that only the request decides."""
    return as_typed(" ".join("0" if _NAMES_SOMETHING.search(word) else word for word in sentence[:1000].split()))[0]


def around(sentence: str, start: int, end: int) -> tuple[str, ...]:
    """The words before it, nearest first, and those after: the near ones, then all. The thing itself is not shown."""
    before, after = (as_asked(part).split() for part in (sentence[:start][-400:], sentence[end:][:400]))
    before.reverse()
    return " ".join(before[:_NEAR]), " ".join(after[:_NEAR]), " ".join(before[:_FAR]), " ".join(after[:_FAR])


def close_around(sentence: str, start: int, end: int) -> tuple[str, ...]:
    """The thing too, with each number in it written alike, and only the near words."""
    return _NUMBER.sub("0", sentence[start:end]), *around(sentence, start, end)[:2]
