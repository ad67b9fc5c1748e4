"""Where a claim is filed, given the slots that have been joined."""

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.identity import Identity, joined_to
from factkeep.store.schema.tables import joined_slots

_JOINED = joined_slots.c


async def all_of(connection: AsyncConnection, project: str) -> dict[str, str]:
    found = await connection.execute(select(_JOINED.slot, _JOINED.joined_to).where(_JOINED.project == project))
    return {row.slot: row.joined_to for row in found}


async def target_of(connection: AsyncConnection, project: str, slot: str) -> str | None:
    target: str | None = await connection.scalar(select(_JOINED.joined_to).filter_by(project=project, slot=slot))
    return target


async def filed(connection: AsyncConnection, project: str, identity: Identity) -> Identity:
    return joined_to(identity, await target_of(connection, project, identity.slot))
