"""The tables on a page of a PDF: those that rules mark out, and those that show only by how their words line up."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from statistics import median
from typing import Any, NamedTuple

from pdfplumber.page import Page
from pdfplumber.table import Table

from factkeep.importing.formats.layout import is_marker
from factkeep.importing.tables.cells import tidy
from factkeep.importing.tables.spelling import is_figure

Word = dict[str, Any]
_MARGIN = 0.1
# In ems: the gap between two words; between two columns; and that gap where a space would have been drawn.
WORD_GAP, COLUMN_GAP, _UNSPACED_GAP = 0.12, 1.1, 0.2
_THICKEST_RULE = 3


class Found(NamedTuple):
    rows: list[list[str]]
    words: list[Word]


class _Cell(NamedTuple):
    words: list[Word]
    left: float
    right: float
    top: float
    bottom: float

    @classmethod
    def of(cls, words: list[Word]) -> "_Cell":
        left, right, top, bottom = ([word[edge] for word in words] for edge in ("x0", "x1", "top", "bottom"))
        return cls(words, min(left), max(right), min(top), max(bottom))

    @property
    def text(self) -> str:
        return tidy("".join(_joint(*pair) + pair[1]["text"] for pair in pairwise([self.words[0], *self.words])))

    @property
    def size(self) -> float:
        return round(float(self.words[0]["size"]), 1)

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def distance(self, other: "_Cell") -> float:
        """Across the page. Below zero where they overlap."""
        return max(self.left - other.right, other.left - self.right)


_Row = list[_Cell]


def tables_on(page: Page, words: list[Word]) -> list[Found]:
    """`words` are in the order in which they were drawn, with their `chars`."""
    found = [
        Found(_filled(table), [word for word in words if _is_within(word, table.bbox)])
        for table in page.find_tables()
        if len(table.columns) > 1 and (len(table.rows) > 2 or _has_upright_rule(table, page))
    ]
    taken = {id(word) for table in found for word in table.words}
    free = [word for word in words if id(word) not in taken and word["upright"]]
    for run in _runs(list(_rows(_spans(free, page))), page):
        if rows := _grid(run):
            found.append(Found(rows, [word for row in run for cell in row for word in cell.words]))
    return found


def is_in_margin(top: float, page: Page) -> bool:
    return not _MARGIN < top / page.height < 1 - _MARGIN


def are_level(one: Word, other: Word) -> bool:
    return bool(abs(one["bottom"] - other["bottom"]) < 0.6 * max(one["size"], other["size"]))


def is_all_bold(words: list[Word]) -> bool:
    return all(re.search("bold|black|heavy|CMBX", word["fontname"], re.I) for word in words)


def _is_within(word: Word, box: Sequence[float]) -> bool:
    x, y = (word["x0"] + word["x1"]) / 2, (word["top"] + word["bottom"]) / 2
    return bool(box[0] <= x <= box[2] and box[1] <= y <= box[3])


def _has_upright_rule(table: Table, page: Page) -> bool:
    """Without one it is a shaded row or header, and the rest of its table is around it."""
    drawn = (each for each in (*page.lines, *page.rects, *page.curves) if each["height"] > _THICKEST_RULE)
    left, top, right, bottom = table.bbox
    box = (left - _THICKEST_RULE, top, right + _THICKEST_RULE, bottom)
    return any((each["stroke"] or each["width"] <= _THICKEST_RULE) and _is_within(each, box) for each in drawn)


def _filled(table: Table) -> list[list[str]]:
    """A merged cell's text stands in each place that it covers."""
    placed = zip((cell for row in table.rows for cell in row.cells), chain(*table.extract()), strict=True)
    texts = {box: tidy(text or "") for box, text in placed if box}
    lefts, tops = (sorted({box[edge] for box in texts}) for edge in (0, 1))

    def text_at(x: float, y: float) -> str:
        return next((text for box, text in texts.items() if box[0] <= x < box[2] and box[1] <= y < box[3]), "")

    return [
        [texts[box] if box else text_at(x, y) for x, box in zip(lefts, row.cells, strict=True)]
        for y, row in zip(tops, table.rows, strict=True)
    ]


def _joint(before: Word, word: Word) -> str:
    """A raised mark stays apart from its figure, and a change of type within a word does not break it."""
    is_touching = abs(word["x0"] - before["x1"]) < WORD_GAP * word["size"]
    return "" if is_touching and abs(word["size"] - before["size"]) < 0.1 else " "


def _spans(words: list[Word], page: Page) -> list[_Cell]:
    """Runs of words on one line, with no column's gap among them."""
    spaced = {id(char) for char, following in pairwise(page.chars) if following["text"].isspace()}
    steps = [
        ((word["x0"] - before["x1"]) / (word["size"] or 1), id(before["chars"][-1]) in spaced)
        for before, word in pairwise(words)
    ]
    narrow = [has_space for gap, has_space in steps if WORD_GAP < gap < 0.45]
    draws_spaces = 2 * sum(narrow) > len(narrow)
    spans = [words[:1]] if words else []
    for (before, word), (gap, has_space) in zip(pairwise(words), steps, strict=True):
        widest = _UNSPACED_GAP if draws_spaces and not has_space else COLUMN_GAP
        if are_level(word, before) and -0.5 < gap <= widest:
            spans[-1].append(word)
        else:
            spans.append([word])
    return list(map(_Cell.of, spans))


