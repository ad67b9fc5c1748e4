"""Verifies a database: each project's chain, and that its rows are exactly what its ledger says."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from sqlalchemy import Select, Table, select, union
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.store.beliefs import rows
from factkeep.store.db.database import no_project
from factkeep.store.ledger import audit_chain
from factkeep.store.ledger.audit_chain import Fault, Key, Walk
from factkeep.store.schema import tables
from factkeep.store.schema.tables import derivations, receipts

Rows = Mapping[Key, Mapping[str, Any]]
_OWNED = (tables.ledger, tables.payloads, tables.beliefs, tables.policies, tables.sources, receipts)


class Report(NamedTuple):
    project: str
    entries: int
    erased: int
    head: str
    # The earliest first.
    faults: Sequence[Fault]
    # Where each earlier head that was asked for stands in this chain.
    found: Mapping[str, int]


async def verify(connection: AsyncConnection, project: str | None, heads: frozenset[str]) -> list[Report]:
    """`connection` must see one moment of the database."""
    # Not the projects alone: deleting a project's row must not hide the rest of it.
    named = union(select(tables.projects.c.name), *(select(table.c.project) for table in _OWNED))
    names = sorted(await connection.scalars(named))
    if project is not None and project not in names:
        raise no_project(project)
    return [await _verify(connection, name, heads) for name in names if project in (None, name)]


async def _verify(connection: AsyncConnection, project: str, heads: frozenset[str]) -> Report:
    seen = await audit_chain.walk(connection, project, heads)
    # A broken chain is no measure for the store.
    faults = seen.faults or await _differences(connection, project, seen)
    ordered = sorted(faults, key=lambda fault: (fault.seq is None, fault.seq or 0))
    return Report(project, seen.entries, seen.erased, seen.head, ordered, seen.found)


async def _differences(connection: AsyncConnection, project: str, seen: Walk) -> list[Fault]:
    replay, beliefs = seen.replay, tables.beliefs
    expected: dict[str, Rows] = {
        "beliefs": {(each.id,): rows.claim_columns(each) | asdict(each.standing) for each in replay.beliefs.values()},
        "assertions": {
            (each.id,): asdict(each) | {"belief_id": belief_id}
            for belief_id, said in replay.assertions.items()
            for each in said.values()
        },
        **seen.rows,
    }
    # An assertion whose belief is gone belongs to no project, and is shown under each.
    is_ours = (beliefs.c.project == project) | beliefs.c.id.is_(None)
    queries: dict[Table, Select[Any]] = {
        table: select(table).where(table.c.project == project)
        for table in (beliefs, tables.sources, tables.policies, receipts)
    }
    queries[tables.assertions] = select(tables.assertions).outerjoin(beliefs).where(is_ours)
    queries[derivations] = select(derivations).join(beliefs).where(beliefs.c.project == project)
    faults = []
    if not await connection.scalar(select(tables.projects.c.name).filter_by(name=project)):
        faults.append(Fault(None, "The project's own row is missing."))
    for table, query in queries.items():
        key = [column.name for column in table.primary_key if column.name != "project"]
        try:
            stored = {tuple(row[name] for name in key): row for row in (await connection.execute(query)).mappings()}
        except (ValueError, TypeError):
            faults.append(Fault(None, f"{table.name}: a row holds a value of the wrong type."))
            continue
        wanted = expected.get(table.name, {})
        for each, problem in _compare(wanted, stored):  # type: ignore[arg-type]
            belief_id = (wanted if each in wanted else stored)[each].get("belief_id")
            seq = seen.last_entry.get(("beliefs", belief_id) if belief_id else (table.name, *each))
            faults.append(Fault(seq, f"{table.name} {' '.join(map(str, each))}: {problem}"))
    return faults


def _compare(wanted: Rows, stored: Rows) -> Iterator[tuple[Key, str]]:
    for key, columns in wanted.items():
        if key not in stored:
            yield key, "the ledger has this row, and the store does not."
        elif differing := [name for name, value in columns.items() if stored[key][name] != value]:
            yield key, f"the store and the ledger differ in {', '.join(differing)}."
    yield from ((key, "the store has this row, and the ledger does not.") for key in stored if key not in wanted)
