"""Derivations, undoable retractions, things to verify and obligations."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _required(*names: str) -> list[sa.Column]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _refers(table: str, column: str, target: str, ondelete: str | None = None) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [target], name=op.f(f"fk_{table}_{column}"), ondelete=ondelete)


def _item(table: str) -> list[sa.schema.SchemaItem]:
    return [
        *_required("id", "project", "kind", "user_name", "conversation", "status"),
        sa.Column("raised_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("closed_at", sa.DateTime(timezone=True)),
        sa.Column("closed_reason", sa.Text()),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
        _refers(table, "project", "projects.name"),
    ]


def upgrade() -> None:
    op.create_table(
        "derivations",
        *_required("assertion_id", "premise_id"),
        sa.PrimaryKeyConstraint("assertion_id", "premise_id", name=op.f("pk_derivations")),
        _refers("derivations", "assertion_id", "assertions.id", "CASCADE"),
        _refers("derivations", "premise_id", "beliefs.id", "CASCADE"),
    )
    op.create_index(op.f("ix_derivations_premise_id"), "derivations", ["premise_id"])
    op.create_table(
        "withdrawals",
        *_required("assertion_id"),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("assertion_id", name=op.f("pk_withdrawals")),
        _refers("withdrawals", "assertion_id", "assertions.id", "CASCADE"),
    )
    op.execute("INSERT INTO withdrawals (assertion_id, revision) SELECT id, 0 FROM assertions WHERE retracted")
    op.create_table(
        "doubts",
        *_item("doubts"),
        *_required("key", "statement", "slot", "reason"),
        *(sa.Column(name, sa.Text()) for name in ("belief_id", "rival_id", "exchange_id")),
        *(sa.Column(name, sa.DateTime(timezone=True)) for name in ("seen_at", "looked_up_at")),
        sa.Column("lookups", sa.Integer(), nullable=False),
    )
    op.create_index("ix_doubts_key", "doubts", ["project", "key"], unique=True)
    op.create_index("ix_doubts_slot", "doubts", ["project", "status", "slot"])
    op.create_index(op.f("ix_doubts_belief_id"), "doubts", ["belief_id"])
    op.create_table(
        "obligations",
        *_item("obligations"),
        *_required("text", "exchange_id"),
        sa.Column("revision", sa.BigInteger(), nullable=False),
    )
    op.create_index("ix_obligations_revision", "obligations", ["project", "revision"])
    op.create_index("ix_obligations_user", "obligations", ["project", "user_name", "conversation"])


def downgrade() -> None:
    for table in ("obligations", "doubts", "withdrawals", "derivations"):
        op.drop_table(table)
