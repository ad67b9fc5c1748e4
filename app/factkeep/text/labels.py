"""Finds the sentence behind a label. Whether the label changes its meaning is for the checker to say."""

import re

from factkeep.text.phrase import Phrase

_LABEL = re.compile(
    r"(?:[\[(【][^\])】]{1,40}[\])】]|[A-Za-z][.)](?= ))[:：]?\s*+"
    r"|[^:：]{1,100}?(?:\s?[:：]++(?:\s++|(?![\d/\\]))|\s(?:[-=]{1,2}>?|[|»→⇒➜►▶·•])\s++|\s(?=The ))"
)
_MOST = 6


def behind_labels(text: str) -> str:
    """A sentence that names its own subject, or a bare value. Empty where there is neither."""
    found = ""
    for _ in range(_MOST):
        label = _LABEL.match(text)
        # "2019:" says when it held.
        if not label or any(value.kind == "date" for value in Phrase(label[0]).values):
            break
        text = text[label.end() :]
        if stands_alone(text) or (Phrase(text).values and not Phrase(text).terms):
            found = text
    return found


def stands_alone(text: str) -> bool:
    """Whether it is a sentence that names its own subject."""
    phrase = Phrase(text)
    if phrase.verb_at is None or ": " in text[: phrase.tokens[phrase.verb_at].start]:
        return False
    return bool(phrase.names & phrase.subject)
