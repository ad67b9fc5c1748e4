"""Keeps each project's book in memory level with the database."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from sqlalchemy import select

from factkeep.beliefs.belief import Belief
from factkeep.errors import StoreUnavailable
from factkeep.evidence.book import Book
from factkeep.store import configuration
from factkeep.store.beliefs import beliefs, loading
from factkeep.store.db.database import Database, no_project
from factkeep.store.db.timeouts import detached
from factkeep.store.ledger.change import changing
from factkeep.store.privacy import erased
from factkeep.store.review import obligations
from factkeep.store.schema import tables

# Counts of changed beliefs: up to the first, they are put in one go; beyond the second, requests do not wait for them.
_AT_ONCE = 200
_LONG_READ = 5000
_GLANCE_S = 0.05


class Books:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._books: dict[str, Book] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        # Projects with a change on its way in that is too large for a request to wait for.
        self._long_reads: set[str] = set()
        # Books that may be behind the database, each with a mark for the latest reason to think so.
        self._stale: dict[str, object] = {}

    def __iter__(self) -> Iterator[Book]:
        return iter(list(self._books.values()))

    def last_read(self, project: str) -> Book:
        if project not in self._books:
            raise StoreUnavailable("The database did not answer, and this project has not been read yet.")
        return self._books[project]

    def mark_stale(self, project: str | None) -> None:
        """Have the next reader of this book, or of every book, look in the database first."""
        self._stale |= {name: object() for name in self._books if project in (name, None)}

    def at_hand(self, project: str) -> Book | None:
        """The book, unless there is a reason to ask the database."""
        book = self._books.get(project)
        if book is None or project in self._stale or _is_due(book):
            return None
        return book

    async def open(self, project: str) -> Book:
        """The book as the database has it, after any belief whose time has come has started or lapsed.

        While a very large change is being read, it is the book as it was before.
        """
        book = await self.refresh(project, patient=False)
        if _is_due(book) and project not in self._long_reads:
            await settle_due(self._database, project)
            await self.refresh(project, patient=False)
        return book

    async def refresh(self, project: str, patient: bool = True) -> Book:
        """Read what changed since the book's revision."""
        mark, book = self._stale.get(project), self._books.get(project)
        if book and not patient and project in self._long_reads:
            return book
        async with self._database.reading() as connection:
            revision = await connection.scalar(
                select(tables.projects.c.revision).where(tables.projects.c.name == project)
            )
        if revision is None:
            raise no_project(project)
        if book is None or book.revision < revision:
            # A task of its own, so that a caller who leaves does not throw away what others wait for.
            # Whoever waits is told of a failure, and the next poll tries again.
            reading = detached(self._catch_up(project, revision))
            while not (await asyncio.wait([reading], timeout=_GLANCE_S))[0]:
                if book and not patient and project in self._long_reads:
                    return book
            book = reading.result()
        # A mark made during the read may be about a change that the read missed.
        if mark and self._stale.get(project) is mark:
            del self._stale[project]
        return book

    async def _catch_up(self, project: str, revision: int) -> Book:
        async with self._turns[project]:
            book = self._books.get(project) or Book(project)
            if book.revision < revision or project not in self._books:
                try:
                    await self._read(book, revision)
                finally:
                    self._long_reads.discard(project)
                self._books[project] = book
            return book

    async def _read(self, book: Book, revision: int) -> None:
        project = book.project
        async with self._database.reading() as connection:
            changed: list[Belief] = []
            async for some in loading.changed_since(connection, project, book.revision):
                changed += some
                if len(changed) > _LONG_READ:
                    self._long_reads.add(project)
            _, policy = await configuration.read_policy(connection, project)
            sources = await configuration.read_sources(connection, project)
            gone = await erased.since(connection, project, book.revision)
            owed = await obligations.changed_since(connection, project, 0 if gone else book.revision)
        changed.sort(key=lambda belief: belief.number)
        if gone:
            book.forget(gone)
        # No await from the moment that the book changes, so no request sees half a change.
        if book.is_crowded or len(changed) > _AT_ONCE:
            book.adopt(await loading.drafted(book, changed))
        else:
            for belief in changed:
                book.put(belief)
        for obligation in owed:
            book.owed.put(obligation)
        book.revision, book.policy = revision, policy
        if sources.by_name != book.sources.by_name:
            book.sources = sources


def _is_due(book: Book) -> bool:
    return book.review_at is not None and book.review_at <= datetime.now(UTC)


async def settle_due(database: Database, project: str) -> None:
    """Start and end the beliefs whose time has come."""
    async with changing(database, project, "clock") as change:
        await beliefs.settle_due(change, await configuration.read_sources(change.connection, project))
