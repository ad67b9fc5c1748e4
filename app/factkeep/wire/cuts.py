"""Finds the cuts that fall in one frame, without reading all the cuts of a long reply."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

Cut = tuple[int, int]


class CutIndex:
    """Follows a list of cuts that may still grow, and keeps them sorted and merged."""

    def __init__(self, source: Sequence[Cut]) -> None:
        self.source = source
        self._taken = 0
        self._merged: list[Cut] = []

    def within(self, span: Cut) -> tuple[Cut, ...]:
        for start, end in self.source[self._taken :]:
            if start < end:
                place = self._overlapping(start, end)
                joined = [(start, end), *self._merged[place]]
                self._merged[place] = [(min(cut[0] for cut in joined), max(cut[1] for cut in joined))]
        self._taken = len(self.source)
        return tuple(self._merged[self._overlapping(*span)])

    def _overlapping(self, start: int, end: int) -> slice:
        first = bisect_right(self._merged, start, key=lambda cut: cut[1])
        return slice(first, bisect_left(self._merged, end, first, key=lambda cut: cut[0]))
