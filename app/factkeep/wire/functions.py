"""The functions that a request offers, whichever API carried them."""

from typing import Any

from factkeep.wire.codec import dumps
from factkeep.wire.transcript import Transcript

# A hosted tool's other fields may hold its credentials.
_FIELDS = ("name", "description", "parameters")


def functions_of(transcript: Transcript) -> list[dict[str, Any]]:
    inner = (entry.get("function") or entry.get("custom") or entry for entry in transcript.tool_definitions)
    named = (each for each in inner if isinstance(each, dict) and isinstance(each.get("name"), str) and each["name"])
    return [{name: each[name] for name in _FIELDS if each.get(name)} for each in named]


def functions_in(transcript: Transcript) -> str:
    """As JSON text, since a schema may hold numbers and characters that the database would refuse."""
    return dumps(functions_of(transcript)).decode()
