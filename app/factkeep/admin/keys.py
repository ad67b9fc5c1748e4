"""Routes for the keys that admit callers."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, field_validator

from factkeep.admin.context import Acting, Paging, Why
from factkeep.admin.projects import ForeignKey
from factkeep.admin.schemas import Paged, Request, UserName
from factkeep.beliefs.overlay import overlaid
from factkeep.beliefs.source import Name
from factkeep.beliefs.stated import Key
from factkeep.store import configuration
from factkeep.store.access import credentials, keys
from factkeep.store.ledger.change import Change

router = APIRouter(tags=["access"])


class Terms(Request):
    label: Name | None = Field(None, description="Recorded in each of its exchanges.")
    policy: dict[str, Any] | None = Field(
        {}, description="A JSON merge patch over the project's policy.", examples=[{"mode": "observe"}]
    )
    requests_per_minute: int | None = Field(None, ge=1, le=10**9, description="Null: no limit.")

    @field_validator("policy")
    @classmethod
    def _null_is_empty(cls, policy: dict[str, Any] | None) -> dict[str, Any]:
        return policy or {}


class KeyIn(Terms):
    existing: ForeignKey | None = Field(None, description="A key that an app already sends. Unset: one is issued.")
    user: UserName | None = Field(None, description="Every request with this key is that user's, whoever it names.")


class KeyOut(BaseModel):
    id: str
    hint: str
    issued: bool = Field(description="False for an existing key that was registered.")
    label: str | None
    user: str | None
    policy: dict[str, Any]
    requests_per_minute: int | None
    created_at: datetime
    revoked_at: datetime | None


class NewKey(KeyOut):
    key: str | None = Field(description="Shown only this once. Null for an existing key.")


@router.post("/keys", response_model=NewKey, status_code=201, responses={200: {"model": NewKey}})
async def create_key(admin: Acting, response: Response, given: KeyIn | None = None, reason: Why = None) -> Any:
    """Issue a key, or register an existing one. From the first on, every caller of the server needs a key."""
    given = given or KeyIn()
    admin.refuse_own_token(given.existing, "existing")
    secret = given.existing or credentials.issue(credentials.KEY_PREFIX)
    terms = given.model_dump(include=set(Terms.model_fields))
    async with admin.changing_access(admin.project) as change:
        await _require_fit(change, given)
        key, is_new = await keys.add(change, secret, given.user or "", terms, reason or "Made through the admin API.")
    response.status_code = 201 if is_new else 200
    return {**key, "key": None if given.existing else secret}


@router.get("/keys", response_model=Paged[KeyOut])
async def list_keys(admin: Acting, page: Paging, user: Key | None = None) -> Any:
    return await admin.read(keys.list_keys, page, user)


@router.get("/keys/{key_id}", response_model=KeyOut)
async def get_key(admin: Acting, key_id: Key) -> Any:
    return await admin.read(keys.get_key, key_id)


@router.patch("/keys/{key_id}", response_model=KeyOut)
async def change_key(admin: Acting, key_id: Key, given: Terms, reason: Why = None) -> Any:
    """A field that is sent is replaced whole, and null clears it."""
    async with admin.changing_access(admin.project) as change:
        await _require_fit(change, given)
        terms = given.model_dump(exclude_unset=True)
        return await keys.amend(change, key_id, terms, reason or "Changed through the admin API.")


@router.delete("/keys/{key_id}", response_model=KeyOut)
async def revoke_key(admin: Acting, key_id: Key, reason: Why = None) -> Any:
    """The key stays in the list, with `revoked_at`."""
    async with admin.changing_access(admin.project) as change:
        return await keys.revoke(change, key_id, reason or "Revoked through the admin API.")


async def _require_fit(change: Change, terms: Terms) -> None:
    if terms.policy:
        _, policy = await configuration.read_policy(change.connection, change.project)
        overlaid(policy, terms.policy)
