"""Reads ledger entries together with what they say."""

import json
from typing import Any

from sqlalchemy import Row, Select, select

from factkeep.store.schema import tables

_LEDGER, _PAYLOADS = tables.ledger.c, tables.payloads.c
PAYLOAD_OF_ENTRY = (_PAYLOADS.project == _LEDGER.project) & (_PAYLOADS.seq == _LEDGER.seq)


def unerased(project: str) -> Select[Any]:
    """The entries that still have their payloads."""
    query = select(_LEDGER.seq, _LEDGER.at, _LEDGER.kind, _LEDGER.belief_id, _PAYLOADS.payload)
    return query.join(tables.payloads, PAYLOAD_OF_ENTRY).where(_LEDGER.project == project)


def entry_from(row: Row[Any]) -> dict[str, Any]:
    return {**row._asdict(), **json.loads(row.payload)}
