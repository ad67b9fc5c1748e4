"""Finds where the answer starts in content that holds the model's reasoning too."""

import re

_OPEN = re.compile(r"\s{0,200}<(?:think|thinking|thought)>")
_TAG = "</(?:think|thinking|thought)>"
# A tag between backticks is talked about, not used.
_CLOSE = re.compile(rf"(?<!`){_TAG}|{_TAG}(?=[^`])")
# So is one in the middle of a sentence, where none was opened. Taking it for real would leave all before it unchecked.
_CLOSE_UNOPENED = re.compile(rf"(?<![a-z,] )(?:{_CLOSE.pattern})")
_LONGEST_TAG = len("</thinking>")


class Thinking:
    """Call `answer_start` with the whole content so far. Only `</think>` shows where the prompt opened the tag."""

    def __init__(self) -> None:
        self._closed_at: int | None = None
        self._searched = 0

    def answer_start(self, text: str) -> int | None:
        """None while the reasoning goes on. It may move from 0 to a later place, once."""
        if self._closed_at is not None:
            return self._closed_at
        opened = _OPEN.match(text)
        tag = text.find("</th", self._searched)
        self._searched = max(0, len(text) - _LONGEST_TAG)
        if tag >= 0 and (closing := (_CLOSE if opened else _CLOSE_UNOPENED).search(text, tag)):
            self._closed_at = closing.end()
            return self._closed_at
        return None if opened else 0


def answer_of(text: str) -> str:
    start = Thinking().answer_start(text)
    return "" if start is None else text[start:]
