"""The stored format of held tool calls."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlmodel import SQLModel

from factkeep.store.schema.tables import _document, _moment, _project, _table, _text


class ApprovalRow(SQLModel, table=True):
    __tablename__ = "approvals"
    __table_args__ = (Index("ix_approvals_status", "project", "status", "user_name"),)
    id: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    conversation: str = _text()
    # Digests of the request that was held, by which its retry is known, and of the key that sent it.
    request: str = _text()
    caller: str = _text()
    exchange_id: str = _text()
    tool: str = _text()
    arguments: str = _text()
    # The reasons for the hold, and the form in which the call came.
    detail: dict[str, Any] = _document()
    status: str = _text()
    created_at: datetime = _moment()
    expires_at: datetime = _moment()
    decided_at: datetime | None = _moment()
    decided_by: str | None = _text()


approvals = _table(ApprovalRow)
