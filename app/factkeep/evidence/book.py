"""A project's beliefs in memory, and the part of them that one caller may see."""

from collections.abc import Callable, Container, Iterable, Iterator
from datetime import datetime
from functools import cached_property

from factkeep.beliefs.belief import Belief, Scope
from factkeep.beliefs.identity import Identity, is_same_value, joined_to, parted_key
from factkeep.beliefs.obligation import Owed
from factkeep.beliefs.policy import Policy
from factkeep.beliefs.source import USER, Sources
from factkeep.evidence.fact import Fact, FactIndex, is_telling
from factkeep.evidence.shelf import Shelf
from factkeep.evidence.vectors import Vector
from factkeep.text.phrase import Phrase

_MANY = 100
# So much that the other terms only break ties.
_SUBJECT_WORTH = 20


class Book:
    def __init__(self, project: str) -> None:
        self.project = project
        self.revision = 0
        self.erasures = 0
        self.policy = Policy()
        self.sources = Sources({})
        self.by_handle: dict[str, Belief] = {}
        self.owed = Owed()
        self.shelves: dict[Scope, Shelf] = {}
        # Scopes that may have beliefs to embed. Whoever embeds them takes them out.
        self.to_embed: set[Scope] = set()
        # A shelf has outgrown its plain index, so the next change should come as a draft.
        self.is_crowded = False
        self._reviews: dict[str, datetime] = {}
        # By slot, the one that it has been joined to. The keys of the beliefs that were moved tell.
        self._joins: dict[str, str] = {}

    def put(self, belief: Belief) -> None:
        shelf = self._enter(belief)
        for _ in shelf.file():
            pass
        self.is_crowded |= shelf.is_crowded

    def _enter(self, belief: Belief) -> Shelf:
        self.by_handle[belief.handle] = belief
        self.to_embed.add(belief.scope)
        self._review(belief.id, belief.standing.review_at)
        if origin := parted_key(belief.value_key)[0]:
            self._joins[origin] = belief.slot
        else:
            self._joins.pop(belief.slot, None)
        shelf = self._shelf(belief.scope)
        shelf.put(belief)
        return shelf

    def filed(self, identity: Identity) -> Identity:
        """Where the store would file such a claim."""
        return joined_to(identity, self._joins.get(identity.slot))

    def forget(self, users: Container[str]) -> None:
        """Drop these users' beliefs, with their terms and vectors. The open obligations must all be put again."""
        gone = {scope for scope in self.shelves if scope.user and scope.user in users}
        names = {scope.user for scope in gone}
        for belief in [belief for belief in self.by_handle.values() if belief.scope.user in names]:
            del self.by_handle[belief.handle]
            self._review(belief.id, None)
        for scope in gone:
            del self.shelves[scope]
        self.to_embed -= gone
        self.owed = Owed()
        self.erasures += 1

    def _shelf(self, scope: Scope) -> Shelf:
        shelf = self.shelves.get(scope)
        if shelf is None or shelf.readers:
            shelf = self.shelves[scope] = shelf.copy() if shelf else Shelf()
        return shelf

    def _review(self, belief_id: str, at: datetime | None) -> None:
        if self._reviews.get(belief_id) != at:
            self.__dict__.pop("review_at", None)
            if at:
                self._reviews[belief_id] = at
            else:
                del self._reviews[belief_id]

    @cached_property
    def review_at(self) -> datetime | None:
        """When the first belief starts or lapses."""
        return min(self._reviews.values(), default=None)

    def due(self, now: datetime) -> frozenset[str]:
        """The ids of the beliefs whose time to start or lapse has come."""
        return frozenset(name for name, at in self._reviews.items() if at <= now)

    def adopt(self, draft: "Draft") -> None:
        self.by_handle, self.shelves, self._reviews = draft.by_handle, draft.shelves, draft._reviews
        self.to_embed |= draft.to_embed
        self.is_crowded, self._joins = draft.is_crowded, draft._joins
        self.__dict__.pop("review_at", None)

    def view(self, scope: Scope) -> "View":
        shelves = {each: self.shelves[each] for each in scope.and_wider() if each in self.shelves}
        return View(self, scope, shelves)


class Draft(Book):
    """A book's next state. A large change is made here, little by little, while requests go on reading the book."""

    def __init__(self, book: Book) -> None:
        super().__init__(book.project)
        self.by_handle, self.shelves, self._reviews = book.by_handle.copy(), book.shelves.copy(), book._reviews.copy()
        self._joins = book._joins.copy()
        # The shelves that are its own. They must be filed before the book adopts them.
        self.touched: dict[Scope, Shelf] = {}
        for scope in [scope for scope, shelf in book.shelves.items() if shelf.is_crowded] if book.is_crowded else ():
            self._shelf(scope)

    def put(self, belief: Belief) -> None:
        self._enter(belief)

    def _shelf(self, scope: Scope) -> Shelf:
        shelf = self.shelves.get(scope)
        if shelf is None or scope not in self.touched:
            shelf = self.shelves[scope] = self.touched[scope] = shelf.copy() if shelf else Shelf()
        return shelf


