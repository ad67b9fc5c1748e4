"""Takes what a tool returned out of its wrapping, and finds the data in it."""

import re
from collections.abc import Iterable
from typing import Any

import yaml

from factkeep.text.records import parse_repr
from factkeep.text.segment import parse_json
from factkeep.text.value import QUANTITIES
from factkeep.text.values import find_values

_LONGEST_PARSED = 200_000
_LONGEST_NAME = 80
# Its parser is slow.
_LONGEST_YAML = 30_000
# A program's keys, on two lines at least. "Note: ..." opens prose just as often.
_YAML = re.compile(r"(?:- )?[a-z_]\w*:\s.*?^(?:  )?[a-z_]\w*:\s", re.S | re.M)
# A comment would swallow the rest of "Room #12, $90".
_COMMENT = re.compile(r"^[ -]*+\w++: [^'\"\n]*?(?<= )#", re.M)
_WORDS = {"true": True, "false": False, "null": None, "none": None, "~": None, "0": 0}
_PART_KEYS = frozenset({"type", "text", "annotations", "_meta"})
_ENVELOPE_KEYS = frozenset({"content", "isError", "_meta"})


class _Loader(yaml.BaseLoader):
    """Builds nothing but strings, lists and dictionaries, and refuses what would lose or multiply text."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise ValueError("an alias lets a few lines stand for gigabytes")
        return super().compose_node(parent, index)

    def construct_scalar(self, node: Any) -> Any:
        return _WORDS.get(node.value.lower(), node.value)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = {str(key.value): self.construct_object(value, deep) for key, value in node.value}
        if len(mapping) < len(node.value):
            raise ValueError("a repeated key would hide the first")
        return mapping


def unwrapped(text: str) -> str:
    """The text of an MCP content list, or `text` as it is."""
    data = parse_json(text) if '"type"' in text else None
    parts = data.get("content") if isinstance(data, dict) and data.keys() <= _ENVELOPE_KEYS else data
    if not (isinstance(parts, list) and parts and all(map(_is_text_part, parts))):
        return text
    texts = [part["text"] for part in parts]
    if isinstance(data, dict) and data.get("isError"):
        return "Error: " + "\n".join(texts)
    is_rows = len(texts) > 1 and all(parse_json(each) is not None for each in texts)
    return f"[{','.join(texts)}]" if is_rows else "\n".join(texts)


def _is_text_part(part: Any) -> bool:
    is_part = isinstance(part, dict) and part.keys() <= _PART_KEYS
    return is_part and part.get("type") == "text" and isinstance(part.get("text"), str)


def data_in(text: str) -> Any:
    """JSON, also where it is printed as Python or YAML. None for anything else."""
    if (data := parse_json(text)) is not None or len(text) > _LONGEST_PARSED:
        return data
    if text.lstrip().startswith(("{'", "[{'", "[('", "[(")):
        return parse_repr(text)
    if len(text) > _LONGEST_YAML or not _YAML.match(text[:2000]) or (" #" in text and _COMMENT.search(text)):
        return None
    try:
        return yaml.load(text, _Loader)
    except (ValueError, OverflowError, RecursionError, yaml.YAMLError):
        return None


def with_tables(data: Any) -> Any:
    """Rows that come as lists get their columns' names: from a sheet's first row, or from a query's `columns`."""
    if not isinstance(data, dict):
        return _as_objects(data) or data
    if isinstance(data.get("rows"), list) and (table := _as_objects([data.get("columns"), *data["rows"]])):
        return {**data, "columns": None, "rows": table}
    return {key: _as_objects(value) or value for key, value in data.items()}


def _as_objects(data: Any) -> list[dict[str, Any]]:
    if not (isinstance(data, list) and len(data) > 1 and all(isinstance(row, list) for row in data)):
        return []
    header, *rows = data
    is_named = all(isinstance(name, str) and len(name) <= _LONGEST_NAME for name in header)
    # Among words alone, a header cannot be told from a row.
    is_header = is_named and not has_figures(header) and has_figures(map(str, rows[0]))
    fits = is_header and len(set(header)) == len(header) >= max(map(len, rows))
    return [dict(zip(header, row, strict=False)) for row in rows] if fits else []


def has_figures(cells: Iterable[str]) -> bool:
    """Whether a cell opens with an amount, a date or a time, as no column's name does. A year may name one."""
    openings = (cell.strip().partition(" ")[0][:_LONGEST_NAME] for cell in cells)
    return any(
        value.text == opening and value.kind in QUANTITIES and not (value.is_year or value.in_words)
        for opening in openings
        for value in find_values(opening)
    )
