"""Keys, admin tokens and each project's upstream."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def _create(table: str, key: str, *columns: sa.Column) -> None:
    op.create_table(
        table,
        *columns,
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f(f"fk_{table}_project")),
        sa.PrimaryKeyConstraint(key, name=op.f(f"pk_{table}")),
    )


def _credential() -> list[sa.Column]:
    return [
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("hint", sa.Text(), nullable=False),
        sa.Column("label", sa.Text()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revoked_at", sa.DateTime(timezone=True)),
    ]


def upgrade() -> None:
    _create(
        "access",
        "project",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("was_keyed", sa.Boolean(), nullable=False),
        sa.Column("upstream", sa.Text()),
        sa.Column("upstream_key", sa.Text()),
    )
    _create(
        "api_keys",
        "id",
        *_credential(),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text()),
        sa.Column("issued", sa.Boolean(), nullable=False),
        sa.Column("policy", sa.JSON(), nullable=False),
        sa.Column("requests_per_minute", sa.BigInteger()),
    )
    op.create_index(op.f("ix_api_keys_digest"), "api_keys", ["digest"], unique=True)
    op.create_index("ix_api_keys_revision", "api_keys", ["project", "revision"])
    _create(
        "admin_tokens",
        "id",
        *_credential(),
        sa.Column("project", sa.Text()),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("read_only", sa.Boolean(), nullable=False),
    )


def downgrade() -> None:
    for table in ("admin_tokens", "api_keys", "access"):
        op.drop_table(table)
