"""The proxy's own record of plans that were shown in chat, and of what each user answered."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.plan import Plan
from factkeep.errors import Forbidden
from factkeep.store.db.database import Database, new_id
from factkeep.store.exchanges.exchanges import Exchange
from factkeep.store.schema.tables import showings

_SHOWINGS = showings.c
# From the showing to the apply.
GOOD_FOR = timedelta(hours=1)


class Shown(NamedTuple):
    plan_id: str
    reply_digest: str
    handles: Collection[str]


class Answer(NamedTuple):
    plan_id: str
    reply_digest: str
    agreed: bool


async def record(
    database: Database, exchange: Exchange, named: Scope, answers: Sequence[Answer], shown: Sequence[Shown]
) -> None:
    whose = {"project": exchange.project, "user_name": named.user, "conversation": named.conversation}
    now = datetime.now(UTC)
    async with database.writing() as connection:
        for answer in answers:
            wanted = {**whose, "plan_id": answer.plan_id, "reply_digest": answer.reply_digest}
            # An answer counts only to a reply that was delivered before it was sent.
            delivered = select(_SHOWINGS.id).filter_by(**wanted).where(_SHOWINGS.at < exchange.at)
            latest = await connection.scalar(delivered.order_by(_SHOWINGS.at.desc()).limit(1))
            # A yes can be taken back. Anything else stands until the plan is shown again.
            is_open = (
                _SHOWINGS.answered_in.is_(None) if answer.agreed else _SHOWINGS.answered_in.is_(None) | _SHOWINGS.agreed
            )
            answering = update(showings).where(_SHOWINGS.id == (latest or ""), is_open)
            await connection.execute(answering.values(answered_in=exchange.id, agreed=answer.agreed))
        for each in shown:
            row = {**whose, **each._asdict(), "handles": " ".join(sorted(each.handles)), "agreed": False}
            await connection.execute(insert(showings).values(**row, id=new_id("shw"), shown_in=exchange.id, at=now))
        await connection.execute(delete(showings).where(_SHOWINGS.at < now - GOOD_FOR))


async def approval_of(connection: AsyncConnection, project: str, plan: Plan) -> dict[str, str]:
    """The exchanges in which its user was shown the whole plan and agreed, with no other answer since."""
    query = select(showings).filter_by(project=project, user_name=plan.user, plan_id=plan.id)
    recent = query.where(_SHOWINGS.at > datetime.now(UTC) - GOOD_FOR).order_by(_SHOWINGS.at.desc())
    found = (await connection.execute(recent)).all()
    handles = [step.belief.handle for step in plan.steps]
    whole = [row for row in found if set(handles) <= set(row.handles.split())]
    if not whole:
        raise Forbidden(
            f"Nothing was changed. In the last hour no reply has shown the user {plan.id} with all of "
            f"{', '.join(handles)}. Show them in one reply, and wait for the user's answer.",
            code="not_shown",
        )
    for row in found:
        if row.agreed and row in whole:
            return {"shown_in": row.shown_in, "agreed_in": row.answered_in}
        if row.answered_in and not row.agreed:
            break
    raise Forbidden(
        "Nothing was changed. The user has not agreed to this plan since it was shown. If they want it, show it again "
        "and ask for a plain yes.",
        code="not_agreed",
    )
