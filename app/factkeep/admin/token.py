"""The admin token: given, or made on first start and kept in the data folder."""

import contextlib
import os
import tempfile
from pathlib import Path

from factkeep.errors import StartupError
from factkeep.settings import Settings
from factkeep.store.access.credentials import TOKEN_PREFIX, issue


def token_path(settings: Settings) -> Path:
    return settings.data_dir / "admin-token"


def admin_token(settings: Settings) -> str:
    if settings.admin_token:
        # A value read from a secrets file often ends in a newline, which no header can carry.
        if token := settings.admin_token.get_secret_value().strip():
            return token
        raise StartupError("FACTKEEP_ADMIN_TOKEN is blank. Unset it to have an admin token made.")
    path = token_path(settings)
    if not path.exists():
        # Linked into place whole, so that two servers starting together agree on one token.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, contextlib.suppress(FileExistsError):
            draft.write(f"{issue(TOKEN_PREFIX)}\n")
            draft.flush()
            os.link(draft.name, path)
    token = path.read_text().strip()
    if not token:
        raise StartupError(f"{path} is empty. Delete it to have a new admin token made.")
    return token
