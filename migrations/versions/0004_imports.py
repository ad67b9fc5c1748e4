"""Which file holds each imported assertion."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_TABLE = "imported_assertions"


def upgrade() -> None:
    op.create_table(
        _TABLE,
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("assertion_id", "project", "holder")),
        sa.ForeignKeyConstraint(
            ["assertion_id"], ["assertions.id"], name=op.f(f"fk_{_TABLE}_assertion_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f(f"fk_{_TABLE}_project")),
        sa.PrimaryKeyConstraint("assertion_id", name=op.f(f"pk_{_TABLE}")),
    )
    op.create_index(f"ix_{_TABLE}_holder", _TABLE, ["project", "holder"])


def downgrade() -> None:
    op.drop_table(_TABLE)
