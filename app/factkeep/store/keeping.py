"""Evidence that is kept for conversations, with a copy in memory so that most requests need not ask for it."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from cachetools import TTLCache
from sqlalchemy import select

from factkeep.evidence.kept import Kept
from factkeep.store.database import Database
from factkeep.store.learning_tables import kept

MOST_KEPT = 200
_CACHED_CHARACTERS = 20_000_000
# Rows past their retention period must not live on in memory.
_CACHED_S = 3600


class _Copy(NamedTuple):
    items: tuple[Kept, ...]
    # The digest of the history for which it was last complete.
    history: str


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
                self._holders = set((await connection.execute(select(kept.c.holder).distinct())).scalars())

    async def read(self, holder: str, prefixes: Sequence[str]) -> tuple[Kept, ...]:
        """Oldest first. What a peer has kept since a history that this one extends is in this one too."""
        if self._holders is not None and holder not in self._holders:
            return ()
        copy = self._copies.get(holder)
        if copy and (not self._has_peers or copy.history in prefixes):
            return copy.items
        query = select(kept.c.kind, kept.c.text, kept.c.tool, kept.c.arguments).where(kept.c.holder == holder)
        query = query.order_by(kept.c.at.desc(), kept.c.position.desc()).limit(MOST_KEPT)
        async with self._database.reading() as connection:
            items = tuple(Kept(*row) for row in await connection.execute(query))[::-1]
        self._copies[holder] = _Copy(items, prefixes[-1] if prefixes else "")
        return items

    async def add(self, holder: str, project: str, user: str, items: Sequence[Kept]) -> None:
        now = datetime.now(UTC)
        shared = {"holder": holder, "project": project, "user_name": user, "at": now}
        new = dict.fromkeys(items)
        rows = [{**shared, **each._asdict(), "position": at, "key": _key(holder, each)} for at, each in enumerate(new)]
        saving = self._database.upsert(kept).on_conflict_do_update(index_elements=["key"], set_={"at": now})
        async with self._database.writing() as connection:
            await connection.execute(saving, rows)
        if self._holders is not None and holder not in self._holders:
            self._holders.add(holder)
            self._copies[holder] = _Copy((), "")
        if copy := self._copies.get(holder):
            earlier = (each for each in copy.items if each not in new)
            self._copies[holder] = _Copy((*earlier, *new)[-MOST_KEPT:], copy.history)


def _size(copy: _Copy) -> int:
    return min(_CACHED_CHARACTERS, 200 + sum(len(each.text) + len(each.arguments) for each in copy.items))


def _key(holder: str, item: Kept) -> str:
    return hashlib.blake2b("\0".join((holder, *item)).encode(), digest_size=16).hexdigest()
