"""What requests teach while the database cannot take it. It waits in the spool, and is stored once when it can be."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Any

from cachetools import LRUCache
from pydantic import TypeAdapter

from factkeep.evidence.book import Book
from factkeep.evidence.kept import Kept
from factkeep.store.beliefs.lessons import Batch, teach, without_overtaken
from factkeep.store.conversations.keeping import Keeping
from factkeep.store.db.spool import Entry
from factkeep.store.exchanges.exchanges import Exchange
from factkeep.store.privacy import erased
from factkeep.store.store import Store

_KIND = "taught"
_BATCHES = TypeAdapter(list[Batch])
# Weighs a user's waiting lessons against what has been stored since they were heard.
Refile = Callable[[Book, str, Sequence[Batch]], Awaitable[list[Batch]]]


class Unstored:
    def __init__(self, store: Store, keeping: Keeping, refile: Refile) -> None:
        self._refile = refile
        self._store = store
        self._keeping = keeping
        self._replaced: LRUCache[tuple[str, str], frozenset[str]] = LRUCache(100_000)
        store.spool.writers[_KIND] = self._write

    def replaced(self, project: str, user: str) -> frozenset[str]:
        """The ids of beliefs that this user has corrected in lessons that still wait."""
        if self._replaced and not self._store.spool.size:
            self._replaced.clear()
        return self._replaced.get((project, user), frozenset())

    async def put(
        self, exchange: Exchange, batches: Sequence[Batch], kept: dict[str, list[Kept]], replaced: frozenset[str]
    ) -> bool:
        """Whether it is now on disk. `kept` is by holder."""
        project, user = exchange.project, exchange.scope.user
        payload: dict[str, Any] = {
            "at": exchange.at.isoformat(),
            "batches": _BATCHES.dump_python(list(batches), mode="json"),
        }
        payload["kept"] = {holder: list(map(list, items)) for holder, items in kept.items()}
        for holder, items in kept.items():
            self._keeping.remember(holder, items)
        if not await self._store.spool.put([Entry(_KIND, project, user, payload)]):
            return False
        if replaced:
            self._replaced[project, user] = self.replaced(project, user) | replaced
        return True

    async def _write(self, entries: Sequence[Entry]) -> None:
        for _, project, user, payload in entries:
            async with self._store.database.reading() as connection:
                erasures = await erased.times(connection, [project], datetime.fromisoformat(payload["at"]))
            if erased.mark_of(project, user) in erasures:
                continue
            if batches := _BATCHES.validate_python(payload["batches"]):
                await self._store.catch_up(project)
                book = await self._store.book(project)
                batches = await self._refile(book, user, batches)
                async with self._store.change(project, "traffic") as change:
                    batches = await without_overtaken(change, batches)
                    await teach(change, book.sources, user, batches, book.policy.learning.max_per_user)
            for holder, items in payload["kept"].items():
                await self._keeping.add(holder, project, user, [Kept(*each) for each in items])
