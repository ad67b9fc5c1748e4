"""Tells what kind of file this is, and has it read. Each library is loaded only for its own format."""

import re
from typing import get_args

from factkeep.importing.archives import parts_of
from factkeep.importing.decoding import decode
from factkeep.importing.delimited import read_delimited
from factkeep.importing.entry import BadFile, Format, Reading, unreadable
from factkeep.importing.fields import names_a_belief
from factkeep.importing.grid import Table, find_table
from factkeep.importing.json_lines import read_json_lines
from factkeep.importing.plain_table import cell_entries
from factkeep.importing.records import read_records

_EXTENSIONS: dict[str, Format] = {
    **{name: name for name in get_args(Format)},
    "tab": "tsv",
    "xlsm": "xlsx",
    "ndjson": "jsonl",
    "json": "jsonl",
    "md": "markdown",
    "txt": "text",
    "htm": "html",
}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read_file(data: bytes, reading: Reading) -> None:
    if not data.strip():
        raise unreadable("The file is empty.")
    kind = reading.options.format or _EXTENSIONS.get(reading.options.filename.rpartition(".")[2].lower())
    try:
        kind = _by_content(data, kind)
        if kind == "xlsx":
            _read_workbook(data, reading)
        elif kind == "jsonl":
            _read_table(read_json_lines(_unfenced(decode(data, reading)), reading), reading)
        elif kind in ("csv", "tsv"):
            _read_table(read_delimited(_unfenced(decode(data, reading)), reading), reading)
        else:
            from factkeep.importing.documents import read_document

            read_document(data, kind, reading)
    except (BadFile, MemoryError):
        raise
    except Exception as error:
        # Each library has its own ways to fail on a damaged file.
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise unreadable(
            f"The file cannot be read as {kind or 'a zip archive'}; it may be damaged ({cause})."
        ) from error
    if not reading.entries and not reading.problems:
        raise unreadable("The file holds no beliefs.")


def _by_content(data: bytes, named: Format | None) -> Format:
    if data.startswith(_OLD_OFFICE):
        raise unreadable("This is an old .xls or .doc file, or has a password. Save it as xlsx or DOCX without one.")
    if data.startswith(b"PK\x03\x04"):
        folders = {name.partition("/")[0] for name in parts_of(data)}
        if not folders & {"xl", "word"}:
            raise unreadable("This zip archive is neither an xlsx nor a DOCX file.")
        return "xlsx" if "xl" in folders else "docx"
    if data.startswith(b"%PDF-"):
        return "pdf"
    if named in ("xlsx", "docx"):
        raise unreadable(f"The file is named as {named}, but is not one. Name its real format with --format.")
    # A spreadsheet saves "Unicode text" as tab-separated values under the name .txt.
    lines = [line for line in data[:20_000].replace(b"\0", b"").splitlines()[:20] if line.strip()]
    tabs = {line.count(b"\t") for line in lines[-6:-1] or lines}
    if (
        named in (None, "text")
        and len(lines) > 1
        and len(tabs) == 1
        and 0 not in tabs
        and re.match(rb"[^\t]{2,}\t", lines[1])
    ):
        return "tsv"
    if named is None and data.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b'{"'):
        return "jsonl"
    if named is None:
        raise unreadable(f"The file's name does not tell its format. Give --format: {', '.join(get_args(Format))}.")
    return named


def _unfenced(text: str) -> str:
    """A table copied from a chat comes inside a code fence. Its lines keep their numbers."""
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        return text.rstrip()[text.index("\n") : -3]
    return text


def _read_workbook(data: bytes, reading: Reading) -> None:
    from factkeep.importing.workbook import sheets

    found = list(sheets(data, reading))
    for name, rows in found:
        is_prose = all(sum(map(bool, row.cells)) < 2 and not names_a_belief(row.cells) for row in rows)
        if is_prose and len(found) > 1:
            reading.note(f"The sheet {name} holds no table, and was passed over.")
        else:
            _read_table(find_table(rows, reading), reading, name if len(found) > 1 else "")


def _read_table(table: Table, reading: Reading, sheet: str = "") -> None:
    reference = reading.options.name + (f", sheet {sheet}" if sheet else "")
    if names_a_belief(table.header.cells):
        read_records(table, reading, reference)
    elif table.rows:
        for entry in cell_entries(table, reading, reference):
            reading.add(entry)
