"""Admin tokens besides the server's own. Only their digests are stored."""

from typing import Any

from sqlalchemy import insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.errors import NotFound
from factkeep.store.access import credentials
from factkeep.store.access.projects import touch
from factkeep.store.db.database import new_id, require_row
from factkeep.store.ledger.change import Change
from factkeep.store.queries import Listing, Page, listing
from factkeep.store.schema.tables import admin_tokens
from factkeep.wire.codec import Json

_tokens = admin_tokens.c


async def add(change: Change, secret: str, terms: Json, reason: str) -> Json:
    """`terms` are `project`, `read_only` and `label`."""
    shown = {"id": new_id("tok"), **terms}
    row = {**shown, "digest": credentials.digest(secret), "hint": credentials.hint(secret), "created_at": change.tick()}
    added = (await change.connection.execute(insert(admin_tokens).values(row).returning(admin_tokens))).one()
    await touch(change)
    change.log("token.created", reason, shown)
    return _describe(added)


async def revoke(change: Change, token_id: str, reason: str) -> Json:
    revoking = update(admin_tokens).where(_tokens.id == token_id, _tokens.revoked_at.is_(None))
    if (await change.connection.execute(revoking.values(revoked_at=change.tick()))).rowcount:
        await touch(change)
        change.log("token.revoked", reason, {"id": token_id})
    return await get_token(change.connection, token_id)


async def get_token(connection: AsyncConnection, token_id: str) -> Json:
    missing = NotFound("There is no admin token with that id. An id starts with 'tok_'.")
    return _describe(await require_row(connection, select(admin_tokens).where(_tokens.id == token_id), missing))


async def list_tokens(connection: AsyncConnection, page: Page) -> Listing:
    return await listing(connection, select(admin_tokens), _tokens.id, page, _describe)


def _describe(row: Any) -> Json:
    return {name: value for name, value in row._mapping.items() if name != "digest"}
