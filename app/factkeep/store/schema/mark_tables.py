"""The stored format of an operator's judgement on a finding."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from factkeep.store.schema.tables import _moment, _project, _table, _text


class MarkRow(SQLModel, table=True):
    """It goes with its exchange, at the end of the retention period or when the user is erased."""

    __tablename__ = "marks"
    exchange_id: str = _text(primary_key=True, foreign_key="exchanges.id", ondelete="CASCADE")
    # The finding's place in the exchange's list.
    finding: int = Field(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    check_name: str = _text()
    mark: str = _text()
    actor: str = _text()
    at: datetime = _moment()


marks = _table(MarkRow)
