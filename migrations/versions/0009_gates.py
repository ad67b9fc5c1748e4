"""Held tool calls and the responses that Factkeep has seen."""

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    pass


def downgrade() -> None:
    pass
