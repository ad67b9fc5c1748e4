"""Finds the injected block where a model copies it into its reply."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from propcache.api import cached_property

from factkeep.text.segment import Span
from factkeep.wire.transcript import BLOCK_CLOSE, BLOCK_OPEN


class EchoFinder:
    def __init__(self, blocks: Sequence[str]) -> None:
        self._blocks = blocks
        # While a copy goes on: its latest words.
        self._latest = ""

    @cached_property
    def _flattened(self) -> tuple[str, list[int]]:
        """The blocks on one line, and where each of their own lines starts in it."""
        lines = [" ".join(line.split()) for block in self._blocks for line in block.split("\n")]
        return " ".join(lines), list(accumulate((len(line) + 1 for line in lines), initial=0))

    def find(self, text: str, span: Span) -> tuple[int, int] | None:
        """The part of a span that is a copy. A reply that only mentions the tag loses nothing but a bare tag."""
        start = span.start if self._latest else text.find(BLOCK_OPEN, span.start, span.end)
        if start < 0 or not self._blocks:
            return None
        closing = text.find(BLOCK_CLOSE, start, span.end)
        end = span.end if closing < 0 else closing + len(BLOCK_CLOSE)
        copied = " ".join(text[start:end].replace("\\n", " ").replace('\\"', '"').split())
        # A copy goes on where it stopped, or skips to another line. A fact stated in the reply's own course is no copy.
        flat, line_starts = self._flattened
        is_copy = f"{self._latest} {copied}" in flat or any(flat.startswith(copied, at) for at in line_starts)
        self._latest = copied if is_copy and closing < 0 else ""
        return (start, end) if is_copy else None


def without_copy(text: str, span: Span, copy: tuple[int, int]) -> tuple[str, Span]:
    """What the caller gets of a span. The copy turns to spaces, so that offsets hold."""
    start, end = copy
    text = text[:start] + " " * (end - start) + text[end:]
    left = text[span.start : span.end].lstrip()
    first = span.end - len(left)
    return text, replace(span, start=first, end=first + len(left.rstrip()))


def before_block(text: str) -> int:
    """How much of a growing reply is surely not the start of a copied block."""
    start = text.find(BLOCK_OPEN)
    if start < 0:
        start = text.rfind("<", -len(BLOCK_OPEN))
    return start if start >= 0 and BLOCK_OPEN.startswith(text[start : start + len(BLOCK_OPEN)]) else len(text)
