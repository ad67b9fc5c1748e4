"""The stored format of what the judge says off the request path."""

from datetime import datetime
from typing import Any

from sqlmodel import SQLModel

from factkeep.store.schema.tables import _document, _moment, _project, _table, _text


class AuditRow(SQLModel, table=True):
    """It goes with its exchange, at the end of the retention period or when the user is erased."""

    __tablename__ = "audits"
    exchange_id: str = _text(primary_key=True, foreign_key="exchanges.id", ondelete="CASCADE")
    project: str = _project()
    user_name: str = _text()
    at: datetime = _moment(index=True)
    result: str = _text()
    detail: dict[str, Any] = _document()
    # An operator's word on whether the judge was right.
    mark: str | None = _text()
    marked_by: str | None = _text()


class HypothesisRow(SQLModel, table=True):
    """Why a user may have made a claim that the record rules out. It goes with the claim, or with the exchange."""

    __tablename__ = "hypotheses"
    belief_id: str = _text(primary_key=True, foreign_key="beliefs.id", ondelete="CASCADE")
    exchange_id: str = _text(foreign_key="exchanges.id", ondelete="CASCADE", index=True)
    project: str = _project()
    user_name: str = _text()
    at: datetime = _moment()
    choice: str = _text()
    detail: dict[str, Any] = _document()


audits, hypotheses = _table(AuditRow), _table(HypothesisRow)
