"""Routes that count what is stored of a user, and erase it."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting, Why
from factkeep.beliefs.stated import Key
from factkeep.errors import Invalid
from factkeep.proxy.workers import forgetting
from factkeep.store.privacy import erasure

router = APIRouter(tags=["erasure"])


class Erasure(BaseModel):
    user_id: str | None = Field(description="The opaque id on their ledger entries, which now leads to no name.")
    removed: dict[str, int] = Field(description="Rows deleted, by table.")
    ledger_seq: int = Field(description="The entry that records the erasure.")
    files_clean: bool = Field(
        description="Whether the database's files were rewritten without the deleted rows. Never on PostgreSQL."
    )


class Stored(BaseModel):
    stored: dict[str, int] = Field(description="Their rows, by table, apart from the ledger's payloads.")


@router.get("/users/{user:path}", response_model=Stored)
async def count_stored(admin: Acting, user: Annotated[Key, Path(min_length=1)]) -> Any:
    """What erasing them would remove."""
    await admin.store.recorder.flush()
    return {"stored": await admin.read(erasure.stored_of, user)}


@router.delete("/users/{user:path}", response_model=Erasure)
async def erase_user(admin: Acting, user: Annotated[Key, Path(min_length=1)], reason: Why = None) -> Any:
    """Remove their beliefs, exchanges, keys and ledger payloads, for good. The ledger still verifies."""
    if reason and re.search(rf"(?<!\w){re.escape(user)}(?!\w)", reason, re.I):
        raise Invalid("reason: it stays in the ledger, so it must not name the user.", param="reason")
    return await forgetting.erase(admin.services, admin.project, admin.actor, user, reason or "A user was erased.")
