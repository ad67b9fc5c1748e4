"""Which rows are a user's. It is read from the tables' own columns, so that a new table cannot be overlooked."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Table, false, or_, select

from factkeep.store.schema import tables

_METADATA = tables.projects.metadata
# They hold nothing that a user said, and no user's name.
IMPERSONAL = frozenset({"projects", "policies", "sources", "ledger", "erasures", "access", "admin_tokens"})
IMPERSONAL |= {"imported_files", "joined_slots", "rival_searches"}
# Erasure has a step of its own for each.
APART = frozenset({"users", "ledger_payloads", "belief_sets"})
# What a request writes beside the ledger and its own record.
_CONVERSATION_STATE = frozenset({"injections", "kept", "taught", "showings", "approvals", "threads"})


def _names_user(table: Table) -> bool:
    return "project" in table.c and "user_name" in table.c


def _owners(table: Table) -> Iterator[tuple[str, Table, str]]:
    """Each column that refers to a row which may be a user's, with that row's table and key."""
    for key in table.foreign_keys:
        if key.column.table is not table and is_personal(key.column.table):
            yield key.parent.name, key.column.table, key.column.name


def is_personal(table: Table) -> bool:
    return table.name not in IMPERSONAL | APART and (_names_user(table) or any(_owners(table)))


def personal() -> list[Table]:
    """In an order in which their rows can be deleted."""
    return [table for table in reversed(_METADATA.sorted_tables) if is_personal(table)]


def unclassified() -> list[str]:
    known = IMPERSONAL | APART | {table.name for table in personal()}
    return sorted(_METADATA.tables.keys() - known)


def conversation_state() -> list[Table]:
    return [table for table in personal() if table.name in _CONVERSATION_STATE]


def rows_of(table: Table, project: str, user: str) -> ColumnElement[bool]:
    """The rows that name the user, and those that refer to such a row."""
    own = (table.c.project == project) & (table.c.user_name == user) if _names_user(table) else false()
    referring = (
        table.c[column].in_(select(owner.c[key]).where(rows_of(owner, project, user)))
        for column, owner, key in _owners(table)
    )
    return or_(own, *referring)
