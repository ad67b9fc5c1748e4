"""Cuts a sheet into the tables that stand on it, one under another or side by side."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from factkeep.importing.tables.cells import column_key, tidy
from factkeep.importing.tables.fields import names_a_belief
from factkeep.importing.tables.grid import LOOKED_AT, MOST_TITLE_ROWS, Row, figure_in
from factkeep.importing.tables.row_names import IS_ATTRIBUTE
from factkeep.importing.tables.spelling import is_blank, is_figure


class Part(NamedTuple):
    rows: list[Row]
    title: str = ""
    # It may be one table with an empty column, or two.
    is_unclear: bool = False


def parts_of_sheet(rows: Sequence[Row]) -> list[Part]:
    if any(names_a_belief(row.cells) for row in rows[:MOST_TITLE_ROWS]):
        return [Part(list(rows))]
    parts = [part for stacked in _stacked(rows) for part in _side_by_side(stacked)]
    return [part._replace(title=_title(part.rows)) for part in parts] if len(parts) > 1 else parts or [Part([])]


def _lines(rows: Sequence[Row]) -> list[Row]:
    """The first rows that are more than a title."""
    return [row for row in rows[:LOOKED_AT] if len(row.filled) > 1]


def _title(rows: Sequence[Row]) -> str:
    title = ""
    for row in rows:
        if len(filled := row.filled) > 1:
            break
        title = tidy(row.cells[filled[0]]).rstrip(":") if filled else title
    return title


def _stacked(rows: Sequence[Row]) -> list[list[Row]]:
    tables: list[list[Row]] = []
    titles: list[Row] = []
    for has_text, run in groupby(rows, lambda row: any(map(str.strip, row.cells))):
        block = [*titles, *run] if has_text else []
        if not _lines(block):
            titles = block or titles
            continue
        titles = []
        if tables and (not _starts_table(block, tables[-1]) or (len(tables) == 1 and _is_preamble(tables[0], block))):
            tables[-1] += block
        else:
            tables.append(block)
    return [*tables[:-1], tables[-1] + titles] if tables else [titles]


def _is_preamble(first: Sequence[Row], block: Sequence[Row]) -> bool:
    """A few labels and values above a wider table, as in "Exported, 2026-01-05", are its title."""
    lines = _lines(first)
    is_narrow = len(lines) <= 5 and all(len(row.filled) == 2 < len(_lines(block)[0].filled) for row in lines)
    return is_narrow and bool(figure_in(lines[0]) or not IS_ATTRIBUTE.search(lines[0].cells[lines[0].filled[1]]))


def _starts_table(block: Sequence[Row], above: Sequence[Row]) -> bool:
    """Empty rows also stand between the groups of one table, so a new one must open with a header."""
    header, *body = _lines(block)
    if len(body) > 1 and len(header.filled) == 2 < len(body[0].filled) and not figure_in(body[0]):
        # A title with a remark beside it.
        header, *body = body
    if not body or figure_in(header):
        return False
    earlier = _lines(above)
    if len(earlier) < 2 or earlier[-1].cells[0].strip().endswith(":"):
        return False
    if any(header.cells == row.cells for row in earlier[:3]):
        return bool(_title(block))
    figures = {at for at in earlier[-1].filled if is_figure(earlier[-1].cells[at].strip())}
    figures |= {at for at in body[-1].filled if is_figure(body[-1].cells[at].strip())}
    if figures:
        return any(at in figures and not is_blank(header.cells[at].strip()) for at in header.filled)
    return all(row.filled != header.filled for row in earlier)


def _side_by_side(rows: list[Row]) -> Iterator[Part]:
    used = sorted({at for row in rows[:LOOKED_AT] for at in row.filled})
    gap = next((at for before, at in pairwise(used[1:-1]) if at > before + 1), None)
    if gap is None:
        yield Part(rows)
        return
    left, right = ([Row(row.place, row.cells[cut]) for row in rows] for cut in (slice(gap), slice(gap, None)))
    ours, theirs = _lines(left), _lines(right)
    if len(ours) < 2 or len(theirs) < 2 or is_figure(theirs[-1].cells[0].strip()):
        yield Part(rows)
        return
    names, others = ({column_key(cell) for cell in lines[0].cells} - {""} for lines in (ours, theirs))
    heights = {max(at for at, row in enumerate(side) if row.filled) for side in (left, right)}
    if len(heights) > 1 or names & others or (_title(left) and _title(right)):
        yield from map(Part, _stacked(left))
        for stacked in _stacked(right):
            yield from _side_by_side(stacked)
    else:
        yield Part(rows, is_unclear=True)
