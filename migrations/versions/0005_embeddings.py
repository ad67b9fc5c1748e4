"""Embeddings of beliefs."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "embeddings",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("belief_id", "project", "user_name")),
        *(sa.Column(name, sa.LargeBinary(), nullable=False) for name in ("digest", "vector")),
        sa.ForeignKeyConstraint(
            ["belief_id"], ["beliefs.id"], name=op.f("fk_embeddings_belief_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_embeddings_project")),
        sa.PrimaryKeyConstraint("belief_id", name=op.f("pk_embeddings")),
    )


def downgrade() -> None:
    op.drop_table("embeddings")
