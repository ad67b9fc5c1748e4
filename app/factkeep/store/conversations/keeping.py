"""Evidence that is kept for conversations, with a copy in memory so that most requests need not fetch it."""

import contextlib
import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from cachetools import TTLCache
from sqlalchemy import Select, func, select

from factkeep.errors import StoreUnavailable
from factkeep.evidence.kept import Kept
from factkeep.store.db.database import Database
from factkeep.store.schema.tables import kept

MOST_KEPT = 200
_CACHED_CHARACTERS = 20_000_000
# Rows past their retention period must not live on in memory.
_CACHED_S = 3600


class _Copy(NamedTuple):
    items: tuple[Kept, ...]
    # The number of its rows and the time of the latest, by which a peer's change is noticed.
    version: tuple[object, ...] = ()


class Keeping:
    def __init__(self, database: Database, has_peers: bool) -> None:
        self._database = database
        self._has_peers = has_peers
        self._copies: TTLCache[str, _Copy] = TTLCache(_CACHED_CHARACTERS, _CACHED_S, getsizeof=_size)
        # Every holder that has rows. Only a process that is alone can know that.
        self._holders: set[str] | None = None

    async def load(self) -> None:
        if not self._has_peers:
            async with self._database.reading() as connection:
                stored = set((await connection.execute(select(kept.c.holder).distinct())).scalars())
            self._holders = stored | set(self._copies)

    async def read(self, holder: str) -> tuple[Kept, ...]:
        """Oldest first. With the database away, what this process has of it."""
        if self._holders is not None and holder not in self._holders:
            return ()
        copy = self._copies.get(holder)
        if (self._has_peers or copy is None) and not self._database.is_away:
            with contextlib.suppress(StoreUnavailable):
                copy = await self._database.promptly(self._fetch(holder, copy))
        return copy.items if copy else ()

    async def _fetch(self, holder: str, copy: _Copy | None) -> _Copy:
        state = select(func.count(), func.max(kept.c.at)).where(kept.c.holder == holder)
        async with self._database.reading() as connection:
            version = tuple((await connection.execute(state)).one())
            if copy is None or copy.version != version:
                rows = (await connection.execute(newest_kept(holder))).all() if version[0] else []
                self._copies[holder] = copy = _Copy(tuple(Kept(*row) for row in reversed(rows)), version)
        return copy

    async def add(self, holder: str, project: str, user: str, items: Sequence[Kept]) -> None:
        shared = {"holder": holder, "project": project, "user_name": user, "at": datetime.now(UTC)}
        new = dict.fromkeys(items)
        rows = [{**shared, **each._asdict(), "position": at, "key": _key(holder, each)} for at, each in enumerate(new)]
        async with self._database.writing() as connection:
            await connection.execute(self._database.overwrite(kept, ["at"]), rows)
        self.remember(holder, items)

    def remember(self, holder: str, items: Sequence[Kept]) -> None:
        """Add to the copy in memory alone."""
        if self._holders is not None and holder not in self._holders:
            self._holders.add(holder)
            self._copies[holder] = _Copy(())
        if copy := self._copies.get(holder, _Copy(()) if self._has_peers else None):
            new = dict.fromkeys(items)
            earlier = (each for each in copy.items if each not in new)
            self._copies[holder] = _Copy((*earlier, *new)[-MOST_KEPT:], copy.version)


def newest_kept(holder: str) -> Select[Any]:
    query = select(kept.c.kind, kept.c.text, kept.c.tool, kept.c.arguments).where(kept.c.holder == holder)
    return query.order_by(kept.c.at.desc(), kept.c.position.desc()).limit(MOST_KEPT)


def _size(copy: _Copy) -> int:
    return min(_CACHED_CHARACTERS, 200 + sum(len(each.text) + len(each.arguments) for each in copy.items))


def _key(holder: str, item: Kept) -> str:
    return hashlib.blake2b("\0".join((holder, *item)).encode(), digest_size=16).hexdigest()
