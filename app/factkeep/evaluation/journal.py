"""What a run has done so far, kept in a file so that a cut run goes on where it stopped."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.entries: dict[str, Any] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            # A run that was killed may have left half a line. That work is done again.
            with contextlib.suppress(ValueError, TypeError):
                key, value = json.loads(line)
                self.entries[key] = value

    def put(self, key: str, value: Any) -> None:
        self.entries[key] = value
        with self._path.open("a") as file:
            file.write(f"\n{json.dumps([key, value])}")
