"""The stored format of what Factkeep knows of the responses, conversations and items that an upstream keeps."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlmodel import SQLModel

from factkeep.store.schema.tables import _document, _moment, _project, _table, _text


class ThreadRow(SQLModel, table=True):
    __tablename__ = "threads"
    __table_args__ = (Index("ix_threads_thread", "project", "thread", "at"),)
    project: str = _project(primary_key=True)
    # The upstream's id.
    id: str = _text(primary_key=True)
    user_name: str = _text(primary_key=True)
    # The conversation, or the first response of a chain. Empty for an item.
    thread: str = _text()
    at: datetime = _moment(index=True)
    document: dict[str, Any] = _document()


threads = _table(ThreadRow)
