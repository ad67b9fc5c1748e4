"""The record of each exchange. These stay outside the ledger, and only for the retention period."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Scope
from factkeep.store.db.database import Database
from factkeep.store.schema import tables

BATCH_S = 0.2


@dataclass(slots=True)
class Exchange:
    id: str
    project: str
    at: datetime
    scope: Scope
    # A digest of the key that made the request, so that only its holder can read this back.
    caller: str
    link: str = ""
    verdict: str = "failed"
    injected: tuple[str, ...] = ()
    # The beliefs that findings name, or that the reply was found to stand on.
    weighed: tuple[str, ...] = ()
    detail: dict[str, Any] = field(default_factory=dict)
    # Its conversation has state, which the next turn must find even on another replica, so it waits for no batch.
    is_awaited: bool = False


async def is_on_record(database: Database, exchange_id: str) -> bool:
    return await _first(database, select(tables.exchanges.c.id).filter_by(id=exchange_id)) is not None


async def is_held(connection: AsyncConnection, exchange_id: str) -> bool:
    """Whether it is on record. Neither retention nor erasure can then remove it before this transaction ends."""
    query = select(tables.exchanges.c.id).filter_by(id=exchange_id).with_for_update(read=True)
    return await connection.scalar(query) is not None


async def was_injected(database: Database, project: str, scope: Scope, belief_id: str) -> bool:
    """Whether an earlier exchange in this conversation carried the belief."""
    exchanges, members = tables.exchanges.c, tables.belief_sets.c
    query = select(exchanges.id).join(tables.belief_sets, members.digest == exchanges.injected_set)
    query = query.where(
        exchanges.conversation == scope.conversation,
        exchanges.project == project,
        exchanges.user_name == scope.user,
        members.belief_id == belief_id,
    )
    return await database.promptly(_first(database, query)) is not None


async def conversation_ending_in(database: Database, link: str) -> str | None:
    """The conversation whose latest exchange ended with this history."""
    exchanges, later = tables.exchanges.c, tables.exchanges.alias().c
    went_on = select(later.id).where(
        later.conversation == exchanges.conversation, later.id > exchanges.id, later.link != ""
    )
    query = select(exchanges.conversation).where(exchanges.link == link, ~went_on.exists())
    return await database.promptly(_first(database, query.order_by(exchanges.id.desc())))


async def _first(database: Database, query: Select[str]) -> str | None:
    async with database.reading() as connection:
        found: str | None = await connection.scalar(query.limit(1))
    return found
