"""What the store knows of one request's user and conversation. It only reads."""

import contextlib
from collections.abc import Collection, Sequence
from datetime import datetime

from factkeep.beliefs.belief import Belief, Scope
from factkeep.errors import StoreUnavailable
from factkeep.evidence.book import Book, View
from factkeep.evidence.kept import Kept
from factkeep.learning.records import remembers_anything
from factkeep.learning.retention import holders_for
from factkeep.proxy.memory.learner import Memory
from factkeep.store.exchanges.exchanges import was_injected
from factkeep.store.review import approvals


class StoredRecords:
    def __init__(self, memory: Memory, book: Book, named: Scope, scope: Scope, at: datetime) -> None:
        """`scope` is `named`, with the conversation recognised where the request gave none."""
        self._memory, self._store, self._book = memory, memory.store, book
        self._named, self._scope, self._at = named, scope, at

    async def beliefs(self) -> tuple[View, frozenset[str]]:
        """A correction holds on the next turn, wherever it was made and whether or not it could be stored."""
        book, named, store = self._book, self._named, self._store
        if store.has_peers and (named.user or named.conversation or remembers_anything(book.sources)):
            await store.catch_up(book.project)
        hidden = self._memory.unstored.replaced(book.project, named.user)
        if store.database.is_failing and book.review_at and book.review_at <= self._at:
            # Their time is up, which only the database can put on record.
            hidden |= book.due(self._at)
        return book.view(named), hidden

    async def marks(self) -> Sequence[Kept]:
        return await self._memory.keeping.read(holders_for(self._book.project, self._scope).marks)

    async def kept(self) -> Sequence[Kept]:
        return await self._memory.keeping.read(holders_for(self._book.project, self._scope).evidence)

    async def was_sent(self, belief: Belief) -> bool:
        with contextlib.suppress(StoreUnavailable):
            await self._store.recorder.flush()
            return await was_injected(self._store.database, self._book.project, self._scope, belief.id)
        return True

    async def unsettled(self, relied: Sequence[Belief], since: datetime) -> tuple[Collection[str], Sequence[Belief]]:
        async with self._store.database.reading() as connection:
            flipped = await approvals.flipped_since(connection, self._book.project, relied, since)
            return flipped, await approvals.disputed(connection, self._book.project, self._scope)
