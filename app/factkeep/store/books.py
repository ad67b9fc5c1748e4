"""Keeps each project's book in memory level with the database."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime

from sqlalchemy import select

from factkeep.errors import NotFound, StoreUnavailable
from factkeep.evidence.book import Book
from factkeep.store import beliefs, configuration, obligations, rows, tables
from factkeep.store.change import changing
from factkeep.store.database import Database


class Books:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._books: dict[str, Book] = {}
        self._refreshing = asyncio.Lock()
        # Books that may be behind the database, each with a mark for the latest reason to think so.
        self._doubts: dict[str, object] = {}

    def __iter__(self) -> Iterator[Book]:
        return iter(list(self._books.values()))

    def last_read(self, project: str) -> Book:
        if project not in self._books:
            raise StoreUnavailable("The database did not answer, and this project has not been read yet.")
        return self._books[project]

    def doubt(self, project: str | None) -> None:
        """Have the next reader of this book, or of every book, look in the database first."""
        self._doubts |= {name: object() for name in self._books if project in (name, None)}

    def at_hand(self, project: str) -> Book | None:
        """The book, unless there is a reason to ask the database."""
        book = self._books.get(project)
        if book is None or project in self._doubts or (book.review_at and book.review_at <= datetime.now(UTC)):
            return None
        return book

    async def open(self, project: str) -> Book:
        """The book as the database has it, after any belief whose time has come has started or lapsed."""
        book = await self.refresh(project)
        if book.review_at and book.review_at <= datetime.now(UTC):
            async with changing(self._database, project, "clock") as change:
                await beliefs.settle_due(change, await configuration.read_sources(change.connection, project))
            await self.refresh(project)
        return book

    async def refresh(self, project: str) -> Book:
        """Read what changed since the book's revision."""
        doubt = self._doubts.get(project)
        book = await self._read(project)
        # A doubt raised during the read may be about a change that the read missed.
        if doubt and self._doubts.get(project) is doubt:
            del self._doubts[project]
        return book

    async def _read(self, project: str) -> Book:
        book = self._books.get(project)
        async with self._database.reading() as connection:
            revision = await connection.scalar(
                select(tables.projects.c.revision).where(tables.projects.c.name == project)
            )
        if revision is None:
            raise NotFound(f"There is no project named {project!r}.")
        if book and book.revision >= revision:
            return book
        async with self._refreshing, self._database.reading() as connection:
            book = self._books.get(project) or Book(project)
            if book.revision < revision or project not in self._books:
                changed = await rows.beliefs_where(connection, project, tables.beliefs.c.revision > book.revision)
                _, policy = await configuration.read_policy(connection, project)
                sources = await configuration.read_sources(connection, project)
                owed = await obligations.changed_since(connection, project, book.revision)
                # No await from here on, so no request sees half a change.
                for belief in changed:
                    book.put(belief)
                for obligation in owed:
                    book.owed.put(obligation)
                book.revision, book.policy = revision, policy
                if sources.by_name != book.sources.by_name:
                    book.sources = sources
                self._books[project] = book
            return book
