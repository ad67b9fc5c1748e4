"""Exchanges as a spreadsheet: a row for each finding, and one for an exchange that has none."""

import csv
import io
from collections.abc import AsyncIterator, Iterable, Iterator

from factkeep.importing.tables.cells import safe_cell
from factkeep.wire.codec import Json

_OF_EXCHANGE = ("id", "at", "verdict", "user", "conversation", "model", "status", "error", "added_ms", "unchecked")
_OF_FINDING = ("check", "action", "quote", "reason", "belief_id", "evidence", "mark")


async def csv_pieces(first: list[Json], later: AsyncIterator[list[Json]]) -> AsyncIterator[str]:
    # Without the byte order mark, Excel does not read the file as UTF-8.
    yield "\ufeff" + _lines([_OF_EXCHANGE + _OF_FINDING])
    yield _lines(row for exchange in first for row in _rows(exchange))
    async for page in later:
        yield _lines(row for exchange in page for row in _rows(exchange))


def _rows(exchange: Json) -> Iterator[list[object]]:
    exchange = exchange | {"at": exchange["at"].isoformat(), "unchecked": " ".join(exchange["unchecked"])}
    marks = {each["finding"]: each["mark"] for each in exchange["marks"]}
    findings: list[Json] = exchange["findings"] or [{}]
    for index, finding in enumerate(findings):
        shown = finding | {"evidence": (finding.get("evidence") or {}).get("text"), "mark": marks.get(index)}
        yield [*map(exchange.get, _OF_EXCHANGE), *map(shown.get, _OF_FINDING)]


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([safe_cell("" if cell is None else str(cell)) for cell in row] for row in rows)
    return text.getvalue()
