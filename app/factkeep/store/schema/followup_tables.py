"""The stored format of what follows from a belief or a reply: derivations, things to verify and obligations."""

from datetime import datetime

from sqlalchemy import Index
from sqlmodel import SQLModel

from factkeep.store.schema.tables import _count, _moment, _project, _table, _text


class DerivationRow(SQLModel, table=True):
    """An assertion was worked out from a belief, and falls with it."""

    __tablename__ = "derivations"
    assertion_id: str = _text(primary_key=True, foreign_key="assertions.id", ondelete="CASCADE")
    premise_id: str = _text(primary_key=True, foreign_key="beliefs.id", ondelete="CASCADE", index=True)


class WithdrawalRow(SQLModel, table=True):
    """An assertion was retracted itself, rather than through a premise."""

    __tablename__ = "withdrawals"
    assertion_id: str = _text(primary_key=True, foreign_key="assertions.id", ondelete="CASCADE")
    # The project's revision, which tells one retraction of a belief from the next.
    revision: int = _count()


class DoubtRow(SQLModel, table=True):
    __tablename__ = "doubts"
    __table_args__ = (
        Index("ix_doubts_key", "project", "key", unique=True),
        Index("ix_doubts_slot", "project", "status", "slot"),
    )
    id: str = _text(primary_key=True)
    project: str = _project()
    key: str = _text()
    kind: str = _text()
    user_name: str = _text()
    conversation: str = _text()
    statement: str = _text()
    slot: str = _text()
    reason: str = _text()
    belief_id: str | None = _text(index=True)
    rival_id: str | None = _text()
    exchange_id: str | None = _text()
    # The date of the evidence that raised it. Only a word at least as new can answer that.
    seen_at: datetime | None = _moment()
    raised_at: datetime = _moment()
    status: str = _text()
    closed_at: datetime | None = _moment()
    closed_reason: str | None = _text()
    lookups: int
    looked_up_at: datetime | None = _moment()


class ObligationRow(SQLModel, table=True):
    __tablename__ = "obligations"
    __table_args__ = (
        Index("ix_obligations_revision", "project", "revision"),
        Index("ix_obligations_user", "project", "user_name", "conversation"),
    )
    id: str = _text(primary_key=True)
    project: str = _project()
    kind: str = _text()
    user_name: str = _text()
    conversation: str = _text()
    text: str = _text()
    exchange_id: str = _text()
    raised_at: datetime = _moment()
    status: str = _text()
    closed_at: datetime | None = _moment()
    closed_reason: str | None = _text()
    revision: int = _count()


derivations, withdrawals = _table(DerivationRow), _table(WithdrawalRow)
doubts, obligations = _table(DoubtRow), _table(ObligationRow)
