"""Tables in which a row is a subject and a column an attribute."""

import re
from collections.abc import Iterator

from factkeep.beliefs.belief import Claim
from factkeep.importing.entry import Entry, Reading, quoted
from factkeep.importing.tables.cells import column_key, tidy
from factkeep.importing.tables.fields import field_for
from factkeep.importing.tables.grid import Row, Table
from factkeep.importing.tables.records import bounds
from factkeep.importing.tables.row_names import IS_ATTRIBUTE, subject_columns
from factkeep.importing.tables.spelling import Locale, is_blank, is_figure, locale_of, respelled
from factkeep.importing.tables.wording import NAMES_A_PRICE, cell_claim, with_stop
from factkeep.text.numerals import without_figures

_TOTALS = ("total", "totals", "subtotal", "grandtotal", "sum")
_ATTRIBUTE_HEADERS = ("feature", "attribute", "spec", "specification", "benefit")
_IS_PRICE = re.compile(r"(?:(?:monthly|yearly|annual) )?(?:price|cost)(?: per \w+| ?[(/].*)?", re.I)
_COUNTERS = ("", "no", "nr", "row", "index", "unnamed0")


def cell_entries(table: Table, reading: Reading, reference: str, in_document: bool = False) -> Iterator[Entry]:
    """A document cannot be mended for the sake of one table, so there a doubtful cell is kept as it is written."""
    table = _without_counter(table._replace(rows=[Row(row.place, list(map(tidy, row.cells))) for row in table.rows]))
    table = table if in_document else _without_totals(_with_units_row(table), reading)
    if not table.is_unclear and _lists_attributes_down(table) and (in_document or not reading.options.subject):
        table = _transposed(table)
    headers = table.header.cells
    dated = {name: at for at, header in enumerate(headers) if (name := field_for(header)) in ("as_of", "valid_until")}
    keys = subject_columns(table, reading, set(dated.values()), in_document)
    if len(keys) > 1 and not reading.options.subject:
        reading.note(f"Rows are told apart by {' and '.join(headers[at] for at in keys)}.")
    if not keys:
        reading.note(
            f"No column plainly names the rows under {quoted(', '.join(headers))}, so they are kept with their headers."
            + ("" if in_document else " If one does, give it as --subject.")
        )
    whole = locale_of([cell for row in table.rows for cell in row.cells], reading.options, Locale(table.decimal))
    locales = {at: locale_of(table.column(at), reading.options, whole) for at in range(len(headers))}
    attributes = [at for at in locales if at not in keys and at not in dated.values()]
    currency_at = next((at for at, header in enumerate(headers) if column_key(header) == "currency"), None)
    seen: dict[object, Row] = {}
    for row in table.rows:
        place, cells = row
        subject = ", ".join(filter(None, (cells[at] for at in keys)))
        filled = [at for at in attributes if not is_blank(cells[at])]
        is_nameless = not keys or (in_document and not cells[keys[0]])
        if not is_nameless and not filled:
            reading.note(f"{place} has no values, and was passed over: {quoted(subject)}.")
            continue
        if not is_nameless and not cells[keys[0]]:
            reading.fail(place, f"There is no subject in the column {quoted(headers[keys[0]])}.")
            continue
        try:
            as_of, valid_until = bounds({name: cells[at] for name, at in dated.items() if name}, whole)
        except ValueError as error:
            reading.fail(place, str(error))
            continue
        if is_nameless:
            pairs = [(headers[at], cells[at]) for at in sorted((*keys, *filled)) if cells[at]]
            # The one row under "Free | Pro" is a value for each.
            is_across = in_document and len(table.rows) == 1 and _are_alike(row, table)
            for claim in map(_under_headers, ([each] for each in pairs) if is_across else [pairs] * bool(pairs)):
                yield Entry(place, claim, reference, as_of=as_of, valid_until=valid_until, has_no_rival=True)
            continue
        earlier = seen.setdefault((subject.casefold(), as_of), row)
        if earlier is not row and not in_document:
            if earlier.cells != cells:
                advice = "Remove one of the two, or name the columns that tell rows apart with --subject."
                reading.fail(place, f"{quoted(subject)} has other values in {earlier.place}. {advice}")
            continue
        currency = "" if currency_at is None else cells[currency_at]
        for at in filled:
            try:
                value = respelled(cells[at], locales[at], headers[at])
            except ValueError as error:
                value = cells[at]
                if not in_document:
                    reading.fail(place, f"{headers[at]}: {error}")
            claim = cell_claim(subject, headers[keys[0]] if len(keys) == 1 else "", headers[at], value, currency)
            yield Entry(place, claim, reference, as_of=as_of, valid_until=valid_until, has_no_rival=not as_of)


def _under_headers(pairs: list[tuple[str, str]]) -> Claim:
    return Claim(with_stop("; ".join(f"{header.rstrip(':')}: {cell}" if header else cell for header, cell in pairs)))


def _are_alike(row: Row, table: Table) -> bool:
    """Its cells are all values of one kind, so that none is the condition of another."""
    shapes = {without_figures(cell) for cell in row.cells if not is_blank(cell)}
    return len(shapes) == 1 and not any(map(IS_ATTRIBUTE.search, table.header.cells))


def _lists_attributes_down(table: Table) -> bool:
    """A comparison has its plans across the top, and "Price" or the like down the side."""
    labels, corner = table.column(0), column_key(table.header.cells[0])
    has_distinct_labels = all(labels) and len(set(map(column_key, labels))) == len(labels)
    if len(table.header.cells) < 3 or not has_distinct_labels or any(map(IS_ATTRIBUTE.search, table.header.cells[1:])):
        return False
    if not corner and any(map(NAMES_A_PRICE.search, labels)):
        return True
    return corner.removesuffix("s") in _ATTRIBUTE_HEADERS or any(map(_IS_PRICE.fullmatch, labels))


def _transposed(table: Table) -> Table:
    place, (corner, *subjects) = table.header
    rows = [Row(f"{place}, column {subject}", [subject, *table.column(at)]) for at, subject in enumerate(subjects, 1)]
    return table._replace(header=Row(place, [corner, *table.column(0)]), rows=rows)


def _with_units_row(table: Table) -> Table:
    """A row under the header with no subject and no digits gives the units."""
    units = table.rows[0].cells if table.rows else []
    is_units = len(table.rows) > 1 and not units[0] and all(len(cell) <= 12 and not is_figure(cell) for cell in units)
    if not is_units:
        return table
    pairs = zip(table.header.cells, (unit.strip("()[]") for unit in units), strict=True)
    names = [f"{name} ({unit})" if not is_blank(unit) and "(" not in name else name for name, unit in pairs]
    return table._replace(header=Row(table.header.place, names), rows=table.rows[1:])


def _without_totals(table: Table, reading: Reading) -> Table:
    totals = [row for row in table.rows[1:] if column_key(row.cells[0]) in _TOTALS]
    for row in totals:
        reading.note(f"{row.place} was taken for a total, and passed over.")
    return table._replace(rows=[row for row in table.rows if row not in totals])


def _without_counter(table: Table) -> Table:
    """Numbers down the side name no subject, and would shift with every row that is added."""
    first = table.column(0)
    counts = any(first == [str(at) for at in range(start, start + len(first))] for start in (0, 1))
    if not counts or len(table.header.cells) < 3 or column_key(table.header.cells[0]) not in _COUNTERS:
        return table
    return table.with_columns(range(1, len(table.header.cells)))