def _rows(spans: list[_Cell]) -> Iterator[_Row]:
    """Programs draw a table cell by cell, so a row goes on until the words return to the left."""
    stacks: list[list[_Cell]] = []
    for span in spans:
        last = stacks[-1][-1] if stacks else None
        if last and last.size == span.size and span.distance(last) < 0 < span.top - last.top < 1.6 * span.size:
            stacks[-1].append(span)
        else:
            stacks.append([span])
    row: _Row = []
    cells = [_together(stack) for stack in stacks]
    for stack, cell, following in zip(stacks, cells, [*cells[1:], None], strict=False):
        if row and cell.left > row[-1].right and _is_beside(cell, _together(row)):
            row.append(cell)
            continue
        if row:
            yield row
        row = [cell]
        is_low = following and following.top > (cell.top + cell.bottom) / 2 - 0.25 * cell.size
        if following and len(stack) > 1 and (is_low or following.left < cell.right):
            # Not one wrapped cell, but the text above a table and then its first cell.
            yield [_together(stack[:-1])]
            row = stack[-1:]
    if row:
        yield row


def _together(cells: Sequence[_Cell]) -> _Cell:
    return _Cell.of([word for cell in cells for word in cell.words])


def _is_beside(cell: _Cell, row: _Cell) -> bool:
    """A header that spans two rows stands between them."""
    return max(cell.top - row.bottom, row.top - cell.bottom) < 0.5 * cell.size


def _has_figure(row: _Row) -> bool:
    return any(is_figure(cell.text) for cell in row)


def _runs(rows: list[_Row], page: Page) -> Iterator[list[_Row]]:
    """Rows of several cells, one close under another."""
    runs: list[list[_Row]] = [[]]
    for row in rows:
        if len(row) < 2 or (len(row) == 2 and is_marker(row[0].text)):
            runs.append([])
        elif runs[-1] and -2 * row[0].size < _gap(runs[-1][-1], row) < 3 * row[0].size:
            runs[-1].append(row)
        else:
            runs.append([row])
    for run in (each for each in runs if len(each) > 1):
        gaps, start = [_gap(*pair) for pair in pairwise(run)], 0
        for at, (gap, (above, row)) in enumerate(zip(gaps, pairwise(run), strict=True), 1):
            room = (gap - median(gaps)) / (row[0].size or 1)
            ends = [each for each in (above, row) if each is run[0] or each is run[-1]]
            # More room than usual sets off the page's head or foot.
            if _is_next_header(above, row, room) or (room > 0.8 and any(is_in_margin(e[0].top, page) for e in ends)):
                yield run[start:at]
                start = at
        if len(run[start:]) > 2 or not all(is_in_margin(row[0].top, page) for row in run[start:]):
            yield run[start:]


def _is_next_header(above: _Row, row: _Row, room: float) -> bool:
    """`room` is how much more of it than usual there is between the two, in ems."""
    was_bold, is_bold = (is_all_bold(_together(each).words) for each in (above, row))
    return not _has_figure(row) and ((is_bold and not was_bold) or (_has_figure(above) and room > 0.25))


def _gap(above: _Row, row: _Row) -> float:
    return min(cell.top for cell in row) - max(cell.bottom for cell in above)


def _grid(run: list[_Row]) -> list[list[str]]:
    """Empty where the cells do not keep to columns."""
    width = max(map(len, run))
    columns = [_together(cells) for cells in zip(*(row for row in run if len(row) == width), strict=True)]
    # Two columns of paragraphs are labels and their text, or a page's own layout.
    is_prose = width == 2 and any(cell.bottom - cell.top > 1.6 * cell.size for row in run for cell in row)
    if is_prose or len(run) < 2 or any(left.right >= right.left for left, right in pairwise(columns)):
        return []
    header = _two_rows(run[0], run[1], width) if len(run) > 2 and not _has_figure([*run[0], *run[1]]) else []
    body = run[len(header) :]
    placed = [_placed(row, columns) for row in body]
    if any(len(cells) < len(row) for cells, row in zip(placed, body, strict=True)):
        return []
    return [*header, *([cells[at].text if at in cells else "" for at in range(width)] for cells in placed)]


def _placed(row: _Row, columns: list[_Cell]) -> dict[int, _Cell]:
    """Leaves out a cell that is not plainly in one column."""
    if len(row) == len(columns):
        return dict(enumerate(row))
    under = (([at for at, column in enumerate(columns) if cell.distance(column) < 0], cell) for cell in row)
    return {places[0]: cell for places, cell in under if len(places) == 1}


def _two_rows(upper: _Row, lower: _Row, width: int) -> list[list[str]]:
    """A header whose upper row has fewer cells than there are columns, with each cell in all the places it spans."""
    count = len(upper) + len(lower) - width
    groups = sorted(sorted(upper, key=lambda cell: _room_under(cell, lower))[:count], key=lambda cell: cell.left)
    if not 0 < count < len(lower) or any(_room_under(cell, lower) == math.inf for cell in groups):
        return []
    columns = [(cell, cell) for cell in upper if cell not in groups]
    for at, (group, following) in enumerate(pairwise(groups), 1):
        first, under = lower[0], lower[: len(lower) - (count - at)]
        if abs(group.left - first.left) < 2:
            spanned = max(1, sum(cell.right < following.left for cell in under))
        else:
            off_centre = [abs((first.middle + cell.middle) / 2 - group.middle) for cell in under]
            spanned = 1 + off_centre.index(min(off_centre))
        columns += [(group, cell) for cell in lower[:spanned]]
        lower = lower[spanned:]
    columns += [(groups[-1], cell) for cell in lower]
    return [[cell.text for cell in row] for row in zip(*sorted(columns, key=lambda each: each[1].left), strict=True)]


def _room_under(cell: _Cell, lower: _Row) -> float:
    """A group's name stands over one of its columns' names, or between two that are close."""
    if any(cell.distance(each) < 0 for each in lower):
        return 0
    return next((b.left - a.right for a, b in pairwise(lower) if a.right <= cell.left < b.left), math.inf)
