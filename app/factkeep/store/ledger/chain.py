"""The ledger's format: canonical bytes, salted digests, and the hash that links an entry to the one before."""

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

FORMAT = 1
GENESIS = "0" * 64
_LINKED = ("format", "project", "seq", "at", "kind", "belief_id", "user_id", "digest", "previous")


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def canonical(value: Mapping[str, Any]) -> bytes:
    """Format 1: JSON in ASCII, keys sorted, no spaces, times in UTC with microseconds."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False, default=timestamp).encode()


def digest(salt: bytes, payload: bytes) -> str:
    return hashlib.sha256(salt + payload).hexdigest()


def link(entry: Mapping[Any, Any]) -> str:
    return hashlib.sha256(canonical({name: entry[name] for name in _LINKED})).hexdigest()
