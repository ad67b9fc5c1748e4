"""An operator's word on whether a finding was right. It changes no verdict and no belief."""

from datetime import UTC, datetime

from sqlalchemy import delete, select

from factkeep.errors import NotFound
from factkeep.store.db.database import Database, require_row
from factkeep.store.schema import tables
from factkeep.store.schema.tables import marks


async def set_mark(
    database: Database, project: str, exchange_id: str, finding: int, mark: str | None, actor: str
) -> None:
    """None takes the mark away."""
    exchanges, missing = tables.exchanges.c, NotFound(f"There is no exchange {exchange_id!r}.")
    query = select(exchanges.user_name, exchanges.detail).filter_by(project=project, id=exchange_id)
    async with database.writing() as connection:
        # Locked, so that retention or erasure cannot remove it before the mark is written.
        exchange = await require_row(connection, query.with_for_update(read=True), missing)
        if not 0 <= finding < len(exchange.detail["findings"]):
            raise NotFound(f"The exchange has no finding {finding}. They are numbered from 0.")
        if mark is None:
            await connection.execute(delete(marks).filter_by(exchange_id=exchange_id, finding=finding))
            return
        changing = {"mark": mark, "actor": actor, "at": datetime.now(UTC)}
        row = {"exchange_id": exchange_id, "finding": finding, "project": project, "user_name": exchange.user_name}
        row["check_name"] = exchange.detail["findings"][finding]["check"]
        await connection.execute(database.overwrite(marks, changing), row | changing)
