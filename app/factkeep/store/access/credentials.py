"""How keys and tokens are made, recognised and kept."""

import base64
import hashlib
import os
import re
import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from factkeep.settings import Settings

KEY_PREFIX, TOKEN_PREFIX = "fkk_", "fka_"
# Known by its form, so that one which is revoked, cut short or another server's also stays away from the upstream.
OURS = re.compile(rb"(?<![A-Za-z0-9])fk[a-z]_[A-Za-z0-9_-]{32}")
_CLEAR, _SEALED = "clear:", "aesgcm:"
_NONCE_BYTES = 12


def issue(prefix: str) -> str:
    return prefix + secrets.token_urlsafe(32)


def is_ours(secret: str) -> bool:
    return OURS.search(secret.encode()) is not None


def digest(secret: str) -> str:
    """Keys are random, so a slow or salted hash would add only time."""
    return hashlib.sha256(secret.encode()).hexdigest()


def hint(secret: str) -> str:
    """Enough to tell keys apart in a list, and nothing of a short one."""
    return f"...{secret[-4:]}" if len(secret) >= 24 else "..."


class Vault:
    """An upstream's key must be readable again, so it is encrypted, if the operator gave a secret for that."""

    def __init__(self, settings: Settings) -> None:
        secret = settings.secret_key.get_secret_value().strip() if settings.secret_key else ""
        self._cipher = AESGCM(hashlib.sha256(secret.encode()).digest()) if secret else None

    def seal(self, secret: str, project: str) -> str:
        if self._cipher is None:
            return _CLEAR + secret
        nonce = os.urandom(_NONCE_BYTES)
        sealed = nonce + self._cipher.encrypt(nonce, secret.encode(), project.encode())
        return _SEALED + base64.b64encode(sealed).decode()

    def unseal(self, stored: str, project: str) -> str | None:
        """None where it was sealed with another secret."""
        if stored.startswith(_CLEAR):
            return stored.removeprefix(_CLEAR)
        if self._cipher is None:
            return None
        try:
            sealed = base64.b64decode(stored.removeprefix(_SEALED))
            return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], project.encode()).decode()
        except (InvalidTag, ValueError):
            return None
