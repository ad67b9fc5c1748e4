"""Routes for admin tokens."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from factkeep.admin.context import Holder, Paging, Why
from factkeep.admin.schemas import Paged, Request
from factkeep.beliefs.source import Name
from factkeep.beliefs.stated import Key
from factkeep.store.access import admin_tokens, credentials
from factkeep.store.store import DEFAULT_PROJECT

router = APIRouter(tags=["access"])


class TokenIn(Request):
    label: Name | None = None
    project: Name | None = Field(None, description="The one project that it may use. Null: all.")
    read_only: bool = False


class GrantOut(BaseModel):
    id: str | None = Field(description="Null for the server's own token.")
    label: str | None
    project: str | None
    read_only: bool


class TokenOut(GrantOut):
    hint: str
    created_at: datetime
    revoked_at: datetime | None


class NewToken(TokenOut):
    token: str = Field(description="Shown only this once.")


@router.get("/token", response_model=GrantOut)
async def describe_token(holder: Holder) -> Any:
    """What the token that was sent may do."""
    return holder.grant._asdict()


@router.post("/tokens", response_model=NewToken, status_code=201)
async def create_token(holder: Holder, given: TokenIn, reason: Why = None) -> Any:
    """A token for all projects is entered in the ledger of `default`."""
    secret = credentials.issue(credentials.TOKEN_PREFIX)
    async with holder.changing_access(given.project or DEFAULT_PROJECT) as change:
        token = await admin_tokens.add(change, secret, given.model_dump(), reason or "Made through the admin API.")
    return {**token, "token": secret}


@router.get("/tokens", response_model=Paged[TokenOut])
async def list_tokens(holder: Holder, page: Paging) -> Any:
    async with holder.store.database.reading() as connection:
        return await admin_tokens.list_tokens(connection, page)


@router.delete("/tokens/{token_id}", response_model=TokenOut)
async def revoke_token(holder: Holder, token_id: Key, reason: Why = None) -> Any:
    async with holder.store.database.reading() as connection:
        token = await admin_tokens.get_token(connection, token_id)
    async with holder.changing_access(token["project"] or DEFAULT_PROJECT) as change:
        return await admin_tokens.revoke(change, token_id, reason or "Revoked through the admin API.")
