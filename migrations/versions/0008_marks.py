"""Operators' marks on findings."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "marks",
        sa.Column("exchange_id", sa.Text(), nullable=False),
        sa.Column("finding", sa.Integer(), nullable=False),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("project", "user_name", "check_name", "mark", "actor")
        ),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["exchange_id"], ["exchanges.id"], name=op.f("fk_marks_exchange_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_marks_project")),
        sa.PrimaryKeyConstraint("exchange_id", "finding", name=op.f("pk_marks")),
    )


def downgrade() -> None:
    op.drop_table("marks")
