"""Routes for saying whether a finding was right."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting
from factkeep.admin.schemas import Request
from factkeep.beliefs.stated import Key
from factkeep.store.exchanges import marks

router = APIRouter(prefix="/exchanges/{exchange_id}/findings/{finding}/mark", tags=["audit"])


class MarkIn(Request):
    mark: Literal["right", "wrong"] = Field(description="`wrong` is a false alarm.")


class MarkOut(BaseModel):
    finding: int = Field(description="Its place in `findings`, from 0.")
    mark: Literal["right", "wrong"]
    actor: str
    at: datetime


@router.put("", status_code=204)
async def put_mark(admin: Acting, exchange_id: Key, finding: int, given: MarkIn) -> None:
    """Findings are numbered from 0. Marks give each check's precision in the overview, and change nothing else."""
    await _set(admin, exchange_id, finding, given.mark)


@router.delete("", status_code=204)
async def remove_mark(admin: Acting, exchange_id: Key, finding: int) -> None:
    await _set(admin, exchange_id, finding, None)


async def _set(admin: Acting, exchange_id: str, finding: int, mark: str | None) -> None:
    await admin.store.recorder.flush()
    await marks.set_mark(admin.store.database, admin.project, exchange_id, finding, mark, admin.actor)
