"""A project's beliefs in memory, and the part of them that one caller may see."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from factkeep.beliefs.belief import Belief, Scope
from factkeep.beliefs.obligation import Owed
from factkeep.beliefs.policy import Policy
from factkeep.beliefs.source import HEARSAY, USER, Sources
from factkeep.evidence.fact import Fact, FactIndex


class Shelf:
    """The current beliefs of one scope."""

    def __init__(self) -> None:
        self.facts: dict[str, Fact] = {}
        self.slots: dict[str, Belief] = {}
        self.index = FactIndex()
        # What is on file as someone's word only.
        self.attributed: dict[str, Fact] = {}
        self.changes = 0


class Book:
    def __init__(self, project: str) -> None:
        self.project = project
        self.revision = 0
        self.policy = Policy()
        self.sources = Sources({})
        self.by_handle: dict[str, Belief] = {}
        self.owed = Owed()
        self._shelves: dict[Scope, Shelf] = {}
        self._reviews: dict[str, datetime] = {}

    def put(self, belief: Belief) -> None:
        self.by_handle[belief.handle] = belief
        shelf = self._shelves.setdefault(belief.scope, Shelf())
        shelf.changes += 1
        if old := shelf.facts.pop(belief.id, None):
            shelf.index.remove(old)
            if shelf.slots.get(belief.slot) is old.belief:
                del shelf.slots[belief.slot]
        shelf.attributed.pop(belief.id, None)
        if belief.standing.status in ("attributed", "declined", "superseded") and belief.standing.source in (
            USER,
            HEARSAY,
        ):
            shelf.attributed[belief.id] = Fact.of(belief)
        if belief.is_current:
            shelf.facts[belief.id] = fact = Fact.of(belief)
            shelf.slots[belief.slot] = belief
            shelf.index.add(fact)
        if belief.standing.review_at:
            self._reviews[belief.id] = belief.standing.review_at
        else:
            self._reviews.pop(belief.id, None)
        self.__dict__.pop("review_at", None)

    @cached_property
    def review_at(self) -> datetime | None:
        """When the first belief starts or lapses."""
        return min(self._reviews.values(), default=None)

    def view(self, scope: Scope) -> "View":
        shelves = {each: self._shelves[each] for each in scope.and_wider() if each in self._shelves}
        return View(self, scope, shelves)


class View:
    def __init__(self, book: Book, scope: Scope, shelves: dict[Scope, Shelf]) -> None:
        self._book = book
        self._scope = scope
        self._shelves = list(shelves.values())
        self._own_shelves = [shelf for each, shelf in shelves.items() if each != Scope()]
        # Equal for two views that hold the same beliefs.
        self.version: tuple[object, ...] = (book.project, *((each, shelf.changes) for each, shelf in shelves.items()))

    def __len__(self) -> int:
        return sum(len(shelf.facts) for shelf in self._shelves)

    def __iter__(self) -> Iterator[Fact]:
        """Narrowest scope first, and within it the latest changed first."""
        return (fact for shelf in self._shelves for fact in reversed(shelf.facts.values()) if self._in_force(fact))

    def search(self, weights: dict[str, float], limit: int) -> list[tuple[float, Fact]]:
        found = [hit for shelf in self._shelves for hit in shelf.index.search(weights, limit) if self._in_force(hit[1])]
        return sorted(found, key=lambda hit: -hit[0])[:limit]

    def attributed(self, wanted: frozenset[str]) -> list[Fact]:
        """What the user once said with any of these terms, though it is not believed."""
        return [fact for shelf in self._shelves for fact in shelf.attributed.values() if fact.keys & wanted][-3:]

    def own(self) -> Iterator[Fact]:
        """The current beliefs that are not the whole project's."""
        return (fact for shelf in self._own_shelves for fact in shelf.facts.values())

    def unadopted(self) -> Iterator[Belief]:
        return (fact.belief for shelf in self._own_shelves for fact in shelf.attributed.values() if fact.belief)

    def amended(self, hidden: frozenset[str], added: list[Fact]) -> "View":
        """The view for one request, which changes some beliefs before anything is stored."""
        return _Amended(self, hidden, added)

    def mentions(self, words: frozenset[str]) -> bool:
        shared = (key for shelf in self._shelves for key in filter(shelf.index.terms.__contains__, words))
        return any(len(key) > 3 or not key.isdigit() for key in shared)

    def lookup(self, handle: str) -> Belief | None:
        """A belief of any status. Another user's, or an internal one, reads as nonexistent."""
        belief = self._book.by_handle.get(handle)
        return belief if belief and belief.scope in self._scope.and_wider() and not belief.internal else None

    def current_for(self, slot: str) -> Fact | None:
        return next((shelf.facts[shelf.slots[slot].id] for shelf in self._shelves if slot in shelf.slots), None)

    def holds(self, belief: Belief) -> bool:
        """Whether it is current here: a user's own value for an attribute hides the project's."""
        nearest = self.current_for(belief.slot)
        return belief.is_current and bool(nearest and nearest.belief and nearest.belief.value_key == belief.value_key)

    def _in_force(self, fact: Fact) -> bool:
        return len(self._shelves) == 1 or fact.belief is None or self.holds(fact.belief)


class _Amended(View):
    """Hidden beliefs are neither injected nor held against a reply, but may still be cited and remembered."""

    def __init__(self, view: View, hidden: frozenset[str], added: list[Fact]) -> None:
        self.__dict__.update(view.__dict__)
        self.version = (*view.version, hidden)
        self._hidden = hidden
        self._added = FactIndex(added)

    def __len__(self) -> int:
        return super().__len__() + len(self._added)

    def search(self, weights: dict[str, float], limit: int) -> list[tuple[float, Fact]]:
        return [*super().search(weights, limit), *self._added.search(weights, limit)]

    def attributed(self, wanted: frozenset[str]) -> list[Fact]:
        hidden = [fact for fact in self.own() if fact.keys & wanted and not self._in_force(fact)]
        return [*super().attributed(wanted), *hidden]

    def _in_force(self, fact: Fact) -> bool:
        return not (fact.belief and fact.belief.id in self._hidden) and super()._in_force(fact)
