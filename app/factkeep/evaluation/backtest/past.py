"""A project's book as it stood at each of a series of moments, rebuilt from the ledger."""

import heapq
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import datetime

from factkeep.beliefs.replay import Replay
from factkeep.beliefs.resolution import resolve
from factkeep.beliefs.source import Sources
from factkeep.evaluation.cases import Json
from factkeep.evidence.book import Book
from factkeep.store import chain


class Past:
    def __init__(self, project: str, entries: AsyncIterator[Json] | None) -> None:
        self._book = Book(project)
        self._entries = entries
        self._next: Json | None = None
        self._replay = Replay()
        # By slot, then by user: the ids of the rivals.
        self._rivals: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        # When time alone will change a slot. The ledger hears of a lapse only when someone next looks.
        self._reviews: list[tuple[datetime, str, str]] = []

    async def book_at(self, moment: datetime) -> Book:
        """Moments must not go back. Only what changed since the last one is weighed again."""
        stale: set[tuple[str, str]] = set()
        while entry := await self._entry_before(chain.timestamp(moment)):
            self._replay.add(entry)
            if entry["kind"] == "source.changed":
                self._book.sources = Sources(dict(self._replay.registered))
                stale |= {(slot, "") for slot in self._rivals}
            elif belief := self._replay.beliefs.get(entry["belief_id"]):
                self._rivals[belief.slot][belief.scope.user].add(belief.id)
                stale.add((belief.slot, belief.scope.user))
        while self._reviews and self._reviews[0][0] <= moment:
            stale.add(heapq.heappop(self._reviews)[1:])
        # The project's beliefs bear on every user's.
        stale |= {(slot, each) for slot, user in stale if not user for each in self._rivals[slot]}
        for slot, user in sorted(stale):
            self._weigh(slot, user, moment)
        return self._book

    async def _entry_before(self, timestamp: str) -> Json | None:
        if self._next is None and self._entries:
            self._next = await anext(self._entries, None)
        if self._next is None or self._next["at"] > timestamp:
            return None
        entry, self._next = self._next, None
        return entry

    def _weigh(self, slot: str, user: str, moment: datetime) -> None:
        ids = self._rivals[slot][user] | self._rivals[slot][""]
        rivals = sorted((self._replay.beliefs[each] for each in ids), key=lambda belief: belief.number)
        said = {each: list(self._replay.assertions[each].values()) for each in ids}
        standings = resolve(rivals, said, self._book.sources, moment)
        own = [replace(each, standing=standings[each.id]) for each in rivals if each.scope.user == user]
        for belief in own:
            if self._book.by_handle.get(belief.handle) != belief:
                self._book.put(belief)
        if due := min(filter(None, (belief.standing.review_at for belief in own)), default=None):
            heapq.heappush(self._reviews, (due, slot, user))
