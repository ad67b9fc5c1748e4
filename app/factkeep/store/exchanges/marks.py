"""An operator's word on whether a finding was right. It changes no verdict and no belief."""

from datetime import UTC, datetime

from sqlalchemy import delete, select

from factkeep.errors import NotFound
from factkeep.store.db.database import Database
from factkeep.store.schema import tables
from factkeep.store.schema.tables import marks


async def set_mark(
    database: Database, project: str, exchange_id: str, finding: int, mark: str | None, actor: str
) -> None:
    """None takes the mark away."""
    exchanges = tables.exchanges.c
    query = select(exchanges.user_name, exchanges.detail).where(
        exchanges.project == project, exchanges.id == exchange_id
    )
    async with database.writing() as connection:
        # Locked, so that retention or erasure cannot remove it before the mark is written.
        exchange = (await connection.execute(query.with_for_update(read=True))).first()
        if exchange is None:
            raise NotFound(f"There is no exchange {exchange_id!r}.")
        if not 0 <= finding < len(exchange.detail["findings"]):
            raise NotFound(f"The exchange has no finding {finding}. They are numbered from 0.")
        if mark is None:
            await connection.execute(delete(marks).filter_by(exchange_id=exchange_id, finding=finding))
            return
        changing = {"mark": mark, "actor": actor, "at": datetime.now(UTC)}
        row = {"exchange_id": exchange_id, "finding": finding, "project": project, "user_name": exchange.user_name}
        await connection.execute(
            database.upsert(marks).on_conflict_do_update(index_elements=["exchange_id", "finding"], set_=changing),
            row | changing | {"check_name": exchange.detail["findings"][finding]["check"]},
        )
