"""Decided disputes, receipts, agents' tokens, plans shown in chat, and erasures."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _required(kind: sa.types.TypeEngine, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _create(table: str, key: tuple[str, ...], *columns: sa.Column) -> None:
    op.create_table(
        table,
        *_required(sa.Text(), "project"),
        *columns,
        sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{table}")),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f(f"fk_{table}_project")),
    )


def upgrade() -> None:
    text, moment, count = sa.Text(), sa.DateTime(timezone=True), sa.BigInteger()
    op.add_column("assertions", sa.Column("both_true", text))
    _create("receipts", ("project", "plan_id"), *_required(text, "plan_id", "user_name"), *_required(count, "seq"))
    _create(
        "agent_tokens",
        ("id",),
        *_required(text, "id", "user_name", "digest"),
        *_required(moment, "created_at", "expires_at"),
    )
    op.create_index(op.f("ix_agent_tokens_digest"), "agent_tokens", ["digest"])
    _create(
        "showings",
        ("id",),
        *_required(text, "id", "user_name", "conversation", "plan_id", "handles", "reply_digest", "shown_in"),
        *_required(moment, "at"),
        sa.Column("answered_in", text),
        *_required(sa.Boolean(), "agreed"),
    )
    op.create_index("ix_showings_plan", "showings", ["project", "user_name", "plan_id"])
    op.create_index(op.f("ix_showings_at"), "showings", ["at"])
    _create(
        "erasures",
        ("project", "mark"),
        *_required(text, "mark"),
        *_required(moment, "at", "swept_at"),
        *_required(count, "revision"),
        *_required(sa.Boolean(), "scrubbed"),
    )
    op.create_index(op.f("ix_erasures_swept_at"), "erasures", ["swept_at"])


def downgrade() -> None:
    for table in ("erasures", "showings", "agent_tokens", "receipts"):
        op.drop_table(table)
    op.drop_column("assertions", "both_true")
