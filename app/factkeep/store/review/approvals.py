"""Held tool calls and the decisions on them. Each step is also a ledger entry."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from sqlalchemy import ColumnElement, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Belief, Scope
from factkeep.errors import Conflict, NotFound
from factkeep.gate.states import TABLE, Status, state_of
from factkeep.store.beliefs import rows
from factkeep.store.db.database import require_row
from factkeep.store.ledger.change import Change
from factkeep.store.queries import Listing, Page, listing
from factkeep.store.schema import tables
from factkeep.store.schema.tables import approvals

Approval = dict[str, Any]
_OPEN = ("pending", "approved")
_MOST_DISPUTED = 1000
_columns = approvals.c


async def approved(connection: AsyncConnection, project: str, user: str) -> list[Approval]:
    return await _of_user(connection, project, user, with_status("approved"))


async def concerning(
    connection: AsyncConnection, project: str, scope: Scope, ids: Sequence[str], requests: Sequence[str]
) -> list[Approval]:
    """Those of a conversation, those with these ids, and those lately held from these requests."""
    is_recent = _columns.request.in_(requests) & (_columns.expires_at > datetime.now(UTC))
    condition = (_columns.conversation == scope.conversation) | _columns.id.in_(ids) | is_recent
    # Naming every status lets the index find the user.
    return await _of_user(connection, project, scope.user, condition & _columns.status.in_(get_args(Status)))


async def _of_user(
    connection: AsyncConnection, project: str, user: str, condition: ColumnElement[bool]
) -> list[Approval]:
    query = select(approvals).where(_columns.project == project, _columns.user_name == user, condition)
    return [row._asdict() for row in await connection.execute(query.order_by(_columns.id))]


async def add(change: Change, approval: Approval, minutes: float) -> Approval:
    now = change.tick()
    row = {**approval, "project": change.project, "created_at": now, "expires_at": now + timedelta(minutes=minutes)}
    await change.connection.execute(insert(approvals), row)
    _log(change, "held" if row["status"] == "pending" else row["status"], row, "It may not run without approval.")
    return row


async def decide(
    change: Change, approval_id: str, status: Status, reason: str, minutes: float
) -> tuple[Approval, bool]:
    """The approval, and whether this changed it. One that is not yet used may still be denied."""
    found = await get(change.connection, change.project, approval_id)
    step = TABLE[found["status"]].get("approve" if status == "approved" else "deny")
    if step is None:
        raise Conflict(f"This call is already {found['status'].replace('_', ' ')}.", code="approval_closed")
    if step.state == found["status"]:
        return found, False
    now = change.tick()
    changed: Approval = {"status": status, "decided_at": now, "decided_by": change.actor}
    changed |= {"expires_at": now + timedelta(minutes=minutes), "detail": {**found["detail"], "decided_why": reason}}
    await change.connection.execute(update(approvals).where(_columns.id == approval_id).values(changed))
    _log(change, status, found, reason)
    return {**found, **changed}, True


async def use(change: Change, approval_id: str, exchange_id: str) -> None:
    """For one that this same change has read as approved. Changes to a project take turns."""
    spending = update(approvals).where(_columns.id == approval_id, _columns.status == "approved").values(status="used")
    approval = (await change.connection.execute(spending.returning(approvals))).one()._asdict()
    _log(change, "used", approval, f"The call was passed to the app in exchange {exchange_id}.")


async def get(connection: AsyncConnection, project: str, approval_id: str) -> Approval:
    query = select(approvals).where(_columns.project == project, _columns.id == approval_id)
    row = await require_row(connection, query, NotFound(f"There is no approval {approval_id!r}."))
    return _as_of_now(row._asdict())


async def listed(connection: AsyncConnection, project: str, page: Page, status: Status | None, past: bool) -> Listing:
    query = select(approvals).where(_columns.project == project, with_status(status))
    query = query.where(~with_status("pending")) if past else query
    return await listing(connection, query, _columns.id, page, lambda row: described(_as_of_now(row._asdict())))


def described(approval: Approval) -> dict[str, Any]:
    """For operators and the webhook."""
    shown = ("id", "status", "tool", "arguments", "conversation", "exchange_id", "created_at", "expires_at")
    decision = {name: approval.get(name) for name in ("decided_at", "decided_by")}
    decision["decided_why"] = approval["detail"].get("decided_why")
    about = {"user": approval["user_name"] or None, "reasons": approval["detail"]["reasons"]}
    return {**{name: approval[name] for name in shown}, **about, **decision}


async def disputed(connection: AsyncConnection, project: str, scope: Scope) -> list[Belief]:
    beliefs = tables.beliefs.c
    mine = (beliefs.status == "disputed") & beliefs.user_name.in_(("", scope.user))
    newest = select(beliefs.id).where(beliefs.project == project, mine).order_by(beliefs.number.desc())
    found = await rows.beliefs_where(connection, project, beliefs.id.in_(newest.limit(_MOST_DISPUTED)))
    return [belief for belief in found if belief.scope in scope.and_wider()]


async def flipped_since(connection: AsyncConnection, project: str, held: Sequence[Belief], since: datetime) -> set[str]:
    """The ids of those whose rival was still current at that time."""
    beliefs, ledger, flipped = tables.beliefs.c, tables.ledger.c, set()
    for belief in held:
        rivals = select(beliefs.id).where(
            beliefs.project == project,
            beliefs.slot == belief.slot,
            rows.in_scope(belief.scope),
            beliefs.status != "current",
            beliefs.was_current,
        )
        latest = await connection.scalar(select(func.max(ledger.at)).where(ledger.belief_id.in_(rivals)))
        if latest and datetime.fromisoformat(latest) > since:
            flipped.add(belief.id)
    return flipped


def with_status(status: Status | None) -> ColumnElement[bool]:
    is_over = _columns.expires_at <= datetime.now(UTC)
    if status == "expired":
        return _columns.status.in_(_OPEN) & is_over
    if status is None:
        return _columns.status != "sent_back"
    return (_columns.status == status) & ~is_over if status in _OPEN else _columns.status == status


def _as_of_now(approval: Approval) -> Approval:
    state = state_of(approval["status"], approval["expires_at"] <= datetime.now(UTC))
    return {**approval, "status": "denied" if state == "lapsed" else state}


def _log(change: Change, step: str, approval: Approval, reason: str) -> None:
    # The ledger is kept for good, and arguments may hold secrets.
    digest = hashlib.sha256(f"{approval['id']} {approval['arguments']}".encode()).hexdigest()
    data = {"approval_id": approval["id"], "tool": approval["tool"], "arguments_digest": digest}
    change.log(f"approval.{step}", reason, {**data, "exchange_id": approval["exchange_id"]}, user=approval["user_name"])
