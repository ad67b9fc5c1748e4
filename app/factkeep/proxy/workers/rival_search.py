"""Looks for each new belief's rivals in other words: at once for whoever waits on a change, and else in the background.

It runs after the change has committed, and what it finds is a change of its own, so no transaction waits on a model.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from factkeep import logs
from factkeep.beliefs.belief import Belief, Scope
from factkeep.errors import CannotCheck, StoreUnavailable
from factkeep.evidence.book import Book
from factkeep.evidence.fact import Fact
from factkeep.importing.isolation import Progress
from factkeep.store.beliefs import rivalries
from factkeep.store.beliefs.rivalries import Place
from factkeep.store.store import Store
from factkeep.tasks import in_background
from factkeep.verifier import rivalry
from factkeep.verifier.checker import Checker

_ACTOR = "rivals"
_LOOK_S = 1
_RETRY_S = 10
# How long a post or an import waits for its own search.
_PATIENCE_S = 10
# Of a larger change, the pairs that can only end in a question for a person are left to the background.
_FEW_TO_WAIT_FOR = 10
_BATCH = 200
_SAVED_EVERY = 50
_BY_WORDS, _BY_MEANING = 10, 3
# Up to this many beliefs are all compared by meaning. Among more, stored vectors choose.
_FEW = 150
_NEAR = 0.5
# For one belief, so many that the words leave unclear go to the checker.
_MOST_UNCLEAR = 2
_END = 2**62


@dataclass
class _State:
    place: Place
    only_listed_below: int
    unsaved: int = 0


class RivalSearch:
    def __init__(self, store: Store, checker: Checker) -> None:
        self._store, self._checker = store, checker
        self._states: dict[str, _State] = {}
        self._is_model_busy: Callable[[], bool] = lambda: False
        self._waited_on = 0

    def running(self, is_model_busy: Callable[[], bool]) -> contextlib.AbstractAsyncContextManager[None]:
        self._is_model_busy = is_model_busy
        return in_background(self._watch())

    async def pending(self, project: str) -> int:
        """How many beliefs are yet to be searched."""
        async with self._store.reading(project) as connection:
            saved, _ = await rivalries.search_state(connection, project)
            place = max(saved, self._states[project].place) if project in self._states else saved
            return await rivalries.count_after(connection, project, place)

    async def search_change(self, project: str, revision: int, progress: Progress = lambda *_: None) -> int:
        """How many of the change's beliefs are left to the background. Never raises, since the change is stored."""
        total, done, put_off, place = 1, 0, 0, Place(revision)
        self._waited_on += 1
        try:
            book = await self._store.book(project)
            async with self._store.database.reading() as connection:
                total = await rivalries.count_changed(connection, project, revision)
            ends = time.monotonic() + _PATIENCE_S
            while done < total and time.monotonic() < ends:
                if not (batch := await self._changed(project, place, revision)):
                    return put_off
                place = batch[-1][0]
                for _, belief in batch:
                    if time.monotonic() < ends:
                        put_off += not await self._search(book, belief, asks_unclear=total <= _FEW_TO_WAIT_FOR)
                        progress("finding rivals", done := done + 1, total)
        except (StoreUnavailable, CannotCheck, TimeoutError):
            pass
        except Exception as error:
            logs.failure("rival_search_failed", error)
        finally:
            self._waited_on -= 1
        return put_off + max(0, total - done)

    async def _watch(self) -> None:
        while True:
            is_behind, pause = False, _LOOK_S
            for book in self._store.books():
                try:
                    is_behind |= await self._advance(book)
                except (StoreUnavailable, CannotCheck, TimeoutError):
                    pass
                except Exception as error:
                    logs.failure("rival_search_failed", error)
                    pause = _RETRY_S
            await asyncio.sleep(0 if is_behind and pause == _LOOK_S else pause)

    async def _advance(self, book: Book) -> bool:
        """Takes one batch, so that a large project keeps no other waiting. Whether there may be more."""
        project, revision, state = book.project, book.revision, await self._state(book.project)
        if state.place >= Place(revision, _END) or self._store.is_away:
            return False
        batch = await self._changed(project, state.place, revision)
        if len(batch) == _BATCH:
            async with self._store.database.reading() as connection:
                if await rivalries.is_one_file(connection, project):
                    batch, state.unsaved = [], _SAVED_EVERY
        for place, belief in batch:
            while self._waited_on:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            started = time.thread_time()
            await self._search(book, belief)
            state.place, state.unsaved = place, state.unsaved + 1
            # Requests keep at least half of the event loop.
            await asyncio.sleep(min(0.02, time.thread_time() - started))
        if len(batch) < _BATCH:
            state.place = Place(revision, _END)
        if state.unsaved >= _SAVED_EVERY:
            await rivalries.save_place(self._store.database, project, state.place)
            state.unsaved = 0
        return len(batch) == _BATCH

    async def _state(self, project: str) -> _State:
        if project not in self._states:
            async with self._store.database.reading() as connection:
                self._states.setdefault(project, _State(*await rivalries.search_state(connection, project)))
        return self._states[project]

    async def _changed(self, project: str, place: Place, last_revision: int) -> list[tuple[Place, Belief]]:
        async with self._store.database.reading() as connection:
            return await rivalries.changed_after(connection, project, place, last_revision, _BATCH)

    async def _search(self, book: Book, belief: Belief, asks_unclear: bool = True) -> bool:
        """False where a pair was left unread."""
        project, fact = book.project, Fact.of(belief)
        near = (each for each in await self._near(book, fact) if each.belief and each.belief.slot != belief.slot)
        alike = [(how, each, each.belief) for each in near if each.belief and (how := rivalry.likeness(fact, each))]
        if not alike:
            return True
        async with self._store.database.reading() as connection:
            apart = await rivalries.known_apart(connection, project, belief, [other for _, _, other in alike])
        alike = sorted((a for a in alike if a[2].slot not in apart), key=lambda a: rivalry.LIKENESSES.index(a[0]))
        del alike[sum(how != "unclear" for how, _, _ in alike) + _MOST_UNCLEAR :]
        for how, rival, other in alike:
            if how == "unclear" and not asks_unclear:
                return False
            old, new = (fact, rival) if belief.number < other.number else (rival, fact)
            if verdict := await self._judge(old, new, how):
                is_new = max(belief.number, other.number) >= (await self._state(project)).only_listed_below
                async with self._store.change(project, _ACTOR) as change:
                    is_sure = verdict.is_sure and is_new
                    is_sure = is_sure and not await rivalries.came_together(change.connection, project, belief, other)
                    await rivalries.record(change, belief, other, verdict.reason, is_sure)
        return True

    async def _judge(self, old: Fact, new: Fact, how: rivalry.Likeness) -> rivalry.Verdict | None:
        # Replies that wait for the checker go first, but cannot keep the search out for ever.
        for _ in range(40):
            if how != "rivals" and self._is_model_busy():
                await asyncio.sleep(0.05)
        try:
            return await rivalry.judge(old, new, how, self._checker)
        except CannotCheck as error:
            if error.cause == "model_busy":
                raise
            return rivalry.unchecked(how)

    async def _near(self, book: Book, fact: Fact) -> list[Fact]:
        """The nearest first."""
        view, shelf = book.view(Scope()), book.shelves.get(Scope())
        topic = rivalry.topic_of(fact)
        by_words = [each for _, each in view.search(dict.fromkeys(topic, 1.0), _BY_WORDS)]
        by_words = [each for each in by_words if 2 * len(each.keys & topic) >= min(len(topic), len(each.terms))]
        asked = await self._checker.vectors([fact.premise], _PATIENCE_S) if shelf else None
        if not (asked and shelf):
            return by_words
        others = list(view) if len(view) <= _FEW else []
        if shelf.vectors and not others:
            others = list(view.public_among(shelf.vectors.nearest(asked[0], _BY_WORDS)))
        others = list(dict.fromkeys((*by_words, *others)))
        vectors = await self._checker.vectors([each.premise for each in others], _PATIENCE_S)
        matrix = np.array([*asked, *(vectors or ())], np.float32)
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True).clip(min=1)
        ranked = sorted(zip((matrix[1:] @ matrix[0]).tolist(), others, strict=True), key=lambda each: -each[0])
        return [
            each
            for at, (cosine, each) in enumerate(ranked)
            if each in by_words or (at <= _BY_MEANING and cosine >= _NEAR)
        ]
