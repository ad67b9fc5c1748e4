"""Chooses the beliefs that go upstream with a request."""

import contextlib
from collections.abc import AsyncIterator, Callable, Hashable, Iterable
from functools import cached_property
from itertools import chain, islice

from cachetools import LRUCache

from factkeep.beliefs.belief import Belief
from factkeep.evidence.book import Book, View
from factkeep.evidence.fact import Fact
from factkeep.inference.embedder import Embedder
from factkeep.proxy.recall import relevance
from factkeep.proxy.recall.block import line_for
from factkeep.proxy.workers.indexing import Indexing, want_vectors
from factkeep.store.db.database import Database
from factkeep.text.words import estimated_tokens
from factkeep.wire.transcript import Transcript

_SHORTEST_LINE_TOKENS = 15
# The part of the budget that goes to the user's own beliefs, whatever was asked; and the part if that holds them all.
_OWN_SHARE, _ALL_OWN_SHARE = 0.25, 0.6


class Selection:
    """Beliefs in the order of their handles, which keeps the block the same from one request to the next."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        pairs = sorted(((fact.belief, fact) for fact in facts if fact.belief), key=lambda pair: pair[0].number)
        self.beliefs: list[Belief] = [belief for belief, _ in pairs]
        self.lines = {belief.handle: line_for(belief, fact.premise) for belief, fact in pairs}

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(belief.id for belief in self.beliefs)


class Recall:
    def __init__(self, embedder: Embedder | None = None) -> None:
        self._embedder = embedder
        self._indexing: Indexing | None = None
        # None where the beliefs in view do not all fit.
        self._whole: LRUCache[Hashable, Selection | None] = LRUCache(2048)

    @property
    def backlog(self) -> int:
        """Beliefs that wait for their vectors."""
        return self._indexing.backlog if self._indexing else 0

    @contextlib.asynccontextmanager
    async def running(self, database: Database, books: Callable[[], Iterable[Book]]) -> AsyncIterator[None]:
        if self._embedder:
            self._indexing = Indexing(self._embedder, database, books, self._overflows)
        async with self._indexing.running() if self._indexing else contextlib.nullcontext():
            yield

    def select(self, view: View, transcript: Transcript, budget: int) -> Selection:
        """By words alone."""
        return self._all(view, budget) or _filled(view, _by_words(view, transcript, budget), budget)

    async def choose(self, view: View, transcript: Transcript, budget: int) -> Selection:
        return self._all(view, budget) or await self._most_relevant(view, transcript, budget)

    def _all(self, view: View, budget: int) -> Selection | None:
        key = (view.version, budget)
        if key not in self._whole:
            facts, complete = _within(view.public(), budget, misses=1)
            self._whole[key] = Selection(facts) if complete else None
        return self._whole[key]

    def _overflows(self, view: View) -> bool:
        return _injects(view) and self._all(view, view.book.policy.injection.token_budget) is None

    async def _most_relevant(self, view: View, transcript: Transcript, budget: int) -> Selection:
        if not _injects(view):
            return Selection(())
        by_words, cosines, limit = _by_words(view, transcript, budget), {}, _most_lines(budget)
        if self._embedder and (vectors := want_vectors(view)) and (question := relevance.question(transcript)):
            cosines = await self._embedder.nearest(question, vectors, limit, list(by_words))
        return _filled(view, relevance.fused(by_words, cosines, limit), budget)


def _most_lines(budget: int) -> int:
    return budget // _SHORTEST_LINE_TOKENS + 1


def _by_words(view: View, transcript: Transcript, budget: int) -> dict[int, float]:
    hits = view.search(relevance.weights(transcript), _most_lines(budget), public=True)
    return {fact.belief.number: score for score, fact in hits if fact.belief}


def _filled(view: View, numbers: Iterable[int], budget: int) -> Selection:
    # Numbers become beliefs only now, so that one withdrawn during a search stays out.
    ranked = view.public_among(numbers)
    own, is_all = _within(view.public(only_own=True), int(budget * _ALL_OWN_SHARE), misses=1)
    own = own if is_all else _within(own, int(budget * _OWN_SHARE), misses=1)[0]
    # The best match goes first, in case there is room for little else.
    return Selection(_within(chain(islice(ranked, 1), own, ranked), budget)[0])


def _injects(view: View) -> bool:
    injection = view.book.policy.injection
    return injection.placement != "off" and injection.token_budget > 0


def _within(facts: Iterable[Fact], budget: int, misses: int = 8) -> tuple[list[Fact], bool]:
    """Those that fit, and whether all did. It gives up once `misses` of them have not."""
    chosen: dict[int | str, Fact] = {}
    missed = 0
    for fact in facts:
        # A quotation is filed once for each belief that it replaced.
        if fact.belief is None or (key := fact.quoted or fact.belief.number) in chosen:
            continue
        cost = estimated_tokens(line_for(fact.belief, fact.premise))
        if cost <= budget:
            budget -= cost
            chosen[key] = fact
        elif (missed := missed + 1) == misses:
            break
    return list(chosen.values()), not missed
