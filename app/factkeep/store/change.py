"""One transaction on one project. Its writes and its ledger entries commit together or not at all."""

import contextlib
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.errors import NotFound
from factkeep.store import chain, tables
from factkeep.store.database import Database


@dataclass
class Change:
    database: Database
    connection: AsyncConnection
    project: str
    actor: str
    revision: int
    next_handle: int
    _now: datetime
    _entries: list[tuple[dict[str, Any], str, bytes]] = field(default_factory=list)

    def tick(self) -> datetime:
        """The time, later than any that this project has recorded, so that arrival order is never a tie."""
        self._now = max(datetime.now(UTC), self._now + timedelta(microseconds=1))
        return self._now

    def log(
        self, kind: str, reason: str, data: dict[str, Any], *, belief_id: str | None = None, user: str = ""
    ) -> None:
        entry = {"at": chain.timestamp(self.tick()), "kind": kind, "belief_id": belief_id}
        self._entries.append((entry, user, chain.canonical({"actor": self.actor, "reason": reason, "data": data})))

    async def _append(self, seq: int, previous: str) -> None:
        user_ids = {user: await self._opaque_id(user) for user in {user for _, user, _ in self._entries} if user}
        entries, payloads = [], []
        for seq, (entry, user, payload) in enumerate(self._entries, seq + 1):  # noqa: B020
            salt = os.urandom(16)
            entry |= {"format": chain.FORMAT, "project": self.project, "seq": seq, "user_id": user_ids.get(user)}
            entry |= {"digest": chain.digest(salt, payload), "previous": previous}
            entry["hash"] = previous = chain.link(entry)
            entries.append(entry)
            payloads.append({"project": self.project, "seq": seq, "salt": salt, "payload": payload})
        if entries:
            await self.connection.execute(insert(tables.ledger), entries)
            await self.connection.execute(insert(tables.payloads), payloads)

    async def _opaque_id(self, user: str) -> str:
        users = tables.users.c
        known = await self.connection.scalar(
            select(users.opaque_id).where(users.project == self.project, users.name == user)
        )
        if known is None:
            known = f"usr_{os.urandom(12).hex()}"
            await self.connection.execute(insert(tables.users).values(project=self.project, name=user, opaque_id=known))
        return str(known)


@contextlib.asynccontextmanager
async def changing(database: Database, project: str, actor: str) -> AsyncIterator[Change]:
    projects, ledger = tables.projects.c, tables.ledger.c
    this_project = update(tables.projects).where(projects.name == project)
    async with database.turns[project], database.writing() as connection:
        locking = this_project.values(revision=projects.revision + 1).returning(projects.revision, projects.next_handle)
        row = (await connection.execute(locking)).first()
        if row is None:
            raise NotFound(f"There is no project named {project!r}.")
        newest = select(ledger.seq, ledger.hash, ledger.at).where(ledger.project == project).order_by(ledger.seq.desc())
        head = (await connection.execute(newest.limit(1))).first()
        latest = datetime.fromisoformat(head.at) if head else datetime.now(UTC)
        change = Change(database, connection, project, actor, row.revision, row.next_handle, latest)
        yield change
        await change._append(head.seq if head else 0, head.hash if head else chain.GENESIS)
        if change.next_handle != row.next_handle:
            await connection.execute(this_project.values(next_handle=change.next_handle))
