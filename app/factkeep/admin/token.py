"""The admin token: given, or made on first start and kept in the data folder."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

from factkeep.errors import StartupError
from factkeep.settings import Settings


def token_path(settings: Settings) -> Path:
    return settings.data_dir / "admin-token"


def admin_token(settings: Settings) -> str:
    if settings.admin_token:
        return settings.admin_token.get_secret_value()
    path = token_path(settings)
    if not path.exists():
        # Linked into place whole, so that two servers starting together agree on one token.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, contextlib.suppress(FileExistsError):
            draft.write(f"fka_{secrets.token_urlsafe(32)}\n")
            draft.flush()
            os.link(draft.name, path)
    token = path.read_text().strip()
    if not token:
        raise StartupError(f"{path} is empty. Delete it to have a new admin token made.")
    return token
