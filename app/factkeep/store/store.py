"""The store as the rest of Factkeep uses it, with its background work."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.errors import StoreUnavailable
from factkeep.evidence.book import Book
from factkeep.settings import Settings
from factkeep.store import configuration
from factkeep.store.books import Books
from factkeep.store.change import Change, changing
from factkeep.store.database import Database, database_url
from factkeep.store.exchanges import Recorder, forget_old
from factkeep.store.signals import Signals

DEFAULT_PROJECT = "default"
_POLL_S = 0.5
_SWEEP_S = 3600


class Store:
    def __init__(self, settings: Settings) -> None:
        self.database = Database(database_url(settings))
        self.recorder = Recorder(self.database)
        self._books = Books(self.database)
        self._signals = Signals(settings.redis_url.get_secret_value()) if settings.redis_url else None
        self._has_peers = settings.workers > 1 or not self.database.is_sqlite

    async def prepare(self) -> None:
        await self.database.migrate()
        await configuration.ensure_project(self.database, DEFAULT_PROJECT, "factkeep")

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self._books.open(DEFAULT_PROJECT)
        work = [self.recorder.run(), self._poll(), self._sweep()]
        if self._signals:
            work.append(self._signals.listen(self._books.refresh))
        tasks = [asyncio.create_task(each) for each in work]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            with contextlib.suppress(StoreUnavailable):
                await self.recorder.flush()
            await self.aclose()

    async def aclose(self) -> None:
        await self.database.close()
        if self._signals:
            await self._signals.close()

    async def book(self, project: str) -> Book:
        """A project's beliefs and policy. With the database away, those last read stay in force."""
        with contextlib.suppress(StoreUnavailable):
            if self._has_peers and not (self._signals and self._signals.listening):
                await self._books.refresh(project)
            return await self._books.open(project)
        return self._books.last_read(project)

    @contextlib.asynccontextmanager
    async def reading(self, project: str) -> AsyncIterator[AsyncConnection]:
        await self._books.open(project)
        async with self.database.reading() as connection:
            yield connection

    @contextlib.asynccontextmanager
    async def change(self, project: str, actor: str) -> AsyncIterator[Change]:
        """When this returns, the change is committed and applies to the next request."""
        async with changing(self.database, project, actor) as change:
            yield change
        await self._books.refresh(project)
        if self._signals:
            await self._signals.announce(project)

    async def _poll(self) -> None:
        """Catches a change whose signal was lost, or that a command made in the database directly."""
        while True:
            await asyncio.sleep(_POLL_S)
            with contextlib.suppress(StoreUnavailable):
                for book in self._books:
                    await self._books.refresh(book.project)

    async def _sweep(self) -> None:
        while True:
            with contextlib.suppress(StoreUnavailable):
                for book in self._books:
                    await forget_old(self.database, book.project, book.policy.retention_days)
            await asyncio.sleep(_SWEEP_S)
