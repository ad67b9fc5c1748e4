"""Which messages have taught, and the evidence that is kept for conversations."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _required(*names: str) -> list[sa.Column]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _create(table: str, *columns: sa.Column) -> None:
    op.create_table(
        table,
        *_required("key", "project", "user_name"),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        *columns,
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f(f"fk_{table}_project")),
        sa.PrimaryKeyConstraint("key", name=op.f(f"pk_{table}")),
    )
    op.create_index(op.f(f"ix_{table}_at"), table, ["at"])


def upgrade() -> None:
    _create("taught")
    _create(
        "kept",
        sa.Column("position", sa.BigInteger(), nullable=False),
        *_required("holder", "kind", "text", "tool", "arguments"),
    )
    op.create_index(op.f("ix_kept_holder"), "kept", ["holder"])
