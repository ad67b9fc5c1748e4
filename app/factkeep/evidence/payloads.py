"""Takes what a tool returned out of its wrapping, and finds the data in it."""

import re
from typing import Any

import yaml

from factkeep.text.records import parse_repr
from factkeep.text.segment import parse_json

_LONGEST_PARSED = 200_000
# A program's keys, on two lines at least. "Note: ..." opens prose just as often.
_YAML = re.compile(r"(?:- )?[a-z_]\w*:\s.*?^(?:  )?[a-z_]\w*:\s", re.S | re.M)
# Aliases let a few lines stand for gigabytes.
_ALIAS = re.compile(r"[-:,\[{]\s*\*\w")


def unwrapped(text: str) -> str:
    """The text of an MCP content list, or `text` as it is."""
    data = parse_json(text) if '"type"' in text else None
    parts = data.get("content") if isinstance(data, dict) else data
    if not (isinstance(parts, list) and parts and all(isinstance(p, dict) and p.get("type") == "text" for p in parts)):
        return text
    texts = [str(part.get("text", "")) for part in parts]
    if isinstance(data, dict) and data.get("isError"):
        return "Error: " + "\n".join(texts)
    is_rows = len(texts) > 1 and all(parse_json(each) is not None for each in texts)
    return f"[{','.join(texts)}]" if is_rows else "\n".join(texts)


def data_in(text: str) -> Any:
    """JSON, also where it is printed as Python or YAML. None for anything else."""
    if (data := parse_json(text)) is not None or len(text) > _LONGEST_PARSED:
        return data
    if text.lstrip().startswith(("{'", "[{'", "[('", "[(")):
        return parse_repr(text)
    if not _YAML.match(text[:2000]) or _ALIAS.search(text):
        return None
    try:
        # This loader builds nothing but strings, lists and dictionaries.
        return _with_json_words(yaml.load(text, yaml.BaseLoader))
    except (ValueError, OverflowError, RecursionError, yaml.YAMLError):
        return None


def _with_json_words(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_json_words(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_with_json_words, value))
    return {"true": True, "false": False, "null": None, "0": 0}.get(value, value)
