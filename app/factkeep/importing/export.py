"""Beliefs as the lines of a file that an import reads back."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import orjson

from factkeep.importing.dates import write_bound
from factkeep.importing.tables.cells import safe_cell
from factkeep.importing.tables.fields import EXPORTED

ExportFormat = Literal["csv", "jsonl"]


def opening(form: ExportFormat) -> bytes:
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    return f"\ufeff{','.join(EXPORTED)}\r\n".encode() if form == "csv" else b""


def lines(beliefs: Iterable[Mapping[str, Any]], form: ExportFormat) -> bytes:
    records = [{name: _written(name, belief[name]) for name in EXPORTED} for belief in beliefs]
    if form == "jsonl":
        return b"".join(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
    text = io.StringIO()
    # Every cell is quoted, so that a spreadsheet that splits at semicolons finds no formula inside one.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, record.values()) for record in records)
    return text.getvalue().encode()


def _written(name: str, value: Any) -> Any:
    return write_bound(value, is_end=name == "valid_until") if value and name in ("as_of", "valid_until") else value


def _cell(value: object) -> str:
    return "" if value is None else safe_cell(value) if isinstance(value, str) else str(value).lower()
