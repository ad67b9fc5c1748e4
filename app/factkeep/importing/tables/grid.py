"""Rows of cells, wherever they came from, and which of them is the header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from factkeep.importing.entry import Reading, quoted, unreadable
from factkeep.importing.tables.cells import column_key, tidy
from factkeep.importing.tables.fields import names_a_belief
from factkeep.importing.tables.spelling import is_figure

LOOKED_AT = 200
MOST_TITLE_ROWS = 20


class Row(NamedTuple):
    place: str
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        """The columns in which it has text."""
        return [at for at, cell in enumerate(self.cells) if cell.strip()]


class Table(NamedTuple):
    header: Row
    rows: list[Row]
    # The decimal mark where the cells do not show it. None where it could be either.
    decimal: str | None = "point"
    # Its columns may not belong together.
    is_unclear: bool = False

    def column(self, at: int) -> list[str]:
        return [row.cells[at] for row in self.rows]

    def with_columns(self, kept: Collection[int]) -> "Table":
        header, *rows = (Row(row.place, [row.cells[at] for at in kept]) for row in (self.header, *self.rows))
        return self._replace(header=header, rows=rows)


def find_table(rows: Sequence[Row], reading: Reading, decimal: str | None) -> Table:
    """Leaves out title rows, blank rows and columns, and repeats of the header. Each row is as wide as the header."""
    rows = [row for row in rows if any(map(str.strip, row.cells))]
    if not rows:
        raise unreadable("The file is empty.")
    start = _header_at(rows)
    start, header, body = with_groups(rows, start)
    if start:
        reading.note(f"The header is {header.place}; what stands above it was taken as a title.")
    names = [tidy(cell) for cell in header.cells]
    first = min(row.filled[0] for row in rows[start:][:LOOKED_AT])
    kept = [at for at, name in enumerate(names) if name or at == first]
    unnamed = set(range(max(len(row.cells) for row in rows))) - set(kept)
    table = Table(Row(header.place, [names[at] for at in kept]), [], decimal)
    for place, cells in body:
        if cells == header.cells or (cells[0].startswith("# ") and not any(cells[1:])):
            continue
        if stray := next((cell for at, cell in enumerate(cells) if at in unnamed and cell.strip()), None):
            reading.fail(
                place, f"{quoted(stray)} is under no header. Name its column, or quote the cell it is part of."
            )
        table.rows.append(Row(place, [cells[at].strip() if at < len(cells) else "" for at in kept]))
    return _without_repeats(table, reading)


def _header_at(rows: Sequence[Row]) -> int:
    top = rows[:MOST_TITLE_ROWS]
    filled = [set(row.filled) for row in rows[:LOOKED_AT]]
    counts = Counter(at for each in filled for at in each)
    usual = sorted(at for at, count in counts.items() if count >= max(2, len(filled) / 4))
    # The corner above the subjects may be empty. "Exported:" and a date are a title, however narrow the table.
    candidates = [
        at
        for at, row in enumerate(top)
        if len(filled[at]) > 1 or usual[1:] == [*filled[at]]
        if not re.match(r"# |.*:$", row.cells[0].strip()) or row.cells[-1].strip().endswith(":")
    ]
    found = next((at for at in candidates if filled[at].issuperset(usual[1:])), None)
    fielded = next((at for at, row in enumerate(top) if names_a_belief(row.cells)), None)
    if fielded is not None and (found is None or fielded <= found or len(filled[fielded]) > 2):
        return fielded
    if not candidates:
        message = "There is one column only. A table needs a column named 'statement', or a subject and its attributes."
        raise unreadable(message, rows[0].place)
    if found is None or figure_in(rows[found]):
        found = next((at for at in candidates[:3] if not figure_in(rows[at])), candidates[0])
    if figure := figure_in(rows[found]):
        message = f"The first row must name the columns, but it holds the value {quoted(figure)}. Add a header row."
        raise unreadable(message, rows[found].place)
    return found


def with_groups(rows: Sequence[Row], at: int) -> tuple[int, Row, Sequence[Row]]:
    """Joins a header of two rows, such as "Price" over "Monthly" and "Yearly". Also gives where the header starts."""
    names = [cell.strip() for cell in rows[at].cells]
    is_merged = any(name and name == beside for name, beside in pairwise(names))
    has_second = at + 2 < len(rows) and not figure_in(rows[at + 1])
    has_repeats = len(set(filter(None, names))) < sum(map(bool, names))
    if has_second and (is_merged or _spans(rows[at], rows[at + 1])):
        top = at
    elif at and (_spans(rows[at - 1], rows[at]) or (has_repeats and sum(map(bool, rows[at - 1].cells[1:])) > 1)):
        top = at - 1
    else:
        return at, rows[at], rows[at + 1 :]
    joined, group = [], ""
    for upper, lower in zip_longest(rows[top].cells, rows[top + 1].cells, fillvalue=""):
        # A group reaches to the right only over columns that have a name of their own.
        group = upper.strip() or (group if lower.strip() else "")
        joined.append(" ".join(dict.fromkeys((group, lower.strip()))).strip())
    return top, Row(rows[top].place, joined), rows[top + 2 :]


def _spans(upper: Row, lower: Row) -> bool:
    """A merged cell is saved as its text and then empty cells, under each of which stands a name."""
    above, below = set(upper.filled), set(lower.filled)
    if len(above) < 2 or figure_in(upper) or upper.cells[min(above)].strip().endswith(":"):
        return False
    corner = min(above | below)
    is_one_name = corner not in above & below or upper.cells[corner] == lower.cells[corner]
    return is_one_name and any(at - 1 in above & below for at in below - above)


def figure_in(row: Row) -> str | None:
    """Years, and sizes such as "5 kg", can be the names of columns."""
    cells = map(str.strip, row.cells)
    return next((cell for cell in cells if is_figure(cell) and not re.fullmatch(r"(?:19|20)\d\d|\d+ \D+", cell)), None)


def _without_repeats(table: Table, reading: Reading) -> Table:
    seen: dict[str, int] = {}
    for at, name in enumerate(table.header.cells):
        signs = "".join(each for each in name if each in "$€£%#+")
        first = seen.setdefault(column_key(name) + signs, at)
        if first != at and table.column(first) != table.column(at):
            reading.fail(table.header.place, f"Two columns are named {quoted(name)}. Rename one.")
    return table if len(seen) == len(table.header.cells) else table.with_columns(seen.values())
