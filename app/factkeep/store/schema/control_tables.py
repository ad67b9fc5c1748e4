"""The stored format of receipts, agents' tokens, plans shown in chat, and erasures."""

from datetime import datetime

from sqlalchemy import Index
from sqlmodel import SQLModel

from factkeep.store.schema.tables import _count, _moment, _project, _table, _text


class ReceiptRow(SQLModel, table=True):
    """Where the ledger records an applied plan. The receipt is read from there."""

    __tablename__ = "receipts"
    project: str = _project(primary_key=True)
    plan_id: str = _text(primary_key=True)
    # Set where every belief in the plan is this user's.
    user_name: str = _text()
    seq: int = _count()


class AgentTokenRow(SQLModel, table=True):
    __tablename__ = "agent_tokens"
    id: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    digest: str = _text(index=True)
    created_at: datetime = _moment()
    expires_at: datetime = _moment()


class ShowingRow(SQLModel, table=True):
    """A delivered reply that held a plan's id, and what the user answered. It keeps the words of neither."""

    __tablename__ = "showings"
    __table_args__ = (Index("ix_showings_plan", "project", "user_name", "plan_id"),)
    id: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    conversation: str = _text()
    plan_id: str = _text()
    # Separated by spaces.
    handles: str = _text()
    reply_digest: str = _text()
    shown_in: str = _text()
    at: datetime = _moment(index=True)
    answered_in: str | None = _text()
    agreed: bool


class ErasureRow(SQLModel, table=True):
    """A user's latest erasure, by which workers find their own copies and refuse what arrives late."""

    __tablename__ = "erasures"
    project: str = _project(primary_key=True)
    # A digest of the project and the user's name.
    mark: str = _text(primary_key=True)
    at: datetime = _moment()
    revision: int = _count()
    # When something of theirs was last removed: at the erasure, or after a request that outlived it.
    swept_at: datetime = _moment(index=True)
    # SQLite's files have been cleaned since then.
    scrubbed: bool


receipts, agent_tokens = _table(ReceiptRow), _table(AgentTokenRow)
showings, erasures = _table(ShowingRow), _table(ErasureRow)
