"""The judge's audits of replies, and its hypotheses on users' claims."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "audits",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("exchange_id", "project", "user_name", "result")),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=True) for name in ("mark", "marked_by")),
        sa.ForeignKeyConstraint(
            ["exchange_id"], ["exchanges.id"], name=op.f("fk_audits_exchange_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_audits_project")),
        sa.PrimaryKeyConstraint("exchange_id", name=op.f("pk_audits")),
    )
    op.create_index(op.f("ix_audits_at"), "audits", ["at"])
    op.create_table(
        "hypotheses",
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("belief_id", "exchange_id", "project", "user_name", "choice")
        ),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["belief_id"], ["beliefs.id"], name=op.f("fk_hypotheses_belief_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["exchange_id"], ["exchanges.id"], name=op.f("fk_hypotheses_exchange_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_hypotheses_project")),
        sa.PrimaryKeyConstraint("belief_id", name=op.f("pk_hypotheses")),
    )
    op.create_index(op.f("ix_hypotheses_exchange_id"), "hypotheses", ["exchange_id"])


def downgrade() -> None:
    op.drop_table("hypotheses")
    op.drop_table("audits")
