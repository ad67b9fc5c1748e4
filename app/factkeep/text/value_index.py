"""Finds, among many values, the few that one may agree with."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Generic, TypeVar

from propcache.api import cached_property

from factkeep.pace import keep_time
from factkeep.text.value import TIME_SLACK, Value, spans_agreeing

_T = TypeVar("_T")
# A value that many rows share is asked for again with each of them.
_COMMON, _MOST_REMEMBERED = 16, 128


class ValueIndex(Generic[_T]):
    """Values, each with where it stands."""

    def __init__(self, entries: Iterable[tuple[Value, _T]]) -> None:
        self.entries = list(entries)
        self._places: defaultdict[Hashable, list[int]] = defaultdict(list)
        # Plain amounts, by all that decides how they convert.
        amounts: defaultdict[Hashable, list[tuple[float, int]]] = defaultdict(list)
        for at, (value, _) in enumerate(self.entries):
            if value.kind == "amount" and len(value.figures) == 1 and not value.hedge:
                alike = amounts[value.unit, value.factor, value.offset, value.per]
                alike.append((value.figures[0], at))
                if value.other_reading is not None:
                    alike.append((value.other_reading, at))
            else:
                for key in _filed_under(value):
                    self._places[key].append(at)
        self._amounts = [sorted(alike) for alike in amounts.values()]
        self._common: dict[tuple[Value, bool], Sequence[tuple[Value, _T]]] = {}

    def near(self, claim: Value, spelt: bool = False) -> Sequence[tuple[Value, _T]]:
        """In their own order, all that the claim agrees with and a few more. `spelt` adds codes that hold its text."""
        keep_time()
        if self._common and (known := self._common.get((_unplaced(claim), spelt))):
            return known
        found = {at for key in _sought_under(claim) for at in self._places.get(key, ())}
        for alike in self._amounts if claim.figures and claim.kind != "time" else ():
            for low, high in spans_agreeing(claim, self.entries[alike[0][1]][0]):
                start, end = bisect_left(alike, (low, 0)), bisect_right(alike, (high, len(self.entries)))
                found.update(at for _, at in alike[start:end])
        if spelt:
            found.update(self._spelling(claim.code or claim.text))
        entries = [self.entries[at] for at in sorted(found)]
        if len(entries) > _COMMON and len(self._common) < _MOST_REMEMBERED:
            self._common[_unplaced(claim), spelt] = entries
        return entries

    @cached_property
    def _codes(self) -> tuple[str, list[int]]:
        """All on one line, and where each ends in it."""
        codes = [f"{value.text}\0{value.code}\0" for value, _ in map(self.entries.__getitem__, self._places["code"])]
        return "".join(codes), list(accumulate(map(len, codes)))

    def _spelling(self, text: str) -> Iterator[int]:
        (line, ends), at = self._codes, 0
        while (at := line.find(text, at)) >= 0:
            number = bisect_right(ends, at)
            yield self._places["code"][number]
            at = ends[number]


def _unplaced(value: Value) -> Value:
    return replace(value, start=0, end=0)


def _filed_under(value: Value) -> Iterator[Hashable]:
    yield value.kind
    yield from (("figure", figure) for figure in value.figures)
    if value.code:
        yield "code", value.code
    for _, month, day in value.dates:
        yield "day", (month, day) if month and day else None


def _sought_under(claim: Value) -> Iterator[Hashable]:
    if claim.kind == "time":
        slack = TIME_SLACK if claim.hedge == "about" else 0
        yield from (("figure", figure + off) for figure in claim.figures for off in range(-slack, slack + 1))
    else:
        yield from (("figure", figure) for figure in claim.figures[:1])
    if claim.kind == "amount":
        # Ranges and hedged amounts may agree with any.
        yield "amount"
    if claim.code:
        yield "code", claim.code
    for _, month, day in claim.dates:
        yield from (("day", (month, day)), ("day", None)) if month and day else ("date",)