class View:
    def __init__(self, book: Book, scope: Scope, shelves: dict[Scope, Shelf]) -> None:
        self.book = book
        self.shelves = shelves
        self._scope = scope
        self._shelves = list(shelves.values())
        self._own_shelves = [shelf for each, shelf in shelves.items() if each.user or each.conversation]
        # Equal for two views that hold the same beliefs.
        self.version: tuple[object, ...] = tuple([shelf.version for shelf in self._shelves])

    def __len__(self) -> int:
        return sum(len(shelf.beliefs) for shelf in self._shelves)

    def __iter__(self) -> Iterator[Fact]:
        """Narrowest scope first, and within it the latest changed first. Slow for a large project."""
        facts = (shelf.fact(number) for shelf in self._shelves for number in reversed(shelf.beliefs))
        return filter(self._in_force, facts)

    def public(self, only_own: bool = False) -> Iterator[Fact]:
        """In the same order, those that may go upstream."""
        shelves = self._own_shelves if only_own else self._shelves
        return filter(self._in_force, (shelf.fact(number) for shelf in shelves for number in reversed(shelf.public)))

    def public_among(self, numbers: Iterable[int]) -> Iterator[Fact]:
        facts = (shelf.fact(number) for number in numbers for shelf in self._shelves if number in shelf.public)
        return filter(self._in_force, facts)

    def vector_of(self, fact: Fact) -> Vector | None:
        shelf = self.shelves.get(fact.belief.scope) if fact.belief else None
        return shelf.vectors.of(fact.belief.number) if fact.belief and shelf and shelf.vectors else None

    def has_reliable(self, least: float) -> bool:
        """Whether a belief in force is at least this reliable."""
        return any(
            belief.standing.reliability >= least and self._in_force(shelf.fact(number))
            for shelf in self._shelves
            if max(+shelf.reliabilities, default=-1) >= least
            for number, belief in shelf.beliefs.items()
        )

    def search(self, weights: dict[str, float], limit: int, public: bool = False) -> list[tuple[float, Fact]]:
        hits = (hit for shelf in self._shelves for hit in shelf.search(weights, limit, public))
        return sorted((hit for hit in hits if self._in_force(hit[1])), key=lambda hit: -hit[0])[:limit]

    def near(self, said: Phrase, weights: dict[str, float], limit: int) -> list[Fact]:
        """The beliefs that bear on something said."""
        found = [fact for _, fact in self.search(weights, limit)]
        if len(found) < limit or len(self) < _MANY or not said.subject:
            return found
        # Among many, those that share a wrong value would crowd out the one that has the right value.
        by_subject = weights | {key: _SUBJECT_WORTH * weights[key] for key in said.subject if key in weights}
        return list(dict.fromkeys([*(fact for _, fact in self.search(by_subject, limit // 2)), *found]))

    def attributed(self, wanted: frozenset[str]) -> list[Fact]:
        """What the user once said with any of these terms, though it is not believed."""
        return [fact for shelf in self._shelves for fact in shelf.attributed.values() if fact.keys & wanted][-3:]

    def own(self) -> Iterator[Fact]:
        """The current beliefs that are not the whole project's, from a user or a tool. A file may bring far more."""
        learned = {USER, *(name for name, source in self.book.sources.by_name.items() if source.tools)}
        return self._own_where(lambda belief: belief.standing.source in learned)

    def said_after(self, belief: Belief) -> list[Fact]:
        """The user's quotations that are later than one of their beliefs."""
        since = belief.standing.date
        later = self._own_where(lambda each: each.standing.source == USER and each.standing.date > since)
        return [fact for fact in later if fact.quoted and self._in_force(fact)]

    def _own_where(self, wanted: Callable[[Belief], bool]) -> Iterator[Fact]:
        return (
            shelf.fact(each.number) for shelf in self._own_shelves for each in filter(wanted, shelf.beliefs.values())
        )

    def unadopted(self) -> Iterator[Belief]:
        return (fact.belief for shelf in self._own_shelves for fact in shelf.attributed.values() if fact.belief)

    def amended(self, hidden: frozenset[str], added: list[Fact]) -> "View":
        """The view for one request, which changes some beliefs before anything is stored."""
        return _Amended(self, hidden, added)

    def mentions(self, words: frozenset[str]) -> bool:
        shared = (key for shelf in self._shelves for key in shelf.terms_among(words))
        return any(map(is_telling, shared))

    def lookup(self, handle: str) -> Belief | None:
        """A belief of any status. Another user's, or an internal one, reads as nonexistent."""
        belief = self.book.by_handle.get(handle)
        return belief if belief and belief.scope in self._scope.and_wider() and not belief.internal else None

    def current_for(self, slot: str) -> Fact | None:
        return next((shelf.fact(shelf.slots[slot][-1].number) for shelf in self._shelves if slot in shelf.slots), None)

    def holds(self, belief: Belief) -> bool:
        """Whether it is current here: a user's own value for an attribute hides the project's."""
        return belief.is_current and self.has_value(belief.slot, belief.value_key)

    def has_value(self, slot: str, value_key: str) -> bool:
        """Whether that value is current here, in any wording."""
        nearest = next((shelf.slots[slot] for shelf in self._shelves if slot in shelf.slots), ())
        return any(is_same_value(each.value_key, value_key) for each in nearest)

    def displaced_by(self, identity: Identity) -> Fact | None:
        """The current belief to which such a claim gives another value."""
        slot, value_key, _ = self.book.filed(identity)
        return None if self.has_value(slot, value_key) else self.current_for(slot)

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

    def search(self, weights: dict[str, float], limit: int, public: bool = False) -> list[tuple[float, Fact]]:
        return [*super().search(weights, limit, public), *self._added.search(weights, limit)]

    def attributed(self, wanted: frozenset[str]) -> list[Fact]:
        hidden = self._own_where(lambda belief: belief.id in self._hidden or not self.holds(belief))
        return [*super().attributed(wanted), *(fact for fact in hidden if fact.keys & wanted)]

    def _in_force(self, fact: Fact) -> bool:
        return not (fact.belief and fact.belief.id in self._hidden) and super()._in_force(fact)
