"""Imported files by their paths, rulings, rivals in other words, and users' reports."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_TABLES = ("imported_files", "joined_slots", "rival_searches", "doubt_reports")


def _texts(*names: str) -> list[sa.Column]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _create(name: str, key: tuple[str, ...], *parts: sa.schema.SchemaItem) -> sa.Table:
    return op.create_table(
        name,
        *_texts("project"),
        *parts,
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f(f"fk_{name}_project")),
        sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{name}")),
    )


def upgrade() -> None:
    op.add_column("assertions", sa.Column("is_ruling", sa.Boolean(), nullable=False, server_default=sa.false()))
    files = _create("imported_files", ("project", "source", "folder", "path"), *_texts("source", "folder", "path"))
    _create("joined_slots", ("project", "slot"), *_texts("slot", "joined_to"))
    counts = (sa.Column(name, sa.BigInteger(), nullable=False) for name in ("revision", "number", "only_listed_below"))
    _create("rival_searches", ("project",), *counts)
    _create(
        "doubt_reports",
        ("doubt_id", "reporter"),
        *_texts("doubt_id", "reporter", "user_name", "value_key", "statement"),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["doubt_id"], ["doubts.id"], name=op.f("fk_doubt_reports_doubt_id"), ondelete="CASCADE"
        ),
    )
    op.execute(
        "INSERT INTO rival_searches (project, revision, number, only_listed_below) "
        "SELECT name, 0, 0, next_handle FROM projects"
    )
    logged = sa.text(
        "SELECT l.project, p.payload FROM ledger l JOIN ledger_payloads p ON p.project = l.project AND p.seq = l.seq "
        "WHERE l.kind = 'file.imported'"
    )
    entries = [(project, json.loads(bytes(payload))["data"]) for project, payload in op.get_bind().execute(logged)]
    known = sorted({(project, data["source"], "", data["name"]) for project, data in entries})
    if known:
        op.bulk_insert(files, [dict(zip(("project", "source", "folder", "path"), row, strict=True)) for row in known])


def downgrade() -> None:
    for name in _TABLES:
        op.drop_table(name)
    op.drop_column("assertions", "is_ruling")
