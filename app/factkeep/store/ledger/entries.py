"""Reads ledger entries together with what they say."""

import json
from typing import Any

from sqlalchemy import Row, Select, select

from factkeep.store.schema import tables

_LEDGER, _PAYLOADS = tables.ledger.c, tables.payloads.c
_PAYLOAD_OF_ENTRY = (_PAYLOADS.project == _LEDGER.project) & (_PAYLOADS.seq == _LEDGER.seq)
# The payload of an erased entry is null.
EVERY_ENTRY = select(tables.ledger, _PAYLOADS.payload).outerjoin(tables.payloads, _PAYLOAD_OF_ENTRY)


def unerased(project: str) -> Select[Any]:
    """The entries that still have their payloads."""
    query = select(_LEDGER.seq, _LEDGER.at, _LEDGER.kind, _LEDGER.belief_id, _PAYLOADS.payload)
    return query.join(tables.payloads, _PAYLOAD_OF_ENTRY).where(_LEDGER.project == project)


def entry_from(row: Row[Any]) -> dict[str, Any]:
    entry = row._asdict()
    said = json.loads(entry.pop("payload") or "{}")
    return {**entry, **said}
