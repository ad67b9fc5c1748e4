"""Which columns of a plain table name its rows, if any do."""

import re
from collections.abc import Sequence, Set

from factkeep.importing.dates import Ambiguous, read_date
from factkeep.importing.entry import Reading, quoted, unreadable
from factkeep.importing.tables.cells import column_key
from factkeep.importing.tables.grid import Table
from factkeep.importing.tables.spelling import is_blank, is_figure, is_switch
from factkeep.importing.tables.wording import as_words

IS_ATTRIBUTE = re.compile(
    r"\b(?:price|cost|fee|amount|value|description|status|owner|date|notes?|details|unit)\b", re.I
)
_SUBJECT_HEADERS = "subject name productname itemname planname product plan item service model title".split()
_ID_WORDS = "id code sku no no. nr nr. number ref #".split()


def subject_columns(table: Table, reading: Reading, dated: Set[int], in_document: bool) -> list[int]:
    """Empty where the shape does not show what a row is about."""
    headers = table.header.cells
    names = list(map(column_key, headers))
    if (wanted := reading.options.subject) and not in_document:
        chosen = [column_key(wanted)] if column_key(wanted) in names else list(map(column_key, wanted.split(",")))
        if not set(chosen) <= set(names):
            columns = ", ".join(headers[:30])
            raise unreadable(f"--subject {quoted(wanted)} is not among the columns: {columns}.", table.header.place)
        return list(map(names.index, chosen))
    if table.is_unclear:
        return []
    free = [at for at in range(len(names)) if at not in dated] or [0]
    wordy = [at for at in free if not any(map(is_figure, table.column(at)))]
    named = [names.index(name) for name in _SUBJECT_HEADERS if name in names]
    rows = {tuple(row.cells) for row in table.rows if any(row.cells[1:])}

    def tells_apart(keys: Sequence[int]) -> bool:
        return len({tuple(cells[at].casefold() for at in (*keys, *dated)) for cells in rows}) == len(rows)

    def leading(start: int) -> list[int]:
        """In a sheet of plans by region, the leading columns of words name a row together."""
        keys = [start]
        for at in (each for each in free[:-1] if each > start):
            if tells_apart(keys) or at not in wordy:
                break
            keys.append(at)
        return keys if tells_apart(keys) else keys[:1]

    if not in_document and (sole := next((at for at in named if all(table.column(at)) and tells_apart([at])), 0)):
        return [sole]
    first, cells = free[0], [cell for cell in table.column(free[0]) if not is_blank(cell)]
    is_id = as_words(headers[first]).rpartition(" ")[2] in _ID_WORDS
    is_dates = bool(cells) and all(map(_is_date, cells))
    is_nameless = is_dates or (first not in named and _holds_only_values(table, cells, in_document))
    later = [at for at in wordy if at > first and all(table.column(at))]
    called = [
        at for at in later if at in named or names[at].endswith(("name", "title")) or f"{names[at]}id" == names[first]
    ]
    if called and (is_id or is_nameless):
        keys = called[:2] if called[1:2] == [called[0] + 1] else leading(called[0])
        if tells_apart(keys):
            return keys
        return [*keys, first] if is_id else []
    # The words after a bare number may be its name or its town, so the two name the row together.
    if is_id and all(map(str.isdigit, cells)) and later[:1] == [first + 1] != free[-1:]:
        return [first] if IS_ATTRIBUTE.search(headers[first + 1]) else [first + 1, first]
    return [] if is_nameless and not is_id else leading(first)


def _is_date(cell: str) -> bool:
    try:
        return read_date(cell, None) is not None
    except Ambiguous:
        return True


def _holds_only_values(table: Table, first: Sequence[str], in_document: bool) -> bool:
    """As under "Free | Pro | Business", where the first column is one more value, and the heading says of what."""
    corner, *others = map(as_words, table.header.cells)
    if not corner or (any(map(IS_ATTRIBUTE.search, others)) and not IS_ATTRIBUTE.search(corner)):
        return False
    values = sum(is_figure(cell) or is_switch(cell) for cell in first)
    return 2 * values >= len(first) or (in_document and len(table.rows) == 1)
