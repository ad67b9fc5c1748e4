"""The current beliefs of one scope, indexed.

Recent beliefs are in a plain index, which is all that most shelves ever need. Once they are many they move to an
archive, and a belief is then read into a fact only while it is in use.
"""

import copy
import heapq
import itertools
from collections import Counter
from collections.abc import Iterator

from factkeep.beliefs.belief import Belief
from factkeep.beliefs.source import HEARSAY, USER
from factkeep.evidence.archive import Archive, Edition
from factkeep.evidence.caches import SharedLRUCache
from factkeep.evidence.fact import Fact, FactIndex, rarity
from factkeep.evidence.vectors import Vectors

MOST_RECENT = 1000
_FACTS_IN_USE = 4096
# Shared, so that no two shelves ever have one version, not even an erased user's old and new.
_versions = itertools.count(1)


class Shelf:
    def __init__(self) -> None:
        # By number, the latest changed last.
        self.beliefs: dict[int, Belief] = {}
        # Those of them that are not internal.
        self.public: dict[int, Belief] = {}
        # A slot has two where an operator ruled that both are true.
        self.slots: dict[str, tuple[Belief, ...]] = {}
        # What is on file as someone's word only.
        self.attributed: dict[int, Fact] = {}
        self.reliabilities: Counter[float] = Counter()
        # None until the shelf is part of more than a request can carry.
        self.vectors: Vectors | None = None
        self.version = 0
        # Threads that are reading it, while which it must not change.
        self.readers = 0
        self._unfiled: dict[int, Belief] = {}
        self._recent: dict[int, Fact] = {}
        self._index = FactIndex()
        self._archive: Archive | None = None
        # Numbers whose entry in the archive no longer counts.
        self._stale: set[int] = set()
        self._in_use: SharedLRUCache[int, Fact] | None = None

    def copy(self) -> "Shelf":
        """One to change while this one is still being read. The two share their vectors."""
        twin = copy.copy(self)
        twin.beliefs, twin.public, twin.slots = self.beliefs.copy(), self.public.copy(), self.slots.copy()
        twin.attributed, twin.reliabilities = self.attributed.copy(), self.reliabilities.copy()
        twin._unfiled, twin._recent, twin._stale = {}, self._recent.copy(), self._stale.copy()
        twin._index, twin._in_use, twin.readers = self._index.copy(), None, 0
        return twin

    def put(self, belief: Belief) -> None:
        """A search finds it once it is filed."""
        number, standing, old = belief.number, belief.standing, self.beliefs.get(belief.number)
        reads_alike = bool(old and belief.is_current and (old.claim, old.internal) == (belief.claim, belief.internal))
        stays_archived = reads_alike and number not in self._recent and number not in self._unfiled
        self._unlist(number)
        if old and not stays_archived:
            self._unindex(number)
        if self.vectors is not None and not reads_alike:
            self.vectors.drop(number)
            if belief.is_current and not belief.internal:
                self.vectors.missing[number] = belief
        if standing.status in ("attributed", "declined", "superseded") and standing.source in (USER, HEARSAY):
            self.attributed[number] = Fact.of(belief)
        if belief.is_current:
            self.beliefs[number] = belief
            self.slots[belief.slot] = (*self.slots.get(belief.slot, ()), belief)
            self.reliabilities[standing.reliability] += 1
            if not belief.internal:
                self.public[number] = belief
            if not stays_archived:
                self._unfiled[number] = belief

    def _unlist(self, number: int) -> None:
        self.version = next(_versions)
        self.attributed.pop(number, None)
        if old := self.beliefs.pop(number, None):
            self.public.pop(number, None)
            self.reliabilities[old.standing.reliability] -= 1
            if others := tuple(each for each in self.slots.pop(old.slot) if each is not old):
                self.slots[old.slot] = others
            if self._in_use:
                self._in_use.pop(number, None)

    def _unindex(self, number: int) -> None:
        if fact := self._recent.pop(number, None):
            self._index.remove(fact)
        elif not self._unfiled.pop(number, None):
            self._stale.add(number)

    @property
    def is_crowded(self) -> bool:
        """It is time for a new edition of the archive."""
        return len(self._unfiled) + len(self._recent) + len(self._stale) > MOST_RECENT

    def file(self) -> Iterator[None]:
        """Index what was put, a belief a step."""
        for number, belief in self._unfiled.items():
            self._recent[number] = fact = Fact.of(belief)
            self._index.add(fact)
            yield
        self._unfiled = {}

    def next_edition(self) -> Edition:
        return Edition(self._archive)

    def file_in(self, edition: Edition) -> Iterator[None]:
        """Write down all that the archive lacks, a belief a step."""
        for number in self._stale:
            edition.remove(number)
            yield
        for number in (*self._recent, *self._unfiled):
            belief = self.beliefs[number]
            edition.add(belief, (self._recent.get(number) or Fact.of(belief)).keys)
            yield

    def rely_on(self, archive: Archive) -> None:
        self._archive, self._stale = archive, set()
        self._unfiled, self._recent, self._index = {}, {}, FactIndex()

    def fact(self, number: int) -> Fact:
        if fact := self._recent.get(number):
            return fact
        if self._in_use is None:
            self._in_use = SharedLRUCache(_FACTS_IN_USE)
        in_use: Fact | None = self._in_use.get(number)
        if in_use is None:
            in_use = self._in_use[number] = Fact.of(self.beliefs[number])
        return in_use

    def terms_among(self, words: frozenset[str]) -> Iterator[str]:
        if self._archive is None:
            return filter(self._index.terms.__contains__, words)
        return filter(self._count, words)

    def _count(self, key: str) -> int:
        return self._index.count(key) + (self._archive.count(key) if self._archive else 0)

    def search(self, weights: dict[str, float], limit: int, public: bool) -> list[tuple[float, Fact]]:
        """The facts that share the most, and the rarest, terms with the query. `public` leaves out internal ones."""
        size = len(self.beliefs)
        worth = {key: weight * rarity(count, size) for key, weight in weights.items() if (count := self._count(key))}
        if public:
            hits = self._index.best(worth, limit + len(self.beliefs) - len(self.public))
            hits = [(score, fact) for score, fact in hits if not fact.is_internal][:limit]
        else:
            hits = self._index.best(worth, limit)
        if self._archive is None:
            return hits
        archived = self._archive.best(worth, limit + len(self._stale), public)
        listed = self.public if public else self.beliefs
        live = [(score, number) for score, number in archived if number in listed and number not in self._stale]
        hits += [(score, self.fact(number)) for score, number in live[:limit]]
        return heapq.nlargest(limit, hits, key=lambda hit: hit[0])
