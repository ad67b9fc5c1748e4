"""A project's book as it stood at each of a series of moments, rebuilt from the ledger."""

import heapq
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import datetime

from factkeep.beliefs.belief import Belief, Scope
from factkeep.beliefs.replay import Replay
from factkeep.beliefs.resolution import resolve
from factkeep.beliefs.source import Sources
from factkeep.evaluation.cases import Json
from factkeep.evidence.book import Book
from factkeep.store.ledger import chain


class Past:
    def __init__(self, project: str, entries: AsyncIterator[Json] | None) -> None:
        self.book = Book(project)
        self._entries = entries
        self._next: Json | None = None
        self._replay = Replay()
        # By slot, then by user: the ids of the rivals.
        self._rivals: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        # By id: the time of its latest entry.
        self._touched: dict[str, str] = {}
        self._disputed: dict[str, Belief] = {}
        # When time alone will change a slot. The ledger hears of a lapse only when someone next looks.
        self._reviews: list[tuple[datetime, str, str]] = []

    async def advance(self, moment: datetime) -> None:
        """Moments must not go back. Only what changed since the last one is weighed again."""
        stale: set[tuple[str, str]] = set()
        while entry := await self._entry_before(chain.timestamp(moment)):
            if entry["kind"] == "belief.refiled" and (moved := self._replay.beliefs.get(entry["belief_id"])):
                self._rivals[moved.slot][moved.scope.user].discard(moved.id)
                stale.add((moved.slot, moved.scope.user))
            self._replay.add(entry)
            if entry["kind"] == "source.changed":
                self.book.sources = Sources(dict(self._replay.registered))
                stale |= {(slot, "") for slot in self._rivals}
            elif belief := self._replay.beliefs.get(entry["belief_id"]):
                self._rivals[belief.slot][belief.scope.user].add(belief.id)
                self._touched[belief.id] = entry["at"]
                stale.add((belief.slot, belief.scope.user))
        while self._reviews and self._reviews[0][0] <= moment:
            stale.add(heapq.heappop(self._reviews)[1:])
        # The project's beliefs bear on every user's.
        stale |= {(slot, each) for slot, user in stale if not user for each in self._rivals[slot]}
        for slot, user in sorted(stale):
            self._weigh(slot, user, moment)

    def disputed(self, scope: Scope) -> list[Belief]:
        return [belief for belief in reversed(self._disputed.values()) if belief.scope in scope.and_wider()]

    def replaced_a_rival(self, belief: Belief, since: datetime) -> bool:
        rivals = (self._replay.beliefs[each] for each in self._rivals[belief.slot][belief.scope.user])
        former = (each for each in rivals if each.scope == belief.scope and each.standing.was_current)
        return any(not each.is_current and self._touched[each.id] > chain.timestamp(since) for each in former)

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
        standings = resolve(rivals, said, self.book.sources, moment)
        own = [replace(each, standing=standings[each.id]) for each in rivals if each.scope.user == user]
        for belief in own:
            if self.book.by_handle.get(belief.handle) != belief:
                self.book.put(belief)
                self._disputed.pop(belief.id, None)
                if belief.standing.status == "disputed":
                    self._disputed[belief.id] = belief
        if due := min(filter(None, (belief.standing.review_at for belief in own)), default=None):
            heapq.heappush(self._reviews, (due, slot, user))
