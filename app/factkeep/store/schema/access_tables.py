"""The stored format of keys, admin tokens and each project's upstream."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlmodel import SQLModel

from factkeep.store.schema.tables import _count, _document, _moment, _project, _table, _text


class AccessRow(SQLModel, table=True):
    __tablename__ = "access"
    project: str = _project(primary_key=True)
    # The project's revision at its last change of access. Other processes watch this.
    revision: int = _count()
    # Outlives the keys themselves, so that erasing the last one does not open the server again.
    was_keyed: bool
    upstream: str | None = _text()
    upstream_key: str | None = _text()


class KeyRow(SQLModel, table=True):
    __tablename__ = "api_keys"
    __table_args__ = (Index("ix_api_keys_revision", "project", "revision"),)
    id: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    revision: int = _count()
    # Cleared on revocation, after which the same key can be registered anew.
    digest: str | None = _text(index=True, unique=True)
    hint: str = _text()
    issued: bool
    label: str | None = _text()
    policy: dict[str, Any] = _document()
    requests_per_minute: int | None = _count()
    created_at: datetime = _moment()
    revoked_at: datetime | None = _moment()


class AdminTokenRow(SQLModel, table=True):
    __tablename__ = "admin_tokens"
    id: str = _text(primary_key=True)
    # Null: every project.
    project: str | None = _project()
    digest: str = _text()
    hint: str = _text()
    read_only: bool
    label: str | None = _text()
    created_at: datetime = _moment()
    revoked_at: datetime | None = _moment()


access, api_keys, admin_tokens = _table(AccessRow), _table(KeyRow), _table(AdminTokenRow)
