"""One transaction on one project. Its writes and its ledger entries commit together or not at all."""

import contextlib
import os
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.errors import Conflict
from factkeep.store.db.database import Database, no_project, require_row
from factkeep.store.ledger import chain
from factkeep.store.privacy import erased
from factkeep.store.schema import tables

_EXCHANGE_TIME = re.compile(r"exc_([0-9a-f]{14})")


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
    # The last entry written.
    _seq: int = 0
    _hash: str = chain.GENESIS
    # For each user, when the earliest exchange that this change stems from began.
    _began: dict[str, datetime] = field(default_factory=dict)

    @property
    def last_seq(self) -> int:
        """The place in the ledger of the entry logged last."""
        return self._seq + len(self._entries)

    @property
    def beliefs_changed(self) -> set[str]:
        return {entry["belief_id"] for entry, _, _ in self._entries if entry["kind"].startswith("belief.")}

    @contextlib.asynccontextmanager
    async def trial(self) -> AsyncIterator["Change"]:
        """A change within this one that is always undone."""
        savepoint = await self.connection.begin_nested()
        yield replace(self, _entries=[], _began={})
        # An error undoes the whole transaction instead.
        await savepoint.rollback()

    async def abandon(self) -> None:
        """Leave the project as it was, down to its revision. Write nothing after this."""
        self._entries, self._began = [], {}
        await self.connection.rollback()

    def tick(self) -> datetime:
        """The time, later than any that this project has recorded, so that arrival order is never a tie."""
        self._now = max(datetime.now(UTC), self._now + timedelta(microseconds=1))
        return self._now

    def log(
        self, kind: str, reason: str, data: dict[str, Any], *, belief_id: str | None = None, user: str = ""
    ) -> None:
        entry = {"at": chain.timestamp(self.tick()), "kind": kind, "belief_id": belief_id}
        self._entries.append((entry, user, chain.canonical({"actor": self.actor, "reason": reason, "data": data})))
        if user and (found := _EXCHANGE_TIME.match(data.get("assertion", data).get("exchange_id") or "")):
            began = datetime.fromtimestamp(int(found[1], 16) / 1e6, UTC)
            self._began[user] = min(began, self._began.get(user, began))

    async def refuse_if_erased_since(self, user: str, began: datetime) -> None:
        """For a row of a user's that has no ledger entry."""
        if user:
            self._began[user] = min(began, self._began.get(user, began))
            await self._refuse_if_erased()

    async def _refuse_if_erased(self) -> None:
        """A request that was running when its user was erased must not put their words back."""
        erased_at = await erased.times(self.connection, [self.project], min(self._began.values()))
        for user, began in self._began.items():
            if (at := erased_at.get(erased.mark_of(self.project, user))) and began <= at:
                raise Conflict("The user was erased after this exchange began.", code="user_erased")

    async def flush(self) -> None:
        """Write the entries logged so far. A long change does so in batches; they still commit only with it."""
        if self._began:
            await self._refuse_if_erased()
        user_ids = {user: await self._opaque_id(user) for user in {user for _, user, _ in self._entries} if user}
        entries, payloads = [], []
        for seq, (entry, user, payload) in enumerate(self._entries, self._seq + 1):
            salt = os.urandom(16)
            entry |= {"format": chain.FORMAT, "project": self.project, "seq": seq, "user_id": user_ids.get(user)}
            entry |= {"digest": chain.digest(salt, payload), "previous": self._hash}
            entry["hash"] = self._hash = chain.link(entry)
            entries.append(entry)
            payloads.append({"project": self.project, "seq": seq, "salt": salt, "payload": payload})
        if entries:
            await self.connection.execute(insert(tables.ledger), entries)
            await self.connection.execute(insert(tables.payloads), payloads)
        self._seq, self._entries = self.last_seq, []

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
        row = await require_row(connection, locking, no_project(project))
        newest = select(ledger.seq, ledger.hash, ledger.at).where(ledger.project == project).order_by(ledger.seq.desc())
        head = (await connection.execute(newest.limit(1))).first()
        latest = datetime.fromisoformat(head.at) if head else datetime.now(UTC)
        change = Change(database, connection, project, actor, row.revision, row.next_handle, latest)
        if head:
            change._seq, change._hash = head.seq, head.hash
        yield change
        await change.flush()
        if change.next_handle != row.next_handle:
            await connection.execute(this_project.values(next_handle=change.next_handle))
