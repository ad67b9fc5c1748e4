"""Finds the JSON that a model was asked for in what it wrote: bare, in a fence, or after a preamble."""

import json
import re
from collections.abc import Callable
from typing import Any

_OPENING = re.compile(r"[{\[]")
# Each failed try costs a pass over the text.
_MOST_TRIES = 200


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if any(found[name] != value for name, value in pairs):
        raise ValueError("it gives a field two values")
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_once_each)


def json_in(text: str, is_wanted: Callable[[Any], bool], may_go_on: bool = False) -> Any:
    """Raises ValueError unless there is just one such value. Words after it may take it back, so they do too."""
    found: list[Any] = []
    at = end = tries = 0
    while opening := _OPENING.search(text, at):
        if (tries := tries + 1) > _MOST_TRIES:
            raise ValueError("it has too much beside the answer")
        at = opening.end()
        try:
            value, after = _DECODER.raw_decode(text, opening.start())
        except (json.JSONDecodeError, RecursionError):
            continue
        if is_wanted(value):
            found.append(value)
            at = end = after
    if not found:
        raise ValueError("it has no answer in the form asked for")
    if any(each != found[0] for each in found) or (not may_go_on and any(map(str.isalnum, text[end:]))):
        raise ValueError("it says two things")
    return found[0]


def object_in(text: str, field: str) -> dict[str, Any]:
    """The one object that has this field."""
    found: dict[str, Any] = json_in(text, lambda value: isinstance(value, dict) and field in value)
    return found
