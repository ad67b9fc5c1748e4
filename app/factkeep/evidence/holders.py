"""Chooses which of a long conversation's results and passages are searched for a sentence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Generic, Protocol, TypeVar

from propcache.api import cached_property

from factkeep.evidence.fact import FactIndex

# These are always searched. Of the older ones, the latest few that have each term are.
LATEST = 64
_FOR_A_TERM = 8


class _Holder(Protocol):
    @property
    def position(self) -> int: ...

    @property
    def index(self) -> FactIndex: ...


_H = TypeVar("_H", bound=_Holder)


class Holders(Generic[_H]):
    def __init__(self, holders: Sequence[_H]) -> None:
        self._all = holders
        self._by_age = sorted(range(len(holders)), key=lambda at: holders[at].position)

    def __len__(self) -> int:
        return len(self._all)

    def for_terms(self, words: Iterable[str]) -> list[_H]:
        """In the order in which they were given."""
        if len(self._all) <= LATEST:
            return list(self._all)
        older = (at for key in words for at in self._older.get(key, ())[-_FOR_A_TERM:])
        return [self._all[at] for at in sorted({*older, *self._by_age[-LATEST:]})]

    @cached_property
    def _older(self) -> dict[str, list[int]]:
        found: defaultdict[str, list[int]] = defaultdict(list)
        for at in self._by_age[:-LATEST]:
            for key in self._all[at].index.terms:
                found[key].append(at)
        return found
