"""Tables whose columns are a belief's fields."""

import difflib
from collections.abc import Mapping
from datetime import datetime
from typing import get_args

from factkeep.beliefs.belief import Claim, Scope, Status
from factkeep.beliefs.source import Source
from factkeep.importing.dates import read_bound
from factkeep.importing.entry import Entry, Reading, quoted
from factkeep.importing.tables.cells import column_key, tidy
from factkeep.importing.tables.fields import FIELDS, STANDING, field_for
from factkeep.importing.tables.grid import Table
from factkeep.importing.tables.spelling import Locale, is_blank, locale_of, respelled
from factkeep.importing.tables.wording import cell_claim

_SWITCHES = dict.fromkeys("true yes y 1 x".split(), True) | dict.fromkeys("false no n 0".split(), False)
_SUBJECT_HEADERS = ("name", "topic", "entity", "product")
_STATUSES = get_args(Status)


def read_records(table: Table, reading: Reading, reference: str) -> None:
    columns = _columns(table, reading)
    figures = [
        cell for name in ("value", "as_of", "valid_until") if name in columns for cell in table.column(columns[name])
    ]
    locale = locale_of(figures, reading.options, Locale(table.decimal))
    for place, cells in table.rows:
        record = {name: cells[at] for name, at in columns.items() if cells[at]}
        status = record.get("status", "").lower()
        try:
            if status and status not in _STATUSES:
                raise ValueError(f"The status {quoted(status)} is none of a belief's. Remove or rename that column.")
            if status and status not in STANDING:
                reading.note(f"Rows with the status '{status}' were passed over.")
                continue
            if "derived_from" in record:
                raise ValueError("derived_from cannot be imported. Post that belief by itself.")
            entry = Entry(
                place,
                _claim(record, locale),
                record.get("reference") if "reference" in columns else reference,
                record.get("source", ""),
                Scope(record.get("user", ""), record.get("conversation", "")),
                *bounds(record, locale),
                _internal(record.get("internal", "")),
                has_no_rival=status == "current",
            )
            if "source_kind" in record and "reliability" in record and entry.source not in reading.sources:
                reading.sources[entry.source] = _source(record)
        except ValueError as error:
            reading.fail(place, str(error))
        else:
            reading.add(entry)


def bounds(record: Mapping[str, str], locale: Locale) -> tuple[datetime | None, datetime | None]:
    def bound(name: str) -> datetime | None:
        text = tidy(record.get(name, ""))
        try:
            return None if is_blank(text) else read_bound(text, locale.dates, is_end=name == "valid_until")
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    return bound("as_of"), bound("valid_until")


def _columns(table: Table, reading: Reading) -> dict[str, int]:
    columns: dict[str, int] = {}
    for at, header in enumerate(table.header.cells):
        is_subject = column_key(header) in _SUBJECT_HEADERS and "subject" not in map(field_for, table.header.cells)
        if name := "subject" if is_subject and "subject" not in columns else field_for(header):
            if columns.setdefault(name, at) != at:
                reading.fail(table.header.place, f"Two columns give the {name}. Remove one.")
        elif close := difflib.get_close_matches(column_key(header), FIELDS, 1, 0.85):
            # To pass over a misspelt "user" or "internal" would show the belief to everyone.
            place = next((row.place for row in table.rows if row.cells[at]), table.header.place)
            reading.fail(place, f"There is no field {quoted(header)}. Did you mean '{FIELDS[close[0]]}'?")
        elif header:
            reading.note(f"The column {quoted(header)} is not a field of a belief, and was left out.")
    return columns


def _claim(record: Mapping[str, str], locale: Locale) -> Claim:
    subject, attribute, value = record.get("subject"), record.get("attribute"), record.get("value")
    if statement := record.get("statement"):
        return Claim(statement, subject, attribute, value)
    if not (subject and attribute and value):
        raise ValueError("There is no statement. Give one, or all of subject, attribute and value.")
    return cell_claim(tidy(subject), "", tidy(attribute), respelled(tidy(value), locale, attribute))


def _internal(text: str) -> bool | None:
    if text.lower() not in _SWITCHES and not is_blank(text):
        raise ValueError(f"internal: {quoted(text)} is neither true nor false.")
    return _SWITCHES.get(text.lower())


def _source(record: Mapping[str, str]) -> Source:
    try:
        reliability = float(record["reliability"].replace(",", "."))
        return Source.model_validate({"kind": record["source_kind"], "reliability": reliability})
    except ValueError:
        raise ValueError("source_kind must be a kind of source, and reliability a number from 0 to 1.") from None
