"""The store as the rest of Factkeep uses it, with its background work."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import partial

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep import logs
from factkeep.errors import NotFound, StoreUnavailable
from factkeep.evidence.book import Book
from factkeep.settings import Settings
from factkeep.store import configuration
from factkeep.store.beliefs.books import Books
from factkeep.store.db.database import Database, database_url
from factkeep.store.db.signals import Signals
from factkeep.store.db.spool import Spool
from factkeep.store.db.timeouts import Shared, detached
from factkeep.store.exchanges.recorder import Recorder
from factkeep.store.ledger.change import Change, changing
from factkeep.store.privacy.retention import forget_old_follow_ups, forget_old_traffic
from factkeep.store.schema import tables

DEFAULT_PROJECT = "default"
_POLL_S = 0.5
_SWEEP_S = 3600
_LAST_RECORDS_S = 5


class Store:
    def __init__(self, settings: Settings) -> None:
        self.database = Database(database_url(settings))
        self.spool = Spool(settings.data_dir, settings.max_spool_bytes)
        self.recorder = Recorder(self.database, self.spool)
        self._books = Books(self.database)
        self._signals = Signals(settings.redis_url.get_secret_value()) if settings.redis_url else None
        self.has_peers = settings.workers > 1 or not self.database.is_sqlite
        self._opening: dict[str, Shared[Book]] = {}
        self._overdue: dict[str, asyncio.Task[Book]] = {}

    @property
    def is_away(self) -> bool:
        return self.database.is_away

    def books(self) -> Iterator[Book]:
        return iter(self._books)

    async def prepare(self) -> None:
        await self.database.migrate()
        await configuration.ensure_project(self.database, DEFAULT_PROJECT, "factkeep")

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        # Every project is read now, since one that was not could not be served during an outage.
        await self._follow()
        work: list[Callable[[], Awaitable[None]]] = [self.recorder.run, self.spool.run, self._poll, self._sweep]
        if not self.database.is_sqlite:
            work.append(self.database.watchdog.run)
        if self._signals:
            work.append(partial(self._signals.listen, self._books.mark_stale))
        tasks = [asyncio.create_task(_keep_running(each)) for each in work]
        try:
            yield
        finally:
            # The server cancels requests that outlast its grace, and does not wait while they file their records.
            if ending := [
                task for task in asyncio.all_tasks() if task.cancelling() and task is not asyncio.current_task()
            ]:
                await asyncio.wait(ending, timeout=_LAST_RECORDS_S)
            await self.recorder.close()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=3)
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
        return await self._opened(project)

    async def catch_up(self, project: str) -> None:
        """For a request that must see all that a peer has acknowledged, and so cannot rely on a signal's speed."""
        if self.has_peers and self._signals and self._signals.listening:
            await self._opened(project)

    async def _opened(self, project: str) -> Book:
        if project not in self._opening:
            return await self._open_first(project)
        # Once one caller has waited for a read in vain, the others do not queue behind it.
        overdue = self._overdue.get(project)
        if not self.is_away and (overdue is None or overdue.done()):
            opening = self._opening[project].start()
            try:
                return await self.database.promptly(opening)
            except StoreUnavailable:
                self._overdue[project] = opening
        return self._books.last_read(project)

    async def _open_first(self, project: str) -> Book:
        """With no earlier book to fall back on, this waits for as long as the database is working."""
        book = await asyncio.shield(detached(self._books.open(project)))
        self._opening.setdefault(project, Shared(partial(self._books.open, project)))
        return book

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
        self._books.mark_stale(project)
        if self._signals:
            await self._signals.announce(project)
        # The change is stored, and must be reported so even if the database fails now.
        with contextlib.suppress(StoreUnavailable):
            await self._books.refresh(project)

    async def _follow(self) -> None:
        async with self.database.reading() as connection:
            revisions = (await connection.execute(select(tables.projects.c.name, tables.projects.c.revision))).all()
        read = {book.project: book.revision for book in self._books}
        for project, revision in revisions:
            if project not in self._opening:
                await self._open_first(project)
            elif read.get(project, -1) < revision:
                self._books.mark_stale(project)
                await self._books.refresh(project, patient=False)

    async def _poll(self) -> None:
        """Catches a change whose signal was lost, or that a command made in the database directly."""
        while True:
            await asyncio.sleep(_POLL_S)
            with contextlib.suppress(StoreUnavailable, NotFound):
                await self._follow()

    async def _sweep(self) -> None:
        while True:
            with contextlib.suppress(StoreUnavailable):
                for book in self._books:
                    await forget_old_traffic(self.database, book)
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
