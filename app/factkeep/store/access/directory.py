"""Every key, admin token and upstream, in memory. It follows the database, and stays in force while that is away."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep import logs
from factkeep.errors import StoreUnavailable
from factkeep.settings import Settings
from factkeep.store.access import credentials
from factkeep.store.access.destination import Destination, destinations
from factkeep.store.access.projects import EVERY_PROJECT
from factkeep.store.db.database import Database
from factkeep.store.schema import tables
from factkeep.store.schema.tables import access, admin_tokens, api_keys
from factkeep.tasks import in_background

_POLL_S = 0.25
# However many unknown keys arrive, the database is asked no more often than this.
_REST_S = 0.02
_PATIENCE_S = 3
# Erasing a user deletes their keys, which only the count shows.
_FINGERPRINT = select(
    select(func.sum(access.c.revision)).scalar_subquery(),
    select(func.count()).select_from(tables.projects).scalar_subquery(),
    select(func.count()).select_from(api_keys).scalar_subquery().label("key_count"),
)


class Key(NamedTuple):
    id: str
    project: str
    user_name: str
    digest: str | None
    issued: bool
    label: str | None
    policy: dict[str, Any]
    requests_per_minute: int | None


class Grant(NamedTuple):
    """What an admin token may do. The server's own token has no id."""

    id: str | None = None
    label: str | None = None
    project: str | None = None
    read_only: bool = False


class Directory:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.vault = credentials.Vault(settings)
        self.was_keyed = False
        self.destinations: dict[str, Destination] = {}
        self._database = database
        self._settings = settings
        self._by_id: dict[str, Key] = {}
        self._by_digest: dict[str, Key] = {}
        self._grants: dict[str, Grant] = {}
        self._revisions: dict[str, int] = {}
        self._fingerprint: object = None
        self._wanted = asyncio.Event()
        self._next_read = asyncio.Event()
        self._is_away = False

    def key(self, secret: str) -> Key | None:
        return self._by_digest.get(credentials.digest(secret))

    def grant(self, secret: str) -> Grant | None:
        return self._grants.get(credentials.digest(secret))

    async def catch_up(self) -> None:
        """Wait for a read that starts after now: after a change, or before refusing what a peer may just have made."""
        self._wanted.set()
        try:
            async with asyncio.timeout(_POLL_S if self._is_away else _PATIENCE_S):
                await self._next_read.wait()
        except TimeoutError:
            self._is_away = True

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self._read()
        async with in_background(self._follow()):
            yield

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(_REST_S)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_POLL_S):
                    await self._wanted.wait()
            self._wanted.clear()
            done, self._next_read = self._next_read, asyncio.Event()
            try:
                await self._read()
                self._is_away = False
            except Exception as error:
                if not self._is_away and not isinstance(error, StoreUnavailable):
                    logs.failure("directory_failed", error)
                self._is_away = True
            done.set()

    async def _read(self) -> None:
        async with self._database.reading() as connection:
            fingerprint = (await connection.execute(_FINGERPRINT)).one()
            if fingerprint == self._fingerprint:
                return
            projects = (await connection.execute(EVERY_PROJECT)).all()
            revisions = {row.name: row.revision for row in projects if row.revision}
            keys = await _keys_between(connection, self._revisions, revisions)
            is_whole = len(self._by_id) + sum(key.id not in self._by_id for key in keys) != fingerprint.key_count
            if is_whole:
                keys = await _keys_between(connection, {}, revisions)
            tokens = (await connection.execute(select(admin_tokens).where(admin_tokens.c.revoked_at.is_(None)))).all()
            # No await from here on, so no request sees half a change.
            self.destinations = destinations(projects, self._settings, self.vault)
            self.was_keyed = any(row.was_keyed for row in projects)
            self._grants = {row.digest: Grant(row.id, row.label, row.project, row.read_only) for row in tokens}
            if is_whole:
                self._by_id, self._by_digest = {}, {}
            self._put(keys)
            self._revisions, self._fingerprint = revisions, fingerprint

    def _put(self, keys: Iterable[Key]) -> None:
        for key in keys:
            old, self._by_id[key.id] = self._by_id.get(key.id), key
            if old and old.digest and self._by_digest.get(old.digest) is old:
                del self._by_digest[old.digest]
            if key.digest:
                self._by_digest[key.digest] = key


async def _keys_between(connection: AsyncConnection, before: dict[str, int], now: dict[str, int]) -> list[Key]:
    columns, keys = api_keys.c, list[Key]()
    for project, revision in now.items():
        if revision != (seen := before.get(project, 0)):
            changed = select(*(columns[name] for name in Key._fields)).where(
                columns.project == project, columns.revision > seen, columns.revision <= revision
            )
            keys += map(Key._make, await connection.execute(changed))
    return keys
