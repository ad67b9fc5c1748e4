"""Walks a project's ledger, checks each link and payload, and gathers what the store should hold."""

import json
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Row, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.replay import Replay
from factkeep.store.ledger import chain
from factkeep.store.ledger.entries import EVERY_ENTRY
from factkeep.store.privacy import erasure
from factkeep.store.schema import tables

_LEDGER, _PAYLOADS = tables.ledger.c, tables.payloads.c
_AT_ONCE = 5000
Key = tuple[Any, ...]


class Fault(NamedTuple):
    # The entry at fault, or the last one that speaks of the row at fault. None where no entry does.
    seq: int | None
    problem: str


@dataclass
class Walk:
    entries: int = 0
    head: str = chain.GENESIS
    erased: int = 0
    faults: list[Fault] = field(default_factory=list)
    # Where each hash that was asked for stands in the chain.
    found: dict[str, int] = field(default_factory=dict)
    replay: Replay = field(default_factory=Replay)
    # By table and key, the rows that `replay` does not hold.
    rows: dict[str, dict[Key, dict[str, Any]]] = field(default_factory=dict)
    # The last entry about each belief, source, policy version and plan.
    last_entry: dict[Key, int] = field(default_factory=dict)


async def walk(connection: AsyncConnection, project: str, wanted: frozenset[str]) -> Walk:
    seen, bare = Walk(), set[int]()
    async for row in _entries(connection, project):
        if problem := _link_problem(row, seen):
            seen.faults.append(Fault(min(row.seq, seen.entries + 1), problem))
        seen.entries, seen.head = row.seq, row.hash
        if row.hash in wanted:
            seen.found[row.hash] = row.seq
        if row.payload is None:
            bare.add(row.seq)
        elif not _is_intact(row):
            seen.faults.append(Fault(row.seq, "Its payload does not match its digest."))
        else:
            try:
                _take(seen, row, json.loads(row.payload), bare)
            except (ValueError, LookupError, TypeError):
                seen.faults.append(Fault(row.seq, f"Its payload is not that of a {row.kind} entry."))
    seen.faults += (Fault(seq, "Its payload is missing, and no erasure accounts for that.") for seq in bare)
    entry = select(_LEDGER.seq).where(_LEDGER.project == project, _LEDGER.seq == _PAYLOADS.seq)
    strays = await connection.scalars(select(_PAYLOADS.seq).where(_PAYLOADS.project == project, ~entry.exists()))
    seen.faults += (Fault(seq, "There is a payload for it, but no entry.") for seq in strays)
    return seen


async def _entries(connection: AsyncConnection, project: str) -> AsyncIterator[Row[Any]]:
    query = EVERY_ENTRY.add_columns(_PAYLOADS.salt).where(_LEDGER.project == project).order_by(_LEDGER.seq)
    async for some in (await connection.stream(query)).partitions(_AT_ONCE):
        for row in some:
            yield row


def _link_problem(row: Row[Any], before: Walk) -> str:
    if row.seq != before.entries + 1:
        return f"It is missing: the chain goes from {before.entries} to {row.seq}."
    if row.previous != before.head:
        return "It does not follow from the entry before it."
    try:
        return "" if chain.link(row._mapping) == row.hash else "Its hash does not match its fields."
    except (AttributeError, ValueError):
        # SQLite lets a column hold a value of any type.
        return "One of its fields has the wrong type."


def _is_intact(row: Row[Any]) -> bool:
    are_bytes = isinstance(row.salt, bytes) and isinstance(row.payload, bytes)
    return are_bytes and chain.digest(row.salt, row.payload) == row.digest


def _take(seen: Walk, row: Row[Any], payload: dict[str, Any], bare: set[int]) -> None:
    data = payload["data"]

    def expect(table: str, key: Key, **columns: object) -> None:
        seen.rows.setdefault(table, {})[key] = columns
        seen.last_entry[table, *key] = row.seq

    seen.replay.add({"kind": row.kind, "belief_id": row.belief_id, "data": data})
    if row.kind.startswith(("belief.", "dispute.")):
        seen.last_entry["beliefs", row.belief_id] = row.seq
    if row.kind == "belief.asserted":
        for premise_id in data.get("derived_from", ()):
            expect("derivations", (data["assertion"]["id"], premise_id))
    elif row.kind == "source.changed":
        expect("sources", (data["name"],), document=data["document"])
    elif row.kind == "policy.changed":
        who = {"actor": payload["actor"], "reason": payload["reason"]}
        expect("policies", (data["version"],), document=data["document"], **who)
    elif row.kind == "plan.applied":
        expect("receipts", (data["plan_id"],), seq=row.seq)
    elif row.kind == erasure.KIND:
        for seq in (seq for first, last in data["entries"] for seq in range(first, min(last, row.seq) + 1)):
            if seq in bare:
                bare.remove(seq)
                seen.erased += 1
            else:
                seen.faults.append(Fault(seq, f"It has a payload, though entry {row.seq} erased it."))
