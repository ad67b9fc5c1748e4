"""The sheets of an xlsx file, with each cell as the spreadsheet shows it."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Any

import openpyxl
from openpyxl.utils.cell import range_boundaries

from factkeep.importing.entry import Problem, Reading, quoted, unreadable
from factkeep.importing.formats.decoding import plain_text
from factkeep.importing.tables.grid import Row
from factkeep.text.units import CURRENCY_SIGNS

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_CURRENCY = re.compile(rf"\[\$([^\]-]+)|(?<!\[)([{CURRENCY_SIGNS}])")


def sheets(data: bytes, reading: Reading) -> Iterator[tuple[str, list[Row], list[Problem]]]:
    """Each visible sheet that holds anything. Its name is "" where the workbook has no other."""
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    wanted = reading.options.sheet
    chosen = [s for s in book.worksheets if (s.title == wanted if wanted else s.sheet_state == "visible")]
    if not chosen:
        raise unreadable(f"There is no sheet {quoted(wanted or '')}. There are: {', '.join(book.sheetnames)}.")
    if not wanted and len(chosen) < len(book.worksheets):
        reading.note("Hidden sheets were passed over. Use --sheet to import one.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for sheet in chosen:
            name = sheet.title if len(book.worksheets) > 1 else ""
            problems: list[Problem] = []
            rows = _rows(sheet, archive, f"sheet {name}, row" if name else "row", problems)
            if any(any(row.cells) for row in rows):
                yield name, rows, problems


def _rows(sheet: Any, archive: zipfile.ZipFile, prefix: str, problems: list[Problem]) -> list[Row]:
    # Programs state a sheet's size wrongly, and the streaming reader leaves out merges and formulas.
    sheet.reset_dimensions()
    markup = archive.read(sheet._worksheet_path)
    rows = [Row(f"{prefix} {at}", list(map(_shown, cells))) for at, cells in enumerate(sheet.iter_rows(), 1)]
    for column, line in _UNCALCULATED.findall(markup):
        message = f"The formula in column {column.decode()} has no result. Open the file in a spreadsheet and save it."
        problems.append(Problem(f"{prefix} {line.decode()}", message))
    for area in _MERGED.findall(markup):
        left, top, right, bottom = (bound or 1 for bound in range_boundaries(area.decode()))
        first = rows[top - 1].cells if top <= len(rows) else []
        # What is merged across a row of its own is a title.
        width = right - left + 1 if sum(map(bool, first)) > 1 else 1
        for row in rows[top - 1 : bottom] if left <= len(first) else ():
            row.cells.extend([""] * (left - 1 - len(row.cells)))
            row.cells[left - 1 : left - 1 + width] = [first[left - 1]] * width
    return rows


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return plain_text((value or "").replace("_x000D_", ""))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), (cell.number_format or "").split(";")[0])
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        return f"{value.total_seconds() / 60:g} minutes"
    return value.isoformat("minutes") if isinstance(value, time) else str(value)


def _number(number: Decimal, form: str) -> str:
    symbol = _CURRENCY.search(form)
    suffix = re.search(r'[0#](?:\\? )?" ?([^"]*[^\W\d_][^"]*)"$', form)
    digits = re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", form)
    if "%" in digits:
        return f"{(number * 100).normalize():f}%"
    if re.fullmatch("00+", digits):
        return f"{number:f}".zfill(len(digits))
    places = re.search(r"\.(0+)(?![#0E])", digits)
    text = f"{number:.{len(places[1])}f}" if places else f"{number:f}"
    if symbol:
        return f"{symbol[1] or symbol[2]}{text}"
    return f"{text} {suffix[1].strip()}" if suffix else text
