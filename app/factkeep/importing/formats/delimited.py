"""CSV and its kin."""

import csv
import io
import itertools
import re
from collections import Counter

from factkeep.importing.entry import LARGEST_FILE, unreadable
from factkeep.importing.tables.cells import original_cell
from factkeep.importing.tables.fields import names_a_belief
from factkeep.importing.tables.grid import Row

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_DELIMITERS = "\t;|,"
_SAMPLE = 100_000
# Spaces between a closing quote and the delimiter, which `csv` takes for an error.
_PADDED = r'(?:^|(?<={0})) *("(?:[^"]|"")*") +(?={0}|$)'


def read_delimited(text: str) -> tuple[list[Row], str | None]:
    """The rows, and the decimal mark where their cells do not show it."""
    csv.field_size_limit(LARGEST_FILE)
    if declared := _SEPARATOR_LINE.match(text):
        text = text[declared.end() - 1 :]
    delimiter = declared[1] if declared else max(_DELIMITERS, key=lambda each: _fit(text[:_SAMPLE], each))
    try:
        rows = _rows(text, delimiter, csv.QUOTE_MINIMAL)
    except _Misquoted:
        try:
            unpadded = re.sub(_PADDED.format(re.escape(delimiter)), r"\1", text, flags=re.M)
            rows = _rows(unpadded, delimiter, csv.QUOTE_MINIMAL)
        except _Misquoted as error:
            if delimiter != "\t":
                message = "A quoted cell is not closed properly. Write a quote inside a cell as two quotes."
                raise unreadable(message, f"line {error}") from None
            rows = _rows(text, delimiter, csv.QUOTE_NONE)
    # Semicolons are what a spreadsheet writes where the comma may be the decimal mark.
    return rows, None if delimiter == ";" else "point"


class _Misquoted(Exception):
    pass


def _rows(text: str, delimiter: str, quoting: int) -> list[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(f"line {line}", [original_cell(cell) for cell in cells]))
            line = reader.line_num + 1
    except csv.Error:
        raise _Misquoted(line) from None
    return rows


def _fit(sample: str, delimiter: str) -> tuple[int, int]:
    """How well a delimiter explains the file: by a header of known fields, then by rows of one width."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = list(itertools.islice((cells for cells in reader if any(cells)), 200))
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    fielded = max((len(cells) for cells in rows[:5] if names_a_belief(cells)), default=0)
    # A lone column of statements is whole, whatever punctuation is in them.
    return (fielded, -widths.total() if fielded == 1 else max(widths.values(), default=0))
