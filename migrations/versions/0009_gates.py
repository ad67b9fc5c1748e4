"""Held tool calls and the responses that Factkeep has seen."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def _texts(*names: str) -> list[sa.Column]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "approvals",
        *_texts("id", "project", "user_name", "conversation", "request", "caller", "exchange_id"),
        *_texts("tool", "arguments", "status"),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("decided_at", sa.DateTime(timezone=True)),
        sa.Column("decided_by", sa.Text()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_approvals")),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_approvals_project")),
    )
    op.create_index("ix_approvals_status", "approvals", ["project", "status", "user_name"])
    op.create_table(
        "threads",
        *_texts("project", "id", "user_name", "thread"),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("project", "id", "user_name", name=op.f("pk_threads")),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_threads_project")),
    )
    op.create_index("ix_threads_thread", "threads", ["project", "thread", "at"])
    op.create_index(op.f("ix_threads_at"), "threads", ["at"])


def downgrade() -> None:
    op.drop_table("threads")
    op.drop_table("approvals")
