"""The blocks already sent in a conversation, kept so that they can be sent again to the letter."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import select

from factkeep.store.db.database import Database
from factkeep.store.schema import tables


class Block(NamedTuple):
    # The index of the message that carries it.
    position: int
    text: str
    # The handles that it presents, and those that it takes back.
    handles: Sequence[str]
    withdrawn: Sequence[str] = ()


async def read_blocks(database: Database, keys: Sequence[str]) -> dict[str, list[Block]]:
    query = select(tables.injections.c.key, tables.injections.c.blocks).where(tables.injections.c.key.in_(keys))
    async with database.reading() as connection:
        return {row.key: [Block(*block) for block in row.blocks] for row in await connection.execute(query)}


async def save_blocks(
    database: Database, project: str, user: str, keys: Sequence[str], blocks: Sequence[Block]
) -> None:
    changing = {"at": datetime.now(UTC), "blocks": [list(block) for block in blocks]}
    saving = database.overwrite(tables.injections, changing)
    async with database.writing() as connection:
        for key in keys:
            await connection.execute(saving.values(key=key, project=project, user_name=user, **changing))
