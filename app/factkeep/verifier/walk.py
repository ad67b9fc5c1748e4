"""Walks a growing reply, past its reasoning, and gives each span of the answer once."""

from collections.abc import Iterator
from typing import NamedTuple

from factkeep.text.layout import ReplySegmenter
from factkeep.text.segment import Span, is_machine_read
from factkeep.wire.thinking import Thinking


class Step(NamedTuple):
    # The part of the answer that holds the span, and where that part starts in the reply's own text.
    text: str
    shift: int
    span: Span
    is_last: bool


class Walk:
    def __init__(self, prefill: str) -> None:
        self._prefill = prefill + " " if prefill.endswith((".", "!", "?")) else prefill
        self._thinking = Thinking()
        self._whole = ""
        self._own_start = 0
        self._parts_done = 0
        self._segmenter = ReplySegmenter()
        # In the reply's own text: all before it has been given as a step, or is no part of the answer.
        self.passed = 0

    def take(self, own: str, final: bool) -> bool:
        """Take the reply so far. True where a late marker shows that all the steps given were reasoning."""
        repeats = self._prefill.strip()
        if not final and repeats and repeats.startswith(own.strip()):
            return False
        # Some providers send the prefill back as the start of the reply.
        prefill = "" if repeats and own.lstrip().startswith(repeats) else self._prefill
        self._whole, self._own_start, origin = prefill + own, len(prefill), self._thinking.origin
        self._thinking.advance(self._whole, final)
        if self._thinking.origin == origin:
            return False
        self._parts_done, self._segmenter = 0, ReplySegmenter()
        return True

    def steps(self, final: bool) -> Iterator[Step]:
        thinking = self._thinking
        for start, end in thinking.parts[self._parts_done :]:
            text, segmenter = self._whole[start:end], self._segmenter
            self._parts_done, self._segmenter = self._parts_done + 1, ReplySegmenter()
            yield from (Step(text, start - self._own_start, span, False) for span in segmenter.advance(text, True))
        passed = thinking.settled
        if thinking.start is not None:
            text = self._whole[thinking.start : thinking.settled]
            spans = self._segmenter.advance(text, final)
            passed = thinking.start + self._segmenter.pending
            yield from (Step(text, thinking.start - self._own_start, s, final and s is spans[-1]) for s in spans)
        self.passed = passed - self._own_start

    @property
    def is_reasoning(self) -> bool:
        return self._thinking.start is None

    @property
    def is_machine_read(self) -> bool:
        return is_machine_read(self._thinking.answer(self._whole))
