"""Receipts. What a plan did is read from the ledger, and how things stand now from the beliefs."""

from dataclasses import asdict

from sqlalchemy import insert, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Belief, Scope
from factkeep.beliefs.identity import is_same_value
from factkeep.beliefs.plan import Plan
from factkeep.errors import NotFound
from factkeep.store.beliefs import rows
from factkeep.store.ledger.change import Change
from factkeep.store.ledger.entries import entry_from, unerased
from factkeep.store.schema import tables
from factkeep.store.schema.tables import receipts
from factkeep.wire.codec import Json

_BELIEFS = tables.beliefs.c


async def record(change: Change, plan: Plan, reason: str, approval: dict[str, str] | None) -> None:
    """It holds no statement, so a plan that spans users keeps nothing of one who is erased."""
    changes = [
        {"belief_id": step.belief.id, "handle": step.belief.handle, "do": step.do, "retired": step.retires}
        | {"before": step.belief.standing.status, "after": step.after.status}
        for step in plan.steps
    ]
    decisions = [asdict(each) for each in plan.decisions]
    data = {"plan_id": plan.id, "decisions": decisions, "changes": changes, "approval": approval}
    change.log("plan.applied", reason, data, user=plan.user)
    row = {"project": change.project, "plan_id": plan.id, "user_name": plan.user, "seq": change.last_seq}
    await change.connection.execute(insert(receipts), row)


async def recorded(connection: AsyncConnection, project: str, plan_id: str, user: str | None = None) -> Json | None:
    ledger = tables.ledger.c
    query = (
        unerased(project)
        .add_columns(ledger.hash)
        .join(receipts, (receipts.c.project == ledger.project) & (receipts.c.seq == ledger.seq))
        .where(receipts.c.plan_id == plan_id, ledger.kind == "plan.applied")
    )
    row = (await connection.execute(query if user is None else query.where(receipts.c.user_name == user))).first()
    if row is None:
        return None
    entry = entry_from(row)
    when = {"applied_at": row.at, "actor": entry["actor"], "reason": entry["reason"]}
    return {"plan_id": plan_id, **when, **entry["data"], "ledger": {"seq": row.seq, "hash": row.hash}}


async def read(connection: AsyncConnection, project: str, plan_id: str, user: str | None = None) -> Json:
    """With `user`, only a plan about that user's own beliefs, none of them internal."""
    missing = NotFound(f"There is no receipt for {plan_id!r}: no such plan was applied.")
    receipt = await recorded(connection, project, plan_id, user)
    if receipt is None:
        raise missing
    for each in receipt["changes"]:
        belief = await rows.find(connection, project, each["belief_id"])
        if user is not None and belief and belief.internal:
            raise missing
        each["statement"] = belief.claim.statement if belief else None
        each["now"] = belief.standing.status if belief else "erased"
        each["recalled_as"] = await _recalled_as(connection, project, belief) if belief and each["retired"] else []
    return receipt | {
        "belief_ids": [each["belief_id"] for each in receipt["changes"]],
        "still_recallable": any(each["recalled_as"] for each in receipt["changes"]),
    }


async def find(connection: AsyncConnection, project: str | None, plan_id: str) -> Json:
    """With no project, in any. A plan's id covers the ids of its beliefs, so no two projects share one."""
    project = project or await connection.scalar(select(receipts.c.project).where(receipts.c.plan_id == plan_id))
    return await read(connection, project or "", plan_id)


async def _recalled_as(connection: AsyncConnection, project: str, belief: Belief) -> list[str]:
    """The beliefs through which this claim can still reach a model: itself, or its twin in an overlapping scope."""
    conditions = [_BELIEFS.slot == belief.slot, _BELIEFS.status == "current", ~_BELIEFS.internal]
    if belief.scope != Scope():
        narrower = [] if belief.scope.conversation else [_BELIEFS.user_name == belief.scope.user]
        conditions.append(or_(*map(rows.in_scope, belief.scope.and_wider()), *narrower))
    found = await rows.beliefs_where(connection, project, *conditions)
    return [each.handle for each in found if is_same_value(each.value_key, belief.value_key)]
