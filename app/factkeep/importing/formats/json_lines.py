"""JSON Lines, or one JSON array, as a table: an object is a row and a key a column."""

import json
import re
from collections.abc import Iterator
from typing import Any

from factkeep.importing.entry import Reading, unreadable
from factkeep.importing.tables.cells import column_key
from factkeep.importing.tables.fields import field_for
from factkeep.importing.tables.grid import Row, Table

_BETWEEN = re.compile(r"(?:[\s,\ufeff]++|(?:#|//).*+)*+")
_MOST_KEYS = 1000
_MOST_ERRORS = 200


def read_json_lines(text: str, reading: Reading) -> Table:
    headers: dict[str, str] = {}
    records = []
    for place, found in _objects(text, reading):
        try:
            record = {}
            for name, cell in _flattened(found):
                key = field_for(name) or column_key(name)
                headers.setdefault(key, name)
                if key in record:
                    raise ValueError(f"The key {name[:60]!r} is given twice.")
                record[key] = cell
        except ValueError as error:
            reading.fail(place, str(error))
            continue
        if len(headers) > _MOST_KEYS:
            raise unreadable(f"There are more than {_MOST_KEYS} different keys.", place)
        records.append((place, record))
    rows = [Row(place, [record.get(key, "") for key in headers]) for place, record in records]
    return Table(Row(rows[0].place if rows else "", list(headers.values())), rows)


class _Pairs(list[tuple[str, Any]]):
    """An object, with any key that it repeats."""


def _objects(text: str, reading: Reading) -> Iterator[tuple[str, _Pairs]]:
    """An object may run over several lines. Numbers keep their spelling, so that 49.50 stays 49.50."""
    decoder = json.JSONDecoder(object_pairs_hook=_Pairs, parse_float=str, parse_int=str, parse_constant=lambda _: None)
    if (body := text.strip()).startswith("[") and body.endswith("]") and body[1:].lstrip().startswith("{"):
        text = text.replace("[", " ", 1).rstrip()[:-1]
    at, counted, line = 0, 0, 1
    while (gap := _BETWEEN.match(text, at)) and (at := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        try:
            found, at = decoder.raw_decode(text, at)
        except (json.JSONDecodeError, RecursionError) as error:
            reading.fail(f"line {line}", f"This is not valid JSON: {getattr(error, 'msg', 'it is nested too deeply')}.")
            at = text.find("\n", at)
            # The decoder locates each error by counting lines from the start.
            if at < 0 or len(reading.problems) > _MOST_ERRORS:
                return
            continue
        if isinstance(found, _Pairs):
            yield f"line {line}", found
        else:
            reading.fail(f"line {line}", 'Each line must be an object, such as {"statement": "..."}.')


def _flattened(pairs: _Pairs, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in pairs:
        is_textual = field_for(key) == "statement" and not prefix
        if is_textual and value is not None and not isinstance(value, str):
            raise ValueError("The statement must be text.")
        if isinstance(value, _Pairs):
            yield from _flattened(value, f"{prefix}{key} ")
        elif isinstance(value, list):
            if any(isinstance(each, list) for each in value):
                raise ValueError(f"{key[:60]!r} holds a list of lists or objects. Give each its own line.")
            yield prefix + key, ", ".join(map(_cell, value))
        else:
            yield prefix + key, _cell(value)


def _cell(value: str | bool | None) -> str:
    return "" if value is None else value.strip() if isinstance(value, str) else str(value).lower()
