"""What results and passages have in common, and which of a long conversation's are searched for a sentence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from propcache.api import cached_property

from factkeep.evidence.echoes import mark_of
from factkeep.evidence.fact import Fact, FactIndex
from factkeep.evidence.passage_facts import entries_of

# These are always searched. Of the older ones, the latest few that have each term are.
LATEST = 64
_FOR_A_TERM = 8


class Holder:
    """A text of the request, read into facts."""

    position: int

    @cached_property
    def facts(self) -> list[Fact]:
        raise NotImplementedError

    @cached_property
    def entries(self) -> list[Fact]:
        return entries_of(self.facts)

    @cached_property
    def marks(self) -> list[str]:
        return [mark_of(fact.text) for fact in self.facts]

    @cached_property
    def index(self) -> FactIndex:
        return FactIndex(self.facts)

    @cached_property
    def entry_index(self) -> FactIndex:
        return FactIndex(self.entries)


class Holders:
    def __init__(self, holders: Sequence[Holder]) -> None:
        self._all = holders
        self._by_age = sorted(range(len(holders)), key=lambda at: holders[at].position)

    def __len__(self) -> int:
        return len(self._all)

    def for_terms(self, words: Iterable[str]) -> list[Holder]:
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
