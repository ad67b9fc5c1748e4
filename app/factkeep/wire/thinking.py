"""Finds where the answer starts in content that holds the model's reasoning too."""

import re

_OPEN = re.compile(r"\s*<(think|thinking|thought)>")
_CLOSE = re.compile(r"(?<!`)</(?:think|thinking|thought)>")
_LONGEST_TAG = len("</thinking>")


class Thinking:
    """Call `answer_start` with the whole content so far. Only `</think>` shows where the prompt opened the tag."""

    def __init__(self) -> None:
        self._closed_at: int | None = None
        self._searched = 0

    def answer_start(self, text: str) -> int | None:
        """None while the reasoning goes on. It may move from 0 to a later place, once."""
        if self._closed_at is None:
            if closing := _CLOSE.search(text, self._searched):
                self._closed_at = closing.end()
            self._searched = max(0, len(text) - _LONGEST_TAG)
        if self._closed_at is not None:
            return self._closed_at
        return None if _OPEN.match(text) else 0


def answer_of(text: str) -> str:
    start = Thinking().answer_start(text)
    return "" if start is None else text[start:]
