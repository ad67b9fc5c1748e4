"""Whether a message may take back or change what was asked for. When in doubt, it may."""

import re

_IDIOM = re.compile(r"\bno (?:worries|problem|rush)\b|\bdon['’]?t worry\b", re.I)
_TAKES_BACK = re.compile(
    r"\b(?:no|nope|not|\w+n['’]t|dont|never|stop|wait|hold (?:off|on)|forget|cancel\w*|abort|undo|scrap|skip|drop"
    r"|leave it|call it off|instead|rather|actually|chang\w+|make (?:it|that)|wrong|mistake|second thoughts?)\b",
    re.I,
)
_FIGURE = re.compile(r"\d+")
_MOST_READ = 4000


def has_second_thoughts(said: str, asked_for: str) -> bool:
    said = _IDIOM.sub("", said[-_MOST_READ:])
    new_figures = set(_FIGURE.findall(said.replace(",", ""))) - set(_FIGURE.findall(asked_for))
    return bool(new_figures or _TAKES_BACK.search(said))
