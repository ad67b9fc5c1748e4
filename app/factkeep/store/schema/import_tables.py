"""The stored format of import records."""

from sqlalchemy import Index
from sqlmodel import SQLModel

from factkeep.store.schema.tables import _project, _table, _text


class ImportedRow(SQLModel, table=True):
    """An assertion came from a file. It goes with its assertion, and so with an erased user."""

    __tablename__ = "imported_assertions"
    __table_args__ = (Index("ix_imported_assertions_holder", "project", "holder"),)
    assertion_id: str = _text(primary_key=True, foreign_key="assertions.id", ondelete="CASCADE")
    project: str = _project()
    # Digests of the series, name and source of the file that lists it, or "" once none does.
    holder: str = _text()


class ImportedFileRow(SQLModel, table=True):
    """A file whose lines are on record. Its holder is worked out from these."""

    __tablename__ = "imported_files"
    project: str = _project(primary_key=True)
    source: str = _text(primary_key=True)
    # "" for a file that was imported alone.
    folder: str = _text(primary_key=True)
    path: str = _text(primary_key=True)


imported, imported_files = _table(ImportedRow), _table(ImportedFileRow)
