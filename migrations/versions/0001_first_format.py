"""The first stored format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_EXTENDS_CHAIN = """
    NEW.seq = COALESCE((SELECT MAX(seq) FROM ledger WHERE project = NEW.project), 0) + 1
    AND NEW.previous = COALESCE((SELECT hash FROM ledger WHERE project = NEW.project AND seq = NEW.seq - 1), '{}')
""".format("0" * 64)
_REFUSAL = "'the ledger is an append-only chain'"
_GUARDS = {
    "sqlite": [
        f"CREATE TRIGGER ledger_no_update BEFORE UPDATE ON ledger BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END",
        f"CREATE TRIGGER ledger_no_delete BEFORE DELETE ON ledger BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END",
        f"""CREATE TRIGGER ledger_chain BEFORE INSERT ON ledger WHEN NOT ({_EXTENDS_CHAIN})
            BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END""",
    ],
    "postgresql": [
        f"""CREATE FUNCTION ledger_guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF TG_OP = 'INSERT' THEN IF {_EXTENDS_CHAIN} THEN RETURN NEW; END IF; END IF;
            RAISE EXCEPTION {_REFUSAL} USING ERRCODE = 'integrity_constraint_violation';
        END $$""",
        """CREATE TRIGGER ledger_rows BEFORE INSERT OR UPDATE OR DELETE ON ledger
            FOR EACH ROW EXECUTE FUNCTION ledger_guard()""",
        "CREATE TRIGGER ledger_no_truncate BEFORE TRUNCATE ON ledger EXECUTE FUNCTION ledger_guard()",
    ],
}


def upgrade() -> None:
    op.create_table(
        "belief_sets",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("belief_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("digest", "belief_id", name=op.f("pk_belief_sets")),
    )
    with op.batch_alter_table("belief_sets", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_belief_sets_belief_id"), ["belief_id"], unique=False)

    op.create_table(
        "projects",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("next_handle", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_projects")),
    )
    op.create_table(
        "beliefs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("statement", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=True),
        sa.Column("attribute", sa.Text(), nullable=True),
        sa.Column("value", sa.Text(), nullable=True),
        sa.Column("slot", sa.Text(), nullable=False),
        sa.Column("value_key", sa.Text(), nullable=False),
        sa.Column("internal", sa.Boolean(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("reliability", sa.Float(), nullable=False),
        sa.Column("date", sa.DateTime(timezone=True), nullable=False),
        sa.Column("review_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("was_current", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_beliefs_project")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_beliefs")),
    )
    with op.batch_alter_table("beliefs", schema=None) as batch_op:
        batch_op.create_index(
            "ix_beliefs_claim", ["project", "slot", "user_name", "conversation", "value_key"], unique=True
        )
        batch_op.create_index("ix_beliefs_number", ["project", "number"], unique=True)
        batch_op.create_index("ix_beliefs_review", ["project", "review_at"], unique=False)
        batch_op.create_index("ix_beliefs_revision", ["project", "revision"], unique=False)
        batch_op.create_index("ix_beliefs_user", ["project", "user_name"], unique=False)

    op.create_table(
        "exchanges",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("caller", sa.Text(), nullable=False),
        sa.Column("link", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("injected_set", sa.Text(), nullable=False),
        sa.Column("weighed_set", sa.Text(), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_exchanges_project")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_exchanges")),
    )
    with op.batch_alter_table("exchanges", schema=None) as batch_op:
        batch_op.create_index("ix_exchanges_conversation", ["conversation", "id"], unique=False)
        batch_op.create_index(batch_op.f("ix_exchanges_link"), ["link"], unique=False)
        batch_op.create_index("ix_exchanges_user", ["project", "user_name", "id"], unique=False)
        batch_op.create_index("ix_exchanges_verdict", ["project", "verdict", "id"], unique=False)

    op.create_table(
        "injections",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("blocks", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_injections_project")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_injections")),
    )
    with op.batch_alter_table("injections", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_injections_at"), ["at"], unique=False)

    op.create_table(
        "ledger",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("belief_id", sa.Text(), nullable=True),
        sa.Column("user_id", sa.Text(), nullable=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("previous", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_ledger_project")),
        sa.PrimaryKeyConstraint("project", "seq", name=op.f("pk_ledger")),
    )
    with op.batch_alter_table("ledger", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_ledger_belief_id"), ["belief_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_ledger_user_id"), ["user_id"], unique=False)

    op.create_table(
        "ledger_payloads",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("salt", sa.LargeBinary(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_ledger_payloads_project")),
        sa.PrimaryKeyConstraint("project", "seq", name=op.f("pk_ledger_payloads")),
    )
    op.create_table(
        "policies",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_policies_project")),
        sa.PrimaryKeyConstraint("project", "version", name=op.f("pk_policies")),
    )
    op.create_table(
        "sources",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("document", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_sources_project")),
        sa.PrimaryKeyConstraint("project", "name", name=op.f("pk_sources")),
    )
    op.create_table(
        "users",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("opaque_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["project"], ["projects.name"], name=op.f("fk_users_project")),
        sa.PrimaryKeyConstraint("project", "name", name=op.f("pk_users")),
    )
    op.create_table(
        "assertions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("belief_id", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=False),
        sa.Column("asserted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("as_of", sa.DateTime(timezone=True), nullable=True),
        sa.Column("valid_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("reference", sa.Text(), nullable=True),
        sa.Column("exchange_id", sa.Text(), nullable=True),
        sa.Column("retracted", sa.Boolean(), nullable=False),
        sa.Column("quarantine", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["belief_id"], ["beliefs.id"], name=op.f("fk_assertions_belief_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_assertions")),
    )
    with op.batch_alter_table("assertions", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_assertions_belief_id"), ["belief_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_assertions_source"), ["source"], unique=False)
    for guard in _GUARDS[op.get_bind().dialect.name]:
        op.execute(guard)
