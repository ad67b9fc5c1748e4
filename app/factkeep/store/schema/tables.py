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


# Keys, admin tokens and each project's upstream.


class AccessRow(SQLModel, table=True):
    __tablename__ = "access"
    project: str = _project(primary_key=True)
    # The project's revision at its last change of access. Other processes watch this.
    revision: int = _count()
    # Outlives the keys themselves, so that erasing the last one does not open the server again.
    was_keyed: bool
    upstream: str | None = _text()
    upstream_key: str | None = _text()


class KeyRow(SQLModel, table=True):
    __tablename__ = "api_keys"
    __table_args__ = (Index("ix_api_keys_revision", "project", "revision"),)
    id: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    revision: int = _count()
    # Cleared on revocation, after which the same key can be registered anew.
    digest: str | None = _text(index=True, unique=True)
    hint: str = _text()
    issued: bool
    label: str | None = _text()
    policy: dict[str, Any] = _document()
    requests_per_minute: int | None = _count()
    created_at: datetime = _moment()
    revoked_at: datetime | None = _moment()


class AdminTokenRow(SQLModel, table=True):
    __tablename__ = "admin_tokens"
    id: str = _text(primary_key=True)
    # Null: every project.
    project: str | None = _project()
    digest: str = _text()
    hint: str = _text()
    read_only: bool
    label: str | None = _text()
    created_at: datetime = _moment()
    revoked_at: datetime | None = _moment()


# Receipts, agents' tokens, plans shown in chat, and erasures.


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


# What follows from a belief or a reply: derivations, things to verify and obligations.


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


# Rivals that their wording hides, and users' reports against a belief.


class JoinedSlotRow(SQLModel, table=True):
    """Two slots were found to be about one thing. Claims that read as the first are filed in the second."""

    __tablename__ = "joined_slots"
    project: str = _project(primary_key=True)
    slot: str = _text(primary_key=True)
    joined_to: str = _text()


class RivalSearchRow(SQLModel, table=True):
    """The last belief that was searched for rivals, in the order in which beliefs changed."""

    __tablename__ = "rival_searches"
    project: str = _project(primary_key=True)
    revision: int = _count()
    number: int = _count()
    # Beliefs with lower numbers were stored before there was a search. Rivals among them are only listed.
    only_listed_below: int = _count()


class DoubtReportRow(SQLModel, table=True):
    """One user gave another value for a belief. It is kept apart from the doubt, so that it goes with that user."""

    __tablename__ = "doubt_reports"
    doubt_id: str = _text(primary_key=True, foreign_key="doubts.id", ondelete="CASCADE")
    # A digest of the user or, where there is none, the conversation.
    reporter: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    value_key: str = _text()
    # The belief, with their value in the place of its own.
    statement: str = _text()
    at: datetime = _moment()


# Held tool calls.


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


# Import records.


class ImportedRow(SQLModel, table=True):
    """An assertion came from a file. It goes with its assertion, and so with an erased user."""

    __tablename__ = "imported_assertions"
    __table_args__ = (Index("ix_imported_assertions_holder", "project", "holder"),)
    assertion_id: str = _text(primary_key=True, foreign_key="assertions.id", ondelete="CASCADE")
    project: str = _project()
    # Digests of the series, name and source of the file that lists it, or "" once none does.
    holder: str = _text()


class ImportedFileRow(SQLModel, table=True):
    """A file whose lines are on record. Its holder is worked out from these."""

    __tablename__ = "imported_files"
    project: str = _project(primary_key=True)
    source: str = _text(primary_key=True)
    # "" for a file that was imported alone.
    folder: str = _text(primary_key=True)
    path: str = _text(primary_key=True)


# What the judge says off the request path.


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


# An operator's judgement on a finding.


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


# What learning keeps outside the ledger, for the retention period.


class TaughtRow(SQLModel, table=True):
    """A message that has taught its lessons, by a digest of the history up to it."""

    __tablename__ = "taught"
    key: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    at: datetime = _moment(index=True)


class KeptRow(SQLModel, table=True):
    """A conversation's evidence, or the mark of something that the model saved for a user."""

    __tablename__ = "kept"
    key: str = _text(primary_key=True)
    # A digest of the project, the user and the conversation.
    holder: str = _text(index=True)
    project: str = _project()
    user_name: str = _text()
    at: datetime = _moment(index=True)
    position: int = _count()
    kind: str = _text()
    text: str = _text()
    tool: str = _text()
    arguments: str = _text()


# What Factkeep knows of the responses, conversations and items that an upstream keeps.


class ThreadRow(SQLModel, table=True):
    __tablename__ = "threads"
    __table_args__ = (Index("ix_threads_thread", "project", "thread", "at"),)
    project: str = _project(primary_key=True)
    # The upstream's id.
    id: str = _text(primary_key=True)
    user_name: str = _text(primary_key=True)
    # The conversation, or the first response of a chain. Empty for an item.
    thread: str = _text()
    at: datetime = _moment(index=True)
    document: dict[str, Any] = _document()


# The beliefs' embeddings.


class EmbeddingRow(SQLModel, table=True):
    """A vector gives away its text, so it goes with its belief."""

    __tablename__ = "embeddings"
    belief_id: str = _text(primary_key=True, foreign_key="beliefs.id", ondelete="CASCADE")
    project: str = _project()
    user_name: str = _text()
    # Of the model and the text. With either changed, the vector is made again.
    digest: bytes = Field(sa_type=LargeBinary)
    # One signed byte a dimension.
    vector: bytes = Field(sa_type=LargeBinary)


def _table(row: type[SQLModel]) -> Table:
    return SQLModel.metadata.tables[str(row.__tablename__)]


projects, policies, sources = _table(ProjectRow), _table(PolicyRow), _table(SourceRow)
beliefs, assertions, users = _table(BeliefRow), _table(AssertionRow), _table(UserRow)
ledger, payloads = _table(LedgerRow), _table(PayloadRow)
exchanges, belief_sets, injections = _table(ExchangeRow), _table(BeliefSetRow), _table(InjectionRow)
access, api_keys, admin_tokens = _table(AccessRow), _table(KeyRow), _table(AdminTokenRow)
receipts, agent_tokens = _table(ReceiptRow), _table(AgentTokenRow)
showings, erasures = _table(ShowingRow), _table(ErasureRow)
derivations, withdrawals = _table(DerivationRow), _table(WithdrawalRow)
doubts, obligations = _table(DoubtRow), _table(ObligationRow)
joined_slots, rival_searches, doubt_reports = _table(JoinedSlotRow), _table(RivalSearchRow), _table(DoubtReportRow)
approvals = _table(ApprovalRow)
imported, imported_files = _table(ImportedRow), _table(ImportedFileRow)
audits, hypotheses = _table(AuditRow), _table(HypothesisRow)
marks = _table(MarkRow)
taught, kept = _table(TaughtRow), _table(KeptRow)
threads = _table(ThreadRow)
embeddings = _table(EmbeddingRow)
