"""Reads the tables of a delimited file or a workbook."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from factkeep.importing.entry import BadFile, Entry, Reading
from factkeep.importing.tables.fields import names_a_belief
from factkeep.importing.tables.grid import Row, Table, find_table
from factkeep.importing.tables.plain_table import cell_entries
from factkeep.importing.tables.records import read_records
from factkeep.importing.tables.sheet import parts_of_sheet


class _TableEntries(NamedTuple):
    entries: list[Entry]
    title: str
    sheet: str


def read_table(table: Table, reading: Reading, reference: str) -> None:
    if names_a_belief(table.header.cells):
        read_records(table, reading, reference)
    elif table.rows:
        for entry in cell_entries(table, reading, reference):
            reading.add(entry)


def read_rows(rows: Sequence[Row], reading: Reading, decimal: str | None) -> None:
    _add(_tables(rows, reading, reading.options.name, "", decimal), reading)


def read_workbook(data: bytes, reading: Reading) -> None:
    """A sheet that cannot be read is passed over, and keeps what an earlier import took from it."""
    from factkeep.importing.formats.workbook import sheets

    found = list(sheets(data, reading))
    tables: list[_TableEntries] = []
    failed: list[tuple[str, str, Reading]] = []
    for name, rows, problems in found:
        reference = reading.options.name + (f", sheet {name}" if len(found) > 1 else "")
        is_prose = all(sum(map(bool, row.cells)) < 2 and not names_a_belief(row.cells) for row in rows)
        if is_prose and len(found) > 1:
            reading.note(f"The sheet {name} holds no table, and was passed over.")
            continue
        own, read = replace(reading, entries=[], problems=problems), []
        try:
            read = _tables(rows, own, reference, name, "point")
        except BadFile as error:
            own.problems += error.problems
        if own.problems:
            failed.append((name, reference, own))
        else:
            tables += read
    _add(tables, reading)
    for name, reference, own in failed:
        if reading.entries:
            place, message = own.problems[0]
            reading.notes.append(f"The sheet {name} was not imported ({place}: {message})")
            reading.unread.append(reference)
        else:
            reading.problems += own.problems


def _tables(
    rows: Sequence[Row], reading: Reading, reference: str, sheet: str, decimal: str | None
) -> list[_TableEntries]:
    parts, tables = parts_of_sheet(rows), []
    for part in parts:
        own = replace(reading, entries=[])
        table = find_table(part.rows, own, decimal)._replace(is_unclear=part.is_unclear)
        read_table(table, own, reference)
        tables.append(_TableEntries(own.entries, part.title, sheet))
        if part is not parts[0]:
            reading.note(f"Another table was taken to start at {table.header.place}.")
    return tables


def _add(tables: Sequence[_TableEntries], reading: Reading) -> None:
    """Where two sheets give one thing different values, as "EU" and "US" do, each belief opens with its sheet."""
    values: defaultdict[object, dict[str, object]] = defaultdict(dict)
    for table in tables if len(tables) > 1 else ():
        for claim in (entry.claim for entry in table.entries if entry.has_no_rival and entry.claim.attribute):
            values[table.title, claim.subject, claim.attribute][table.sheet] = claim.value
    clashing = {sheet for given in values.values() if len(set(given.values())) > 1 for sheet in given}
    for table in tables:
        lead = ", ".join(filter(None, (table.sheet if table.sheet in clashing else "", table.title)))
        for entry in table.entries:
            reading.add(entry.opening_with(lead) if lead else entry)
