"""The record in the database itself. A server that is running on it hears of a change within a second."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.admin.beliefs import post
from factkeep.admin.schemas import BeliefIn, BeliefOut, LedgerEntry, Reasoned
from factkeep.errors import Invalid, StartupError
from factkeep.importing.export import ExportFormat
from factkeep.importing.isolation import Progress, read_apart
from factkeep.importing.request import ImportRequest
from factkeep.settings import Settings
from factkeep.store import configuration, queries
from factkeep.store.beliefs import beliefs, books, exports, rivalries
from factkeep.store.db.database import Database, database_url, has_database, no_project, sqlite_file
from factkeep.store.imports import imports
from factkeep.store.ledger.change import Change, changing
from factkeep.store.schema import tables
from factkeep.store.store import DEFAULT_PROJECT
from factkeep.wire.codec import Json

_Model = TypeVar("_Model", bound=BaseModel)
_ACTOR = "cli"
# A little longer than a server takes to look for changes.
_SERVER_POLL_S = 0.6


class Local:
    def __init__(self, settings: Settings, project: str) -> None:
        self._settings, self._project = settings, project
        self._database: Database | None = None
        self._stack = contextlib.AsyncExitStack()
        self._has_written = False

    async def aclose(self) -> None:
        await self._stack.aclose()
        # SQLite keeps its log only while a connection is open, which by now can only be a server's.
        log = Path(f"{sqlite_file(self._settings)}-wal")
        if self._has_written and (self._settings.database_url or log.exists()):  # noqa: ASYNC240
            await asyncio.sleep(_SERVER_POLL_S)

    async def import_file(self, data: bytes, asked: Json, progress: Progress) -> Json:
        request = _valid(ImportRequest, asked)
        upload = await read_apart(data, request.options(), progress)
        if request.dry_run:
            if not has_database(self._settings):
                nowhere = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
                self._settings = self._settings.model_copy(update={"data_dir": nowhere})
            async with self._reading(may_create=True) as connection:
                report = await imports.preview(connection, self._project, upload, progress, request.show)
        else:
            async with self._changing(may_create=True) as change:
                done = await imports.apply(change, upload, progress, request.show, request.reason)
            async with self._reading() as connection:
                report = await done.read_back(connection)
                report.rivals_pending = await rivalries.count_changed(connection, self._project, change.revision)
        return report.model_dump()

    async def export(self, form: ExportFormat, user: str | None, status: str | None) -> bytes:
        async with self._reading() as connection:
            return await exports.exported(connection, self._project, form, user=user, status=status)

    async def page(self, cursor: str | None, limit: int, **wanted: str | None) -> tuple[list[Json], str | None]:
        filters: dict[str, Any] = {"user": wanted["user"], "status": wanted["status"], "text": wanted["q"]}
        async with self._reading() as connection:
            found = await queries.list_beliefs(connection, self._project, queries.Page(cursor, limit), **filters)
        return [_shaped(BeliefOut, each) for each in found.data], found.next

    async def show(self, belief: str) -> tuple[Json, list[Json]]:
        async with self._reading() as connection:
            found = await queries.get_belief(connection, self._project, belief)
            newest = queries.Page(newest_first=True)
            history = await queries.list_ledger(connection, self._project, newest, belief_id=found["id"], kind=None)
        return _shaped(BeliefOut, found), [_shaped(LedgerEntry, each) for each in reversed(history.data)]

    async def add(self, fields: Json) -> Json:
        given = _valid(BeliefIn, fields)
        async with self._changing(may_create=True) as change:
            return _shaped(BeliefOut, (await post(change, given, fields["reason"]))[0])

    async def retract(self, belief: str, reason: str) -> Json:
        given = _valid(Reasoned, {"reason": reason})
        async with self._changing() as change:
            sources = await configuration.read_sources(change.connection, self._project)
            await beliefs.retract(change, sources, belief, given.reason)
            return _shaped(BeliefOut, await queries.get_belief(change.connection, self._project, belief))

    @contextlib.asynccontextmanager
    async def _reading(self, may_create: bool = False) -> AsyncIterator[AsyncConnection]:
        async with (await self._opened(may_create)).reading() as connection:
            yield connection

    @contextlib.asynccontextmanager
    async def _changing(self, may_create: bool = False) -> AsyncIterator[Change]:
        async with changing(await self._opened(may_create), self._project, _ACTOR) as change:
            yield change
        self._has_written = True

    async def _opened(self, may_create: bool) -> Database:
        if self._database is None:
            if not has_database(self._settings):
                self._create(may_create)
            self._database = await self._stack.enter_async_context(Database(database_url(self._settings)))
            await self._database.migrate()
            await self._bring_up_to_date(self._database)
        return self._database

    def _create(self, may_create: bool) -> None:
        folder = self._settings.data_dir
        if not may_create:
            raise StartupError(f"There is no database in {folder}. Give the server's --data-dir or --url.")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            sqlite_file(self._settings).touch(0o600)
        except OSError as error:
            raise StartupError(f"Cannot use the data folder {folder}: {error.strerror}.") from None

    async def _bring_up_to_date(self, database: Database) -> None:
        """With no server running, nobody else has started or ended the beliefs whose time has come."""
        columns = tables.beliefs.c
        async with database.reading() as connection:
            projects = set((await connection.execute(select(tables.projects.c.name))).scalars())
            due = await connection.scalar(select(func.min(columns.review_at)).where(columns.project == self._project))
        if DEFAULT_PROJECT not in projects:
            await configuration.ensure_project(database, DEFAULT_PROJECT, _ACTOR)
        if self._project not in {*projects, DEFAULT_PROJECT}:
            raise no_project(self._project)
        if due and due <= datetime.now(UTC):
            await books.settle_due(database, self._project)


def _valid(model: type[_Model], given: Json) -> _Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        problems = (": ".join((*map(str, each["loc"]), each["msg"])) for each in error.errors())
        raise Invalid("; ".join(problems).replace("Value error, ", "") + ".") from None


def _shaped(model: type[BaseModel], found: Json) -> Json:
    return model.model_validate(found).model_dump(mode="json")
