"""The stored format of what learning keeps outside the ledger, for the retention period."""

from datetime import datetime

from sqlmodel import SQLModel

from factkeep.store.schema.tables import _count, _moment, _project, _table, _text


class TaughtRow(SQLModel, table=True):
    """A message that has taught its lessons, by a digest of the history up to it."""

    __tablename__ = "taught"
    key: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    at: datetime = _moment(index=True)


class KeptRow(SQLModel, table=True):
    """A conversation's evidence, or the mark of something that the model saved for a user."""

    __tablename__ = "kept"
    key: str = _text(primary_key=True)
    # A digest of the project, the user and the conversation.
    holder: str = _text(index=True)
    project: str = _project()
    user_name: str = _text()
    at: datetime = _moment(index=True)
    position: int = _count()
    kind: str = _text()
    text: str = _text()
    tool: str = _text()
    arguments: str = _text()


taught, kept = _table(TaughtRow), _table(KeptRow)
