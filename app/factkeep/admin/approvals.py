"""Routes for held tool calls."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from factkeep.admin.context import Acting, Admin, Paging
from factkeep.admin.schemas import Paged, Request
from factkeep.beliefs.stated import Key, Text
from factkeep.gate.states import Status
from factkeep.store.review import approvals

router = APIRouter(prefix="/approvals", tags=["approvals"])


class ApprovalOut(BaseModel):
    id: str
    status: Status
    tool: str
    arguments: str = Field(description="As the model wrote them, and as the app will get them.")
    reasons: list[str]
    user: str | None
    conversation: str
    exchange_id: str
    created_at: datetime
    expires_at: datetime
    decided_at: datetime | None
    decided_by: str | None
    decided_why: str | None = Field(description="The reason for the latest decision.")


class Decision(Request):
    reason: Text | None = Field(None, description="For the ledger.")


@router.get("", response_model=Paged[ApprovalOut])
async def list_approvals(
    admin: Acting,
    page: Paging,
    status: Status | None = None,
    past: Annotated[bool, Query(description="Only those that no longer wait for a decision.")] = False,
) -> Any:
    return await admin.read(approvals.listed, page, status, past)


@router.get("/{approval_id}", response_model=ApprovalOut)
async def get_approval(admin: Acting, approval_id: Key) -> Any:
    return approvals.described(await admin.read(approvals.get, approval_id))


@router.post("/{approval_id}/approve", response_model=ApprovalOut)
async def approve(admin: Acting, approval_id: Key, given: Decision | None = None) -> Any:
    """The conversation's next request gets this call, with these arguments, once."""
    return await _decide(admin, approval_id, "approved", given)


@router.post("/{approval_id}/deny", response_model=ApprovalOut)
async def deny(admin: Acting, approval_id: Key, given: Decision | None = None) -> Any:
    """Also takes back an approval that has not been used."""
    return await _decide(admin, approval_id, "denied", given)


async def _decide(admin: Admin, approval_id: str, status: Status, given: Decision | None) -> dict[str, Any]:
    minutes = (await admin.store.book(admin.project)).policy.approvals.expire_minutes
    reason = (given and given.reason) or f"{status.capitalize()} through the admin API."
    async with admin.changing() as change:
        approval, is_changed = await approvals.decide(change, approval_id, status, reason, minutes)
    shown = approvals.described(approval)
    if is_changed:
        admin.services.webhook.report(f"approval.{status}", admin.project, shown)
    return shown
