"""Promises and standing questions. Their texts stay out of the ledger, so that they go with the retention period."""

from sqlalchemy import insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.obligation import Kind, Obligation
from factkeep.store.db.database import new_id
from factkeep.store.ledger.change import Change
from factkeep.store.schema.tables import obligations

_OWED = obligations.c
_RAISED = {"promise": "A reply promised to act later.", "question": "A reply put off a user's question."}


async def add(change: Change, kind: Kind, scope: Scope, text: str, exchange_id: str) -> None:
    named = {"id": new_id("obl"), "kind": kind, "exchange_id": exchange_id}
    row = {**named, "project": change.project, "user_name": scope.user, "conversation": scope.conversation}
    row |= {"text": text, "status": "open"}
    await change.connection.execute(
        insert(obligations).values(**row, raised_at=change.tick(), revision=change.revision)
    )
    change.log("obligation.opened", _RAISED[kind], named, user=scope.user)


async def close(change: Change, obligation_id: str, reason: str) -> bool:
    """Whether it was open."""
    closing = (
        update(obligations)
        .where(_OWED.project == change.project, _OWED.id == obligation_id, _OWED.status == "open")
        .values(status="closed", closed_at=change.tick(), closed_reason=reason, revision=change.revision)
    )
    user = await change.connection.scalar(closing.returning(_OWED.user_name))
    if user is not None:
        change.log("obligation.closed", reason, {"id": obligation_id}, user=user)
    return user is not None


async def changed_since(connection: AsyncConnection, project: str, revision: int) -> list[Obligation]:
    query = select(obligations).where(_OWED.project == project, _OWED.revision > revision).order_by(_OWED.id)
    return [
        Obligation(
            row.id,
            row.kind,
            Scope(row.user_name, row.conversation),
            row.text,
            row.exchange_id,
            row.raised_at,
            row.status == "open",
        )
        for row in await connection.execute(query)
    ]
