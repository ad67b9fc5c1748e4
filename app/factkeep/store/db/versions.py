"""The table that says which format a store has."""

from collections.abc import Collection

import sqlalchemy as sa

# Alembic's default name belongs to whichever app in the database took it first.
TABLE = "factkeep_version"
_SHARED_TABLE = "alembic_version"
# Every format has had these.
_OURS = ("belief_sets", "ledger_payloads", "assertions")


def adopt(connection: sa.Connection, revisions: Collection[str]) -> None:
    """Moves the version of a store that keeps it under the default name. Another app's version stays as it is."""
    has = sa.inspect(connection).has_table
    if has(TABLE) or not all(map(has, (_SHARED_TABLE, *_OURS))):
        return
    shared, own = (
        sa.Table(name, sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True))
        for name in (_SHARED_TABLE, TABLE)
    )
    is_ours = shared.c.version_num.in_(revisions)
    own.create(connection)
    connection.execute(own.insert().from_select(["version_num"], sa.select(shared).where(is_ours)))
    connection.execute(shared.delete().where(is_ours))
    if connection.scalar(sa.select(shared)) is None:
        shared.drop(connection)
