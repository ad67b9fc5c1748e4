"""What a tool's own schema says of its arguments."""

import re
from collections.abc import Iterator
from typing import Any

from factkeep.text.words import is_negated, spaced
from factkeep.wire.functions import functions_of
from factkeep.wire.transcript import Transcript

_IN_CENTS = re.compile(r"\b(?:in (?:\w+ )?cents|(?:smallest|minor) (?:currency )?units?)\b", re.I)
_QUOTED = re.compile(r"""['"`]([A-Za-z_ ]+)['"`]""")


class Schema:
    def __init__(self, tool: str, transcript: Transcript) -> None:
        self.choices, self._in_cents = set[str](), dict[str, bool]()
        for key, node in _nodes([each for each in functions_of(transcript) if each["name"] == tool]):
            listed, description = node.get("enum"), str(node.get("description", ""))
            # Some schemas give the choices in prose.
            given = [node.get("const"), node.get("default"), *_QUOTED.findall(description)]
            given += listed if isinstance(listed, list) else ()
            self.choices |= {str(each).casefold() for each in given if isinstance(each, str | int | float)}
            parts = (each for each in re.split(r"[,;.(]", description) if not is_negated(each))
            self._in_cents[spaced(key)] = any(map(_IN_CENTS.search, parts))

    def is_in_cents(self, attribute: str) -> bool:
        """The attribute of a nested key starts with its parent's."""
        keys = [key for key in self._in_cents if key and f" {attribute}".endswith(f" {key}")]
        return bool(keys) and self._in_cents[max(keys, key=len)]


def _nodes(top: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object in it, with its key."""
    pending = [("", top)]
    while pending:
        key, node = pending.pop()
        if isinstance(node, list):
            pending += (("", each) for each in node)
        elif isinstance(node, dict):
            pending += node.items()
            yield key, node
