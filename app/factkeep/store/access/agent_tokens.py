"""Tokens with which an agent acts for one user. Only their digests are kept."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.errors import NotFound
from factkeep.store.db.database import new_id
from factkeep.store.ledger.change import Change
from factkeep.store.queries import Listing, Page, listing
from factkeep.store.schema.tables import agent_tokens
from factkeep.wire.codec import Json

_TOKENS = agent_tokens.c
_SHOWN = (_TOKENS.id, _TOKENS.user_name.label("user"), _TOKENS.created_at, _TOKENS.expires_at)


class Holder(NamedTuple):
    token_id: str
    project: str
    user: str


async def add(change: Change, user: str, digest: str, lifetime: timedelta) -> Json:
    now = change.tick()
    await change.connection.execute(
        delete(agent_tokens).where(_TOKENS.project == change.project, _TOKENS.expires_at <= now)
    )
    token = {"id": new_id("agt"), "created_at": now, "expires_at": now + lifetime}
    await change.connection.execute(
        insert(agent_tokens), {**token, "project": change.project, "user_name": user, "digest": digest}
    )
    change.log("agent_token.issued", "An agent may now propose plans for this user.", token, user=user)
    return {**token, "user": user}


async def revoke(change: Change, token_id: str) -> None:
    revoking = delete(agent_tokens).where(_TOKENS.project == change.project, _TOKENS.id == token_id)
    user = await change.connection.scalar(revoking.returning(_TOKENS.user_name))
    if user is None:
        raise NotFound(f"There is no agent token {token_id!r}.")
    change.log("agent_token.revoked", "An agent's token was revoked.", {"id": token_id}, user=user)


async def list_live(connection: AsyncConnection, project: str, page: Page, user: str | None) -> Listing:
    query = select(*_SHOWN).where(_TOKENS.project == project, _TOKENS.expires_at > datetime.now(UTC))
    return await listing(connection, query.where(_TOKENS.user_name == user) if user else query, _TOKENS.id, page)


async def holder_of(connection: AsyncConnection, digest: str) -> Holder | None:
    query = select(_TOKENS.id, _TOKENS.project, _TOKENS.user_name)
    query = query.where(_TOKENS.digest == digest, _TOKENS.expires_at > datetime.now(UTC))
    row = (await connection.execute(query)).first()
    return Holder(*row) if row else None
