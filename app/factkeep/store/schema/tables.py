"""The stored format. Any change here needs a migration: what one release stored, every later one must open.

Names of users and conversations are "" where there is none, so that unique indexes cover them.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, DateTime, Dialect, Index, LargeBinary, Table, Text, TypeDecorator, false
from sqlmodel import Field, SQLModel

SQLModel.metadata.naming_convention = {
    "ix": "ix_%(column_0_label)s",
    "pk": "pk_%(table_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
}


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite forgets the zone, so it is put back on reading."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value and not value.tzinfo else value


def _text(**options: Any) -> Any:
    return Field(sa_type=Text, **options)


def _project(**options: Any) -> Any:
    return _text(foreign_key="projects.name", **options)


def _moment(**options: Any) -> Any:
    return Field(sa_type=Moment, **options)


def _count(**options: Any) -> Any:
    return Field(sa_type=BigInteger, **options)


def _document() -> Any:
    return Field(sa_type=JSON)


class ProjectRow(SQLModel, table=True):
    __tablename__ = "projects"
    name: str = _text(primary_key=True)
    created_at: datetime = _moment()
    # Raised by every change. Raising it is also the lock that puts a project's changes in order.
    revision: int = _count()
    next_handle: int = _count()


class PolicyRow(SQLModel, table=True):
    __tablename__ = "policies"
    project: str = _project(primary_key=True)
    version: int = _count(primary_key=True)
    document: dict[str, Any] = _document()
    created_at: datetime = _moment()
    actor: str = _text()
    reason: str = _text()


class SourceRow(SQLModel, table=True):
    __tablename__ = "sources"
    project: str = _project(primary_key=True)
    name: str = _text(primary_key=True)
    document: dict[str, Any] = _document()


class BeliefRow(SQLModel, table=True):
    """A claim. The columns from `status` on are derived from its assertions, and kept for queries."""

    __tablename__ = "beliefs"
    __table_args__ = (
        Index("ix_beliefs_claim", "project", "slot", "user_name", "conversation", "value_key", unique=True),
        Index("ix_beliefs_number", "project", "number", unique=True),
        Index("ix_beliefs_revision", "project", "revision"),
        Index("ix_beliefs_user", "project", "user_name"),
        Index("ix_beliefs_review", "project", "review_at"),
    )
    id: str = _text(primary_key=True)
    project: str = _project()
    number: int = _count()
    user_name: str = _text()
    conversation: str = _text()
    statement: str = _text()
    subject: str | None = _text()
    attribute: str | None = _text()
    value: str | None = _text()
    slot: str = _text()
    value_key: str = _text()
    internal: bool
    status: str = _text()
    reason: str = _text()
    source: str = _text()
    reliability: float
    date: datetime = _moment()
    review_at: datetime | None = _moment()
    was_current: bool
    revision: int = _count()


class AssertionRow(SQLModel, table=True):
    __tablename__ = "assertions"
    id: str = _text(primary_key=True)
    belief_id: str = _text(foreign_key="beliefs.id", index=True)
    source: str = _text(index=True)
    speaker: str = _text()
    asserted_at: datetime = _moment()
    as_of: datetime | None = _moment()
    valid_until: datetime | None = _moment()
    reference: str | None = _text()
    exchange_id: str | None = _text()
    retracted: bool
    quarantine: str | None = _text()
    both_true: str | None = _text()
    is_ruling: bool = Field(sa_column_kwargs={"server_default": false()})


class UserRow(SQLModel, table=True):
    """The only link from a user's name to the opaque id that the ledger knows them by."""

    __tablename__ = "users"
    project: str = _project(primary_key=True)
    name: str = _text(primary_key=True)
    opaque_id: str = _text()


class LedgerRow(SQLModel, table=True):
    """Triggers refuse any update or delete, and any insert that does not extend the chain."""

    __tablename__ = "ledger"
    project: str = _project(primary_key=True)
    seq: int = _count(primary_key=True)
    format: int
    at: str = _text()
    kind: str = _text()
    belief_id: str | None = _text(index=True)
    user_id: str | None = _text(index=True)
    digest: str = _text()
    previous: str = _text()
    hash: str = _text()


class PayloadRow(SQLModel, table=True):
    """What a ledger entry says. Deleting it with its salt leaves a chain that verifies and reveals nothing."""

    __tablename__ = "ledger_payloads"
    project: str = _project(primary_key=True)
    seq: int = _count(primary_key=True)
    salt: bytes = Field(sa_type=LargeBinary)
    payload: bytes = Field(sa_type=LargeBinary)


class ExchangeRow(SQLModel, table=True):
    __tablename__ = "exchanges"
    __table_args__ = (
        Index("ix_exchanges_verdict", "project", "verdict", "id"),
        Index("ix_exchanges_user", "project", "user_name", "id"),
        Index("ix_exchanges_conversation", "conversation", "id"),
    )
    # Starts with the time, so the order of ids is the order of arrival.
    id: str = _text(primary_key=True)
    project: str = _project()
    at: datetime = _moment()
    user_name: str = _text()
    conversation: str = _text()
    caller: str = _text()
    # A digest of the history up to the end of this reply, by which the next request is recognised.
    link: str = _text(index=True)
    verdict: str = _text()
    injected_set: str = _text()
    weighed_set: str = _text()
    detail: dict[str, Any] = _document()


class BeliefSetRow(SQLModel, table=True):
    """Most exchanges carry the same beliefs as the one before, so each distinct set is stored once."""

    __tablename__ = "belief_sets"
    digest: str = _text(primary_key=True)
    belief_id: str = _text(primary_key=True, index=True)
    position: int


class InjectionRow(SQLModel, table=True):
    """Blocks that were sent upstream, and must be sent again unchanged when the conversation goes on."""

    __tablename__ = "injections"
    key: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    at: datetime = _moment(index=True)
    blocks: list[Any] = _document()


def _table(row: type[SQLModel]) -> Table:
    return SQLModel.metadata.tables[str(row.__tablename__)]


projects, policies, sources = _table(ProjectRow), _table(PolicyRow), _table(SourceRow)
beliefs, assertions, users = _table(BeliefRow), _table(AssertionRow), _table(UserRow)
ledger, payloads = _table(LedgerRow), _table(PayloadRow)
exchanges, belief_sets, injections = _table(ExchangeRow), _table(BeliefSetRow), _table(InjectionRow)

# Last, since it builds on the above. Importing it completes the metadata.
import factkeep.store.schema.access_tables  # noqa: E402
import factkeep.store.schema.control_tables  # noqa: E402
import factkeep.store.schema.embedding_tables  # noqa: E402
import factkeep.store.schema.followup_tables  # noqa: E402
import factkeep.store.schema.gate_tables  # noqa: E402
import factkeep.store.schema.import_tables  # noqa: E402
import factkeep.store.schema.judge_tables  # noqa: E402
import factkeep.store.schema.learning_tables  # noqa: E402
import factkeep.store.schema.mark_tables  # noqa: E402
import factkeep.store.schema.rival_tables  # noqa: E402
import factkeep.store.schema.thread_tables  # noqa: E402, F401
