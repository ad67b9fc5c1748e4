"""Finds the injected block where a model copies it into its reply."""

from collections.abc import Sequence

from factkeep.language.segment import Span
from factkeep.wire.transcript import BLOCK_CLOSE, BLOCK_OPEN


class EchoFinder:
    def __init__(self, blocks: Sequence[str]) -> None:
        self._blocks = blocks
        self._inside = False

    def find(self, text: str, span: Span) -> tuple[int, int] | None:
        """The part of a span that is a copy. A reply that only mentions the tag loses nothing but a bare tag."""
        start = span.start if self._inside else text.find(BLOCK_OPEN, span.start, span.end)
        if start < 0 or not self._blocks:
            return None
        closing = text.find(BLOCK_CLOSE, start, span.end)
        end = span.end if closing < 0 else closing + len(BLOCK_CLOSE)
        copied = " ".join(text[start:end].replace("\\n", " ").split())
        is_copy = any(copied in " ".join(block.split()) for block in self._blocks)
        self._inside = is_copy and closing < 0
        return (start, end) if is_copy else None


def before_block(text: str) -> int:
    """How much of a growing reply is surely not the start of a copied block."""
    start = text.find(BLOCK_OPEN)
    if start < 0:
        start = text.rfind("<", -len(BLOCK_OPEN))
    return start if start >= 0 and BLOCK_OPEN.startswith(text[start : start + len(BLOCK_OPEN)]) else len(text)
