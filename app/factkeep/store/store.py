"""The store as the rest of Factkeep uses it, with its background work."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep import logs
from factkeep.errors import StoreUnavailable
from factkeep.evidence.book import Book
from factkeep.settings import Settings
from factkeep.store import configuration
from factkeep.store.books import Books
from factkeep.store.change import Change, changing
from factkeep.store.database import Database, database_url
from factkeep.store.exchanges import Recorder, forget_old
from factkeep.store.followup_retention import forget_old_follow_ups
from factkeep.store.signals import Signals

DEFAULT_PROJECT = "default"
_POLL_S = 0.5
_SWEEP_S = 3600
# How long a request waits for the database before it goes on with the beliefs last read.
_PATIENCE_S = 3


class Store:
    def __init__(self, settings: Settings) -> None:
        self.database = Database(database_url(settings))
        self.recorder = Recorder(self.database)
        self._books = Books(self.database)
        self._signals = Signals(settings.redis_url.get_secret_value()) if settings.redis_url else None
        self.has_peers = settings.workers > 1 or not self.database.is_sqlite
        self.is_away = False
        self._opening: set[asyncio.Task[Book]] = set()

    async def prepare(self) -> None:
        await self.database.migrate()
        await configuration.ensure_project(self.database, DEFAULT_PROJECT, "factkeep")

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self._books.open(DEFAULT_PROJECT)
        work: list[Callable[[], Awaitable[None]]] = [self.recorder.run, self._poll, self._sweep]
        if self._signals:
            work.append(partial(self._signals.listen, self._books.doubt))
        tasks = [asyncio.create_task(_keep_running(each)) for each in work]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            try:
                await self.recorder.flush()
            except StoreUnavailable as error:
                logs.failure("records_lost_at_shutdown", error)
            await self.aclose()

    async def aclose(self) -> None:
        await self.database.close()
        if self._signals:
            await self._signals.close()

    async def book(self, project: str) -> Book:
        """A project's beliefs and policy. With the database away, those last read stay in force."""
        hears_of_changes = not self.has_peers or (self._signals and self._signals.listening)
        if hears_of_changes and (book := self._books.at_hand(project)):
            return book
        if not self.is_away:
            # A task that is left to finish, since cancelling a query also waits for the database.
            opening = asyncio.create_task(self._books.open(project))
            self._opening.add(opening)
            opening.add_done_callback(self._opened)
            with contextlib.suppress(StoreUnavailable, TimeoutError):
                async with asyncio.timeout(_PATIENCE_S):
                    return await asyncio.shield(opening)
            self.is_away = True
        return self._books.last_read(project)

    def _opened(self, opening: asyncio.Task[Book]) -> None:
        self._opening.discard(opening)
        if not opening.cancelled() and not opening.exception():
            self.is_away = False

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
        self._books.doubt(project)
        if self._signals:
            await self._signals.announce(project)
        # The change is stored, and must be reported so even if the database fails now.
        with contextlib.suppress(StoreUnavailable):
            await self._books.refresh(project)

    async def _poll(self) -> None:
        """Catches a change whose signal was lost, or that a command made in the database directly."""
        while True:
            await asyncio.sleep(_POLL_S)
            with contextlib.suppress(StoreUnavailable):
                for book in self._books:
                    await self._books.refresh(book.project)
                self.is_away = False

    async def _sweep(self) -> None:
        while True:
            with contextlib.suppress(StoreUnavailable):
                for book in self._books:
                    await forget_old(self.database, book.project, book.policy.retention_days)
                    await forget_old_follow_ups(self.database, book)
            await asyncio.sleep(_SWEEP_S)


async def _keep_running(work: Callable[[], Awaitable[None]]) -> None:
    """One unforeseen error must not silently end recording or polling for the life of the process."""
    while True:
        try:
            await work()
        except Exception as error:
            logs.failure("background_work_failed", error)
        await asyncio.sleep(1)
