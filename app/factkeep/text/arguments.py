"""What a tool call asserts. An email's body does; a search query or a requested change does not."""

import re
from collections.abc import Iterator

from factkeep.text.segment import parse_json
from factkeep.text.words import spaced

_ANSWERS = re.compile(r"\b(?:final|answer|respond|response|completion)\b")
_TELLS = re.compile(r"\b(?:send|email|mail|message|reply|post|notify|sms|text|comment|publish|tweet|say)\b")
_READS_OR_EDITS = re.compile(
    r"\b(?:search|get|list|read|find|fetch|query|delete|translate|file|patch|edit|http|request)\b"
)
_PROSE_KEYS = ("body", "text", "message", "content", "reply", "comment", "html")
_FEWEST_WORDS = 4


def asserted_in(tool: str, arguments: str) -> list[str]:
    """Texts to check: prose, or a JSON document whose keys are attributes."""
    name, given = spaced(tool), parse_json(arguments)
    if not isinstance(given, dict) or _READS_OR_EDITS.search(name):
        return []
    prose = [value for key, value in given.items() if isinstance(value, str)]
    if _ANSWERS.search(name):
        return prose if len(given) == len(prose) == 1 else [arguments]
    return [re.sub(r"</?\w[^<>]*>", "\n", text) for text in _told(given)] if _TELLS.search(name) else []


def _told(given: object) -> Iterator[str]:
    """The texts under a key for prose, at any depth. Further inside one, ids and addresses stand beside the prose."""
    pending = [(given, False, False)]
    while pending:
        value, is_prose, is_inside = pending.pop()
        if isinstance(value, dict):
            for key, inner in reversed(value.items()):
                pending.append((inner, spaced(key).removesuffix("s").endswith(_PROSE_KEYS), is_prose or is_inside))
        elif isinstance(value, list):
            pending += [(inner, is_prose, is_inside) for inner in reversed(value)]
        elif isinstance(value, str) and (is_prose or (is_inside and len(value.split()) >= _FEWEST_WORDS)):
            yield value
