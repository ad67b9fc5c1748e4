"""Tells what kind of file this is, and has it read. Each library is loaded only for its own format."""

import codecs
from typing import get_args

from factkeep.importing.entry import BadFile, Format, NoBeliefs, Problem, Reading, format_named, unreadable
from factkeep.importing.formats.archives import office_format, parts_of
from factkeep.importing.formats.decoding import decode
from factkeep.importing.formats.delimited import read_delimited
from factkeep.importing.formats.json_lines import read_json_lines
from factkeep.importing.tables.tabular import read_rows, read_table, read_workbook

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def read_file(data: bytes, reading: Reading) -> None:
    if not data.strip():
        raise NoBeliefs([Problem("", "The file is empty.")])
    kind = reading.options.format or format_named(reading.options.filename)
    try:
        kind = _by_content(data, kind)
        if kind == "xlsx":
            read_workbook(data, reading)
        elif kind == "jsonl":
            read_table(read_json_lines(_unfenced(decode(data, reading)), reading), reading, reading.options.name)
        elif kind in ("csv", "tsv"):
            rows, decimal = read_delimited(_unfenced(decode(data, reading)))
            read_rows(rows, reading, decimal)
        else:
            from factkeep.importing.documents.documents import read_document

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
        raise NoBeliefs([Problem("", "The file holds no beliefs.")])


def _by_content(data: bytes, named: Format | None) -> Format:
    if data.startswith(_OLD_OFFICE):
        raise unreadable("This is an old .xls or .doc file, or has a password. Save it as xlsx or DOCX without one.")
    if data.startswith(b"PK\x03\x04"):
        if kind := office_format(parts_of(data)):
            return kind
        raise unreadable("This zip archive is neither an xlsx nor a DOCX file.")
    if data.startswith(b"%PDF-"):
        return "pdf"
    if named in ("xlsx", "docx"):
        raise unreadable(f"The file is named as {named}, but is not one. Name its real format with --format.")
    # A spreadsheet saves "Unicode text" as tab-separated values under the name .txt.
    lines = [line for line in data[:20_000].replace(b"\0", b"").splitlines()[:20] if line.strip()]
    tabs = {line.count(b"\t") for line in lines[-6:-1] or lines}
    if named in (None, "text") and len(lines) > 1 and len(tabs) == 1 and 0 not in tabs and lines[1].find(b"\t") > 1:
        return "tsv"
    if named is None and data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b'{"'):
        return "jsonl"
    if named is None:
        raise unreadable(f"The file's name does not tell its format. Give --format: {', '.join(get_args(Format))}.")
    return named


def _unfenced(text: str) -> str:
    """A table copied from a chat comes inside a code fence. Its lines keep their numbers."""
    if text.startswith("```") and text.rstrip().endswith("\n```"):
        return text.rstrip()[text.index("\n") : -3]
    return text
