"""Writes one batch of an import: a few statements for all its rows, and the ledger entries that rebuild them."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Table

from factkeep.beliefs.source import Sources
from factkeep.importing.reconcile import Outcome
from factkeep.store.beliefs import beliefs, rows
from factkeep.store.ledger.change import Change
from factkeep.store.review import doubts
from factkeep.store.schema import tables
from factkeep.store.schema.tables import imported


async def write(
    change: Change, sources: Sources, outcomes: Sequence[Outcome], moved: Mapping[str, str], reason: str
) -> bool:
    """Whether there was anything to write. `moved` gives the new holder of each assertion that has one."""
    changed = [outcome for outcome in outcomes if any(edit.assertion for edit in outcome.edits)]
    belief_rows, assertion_rows = [], []
    for outcome in changed:
        for edit in outcome.edits:
            if edit.assertion:
                assertion_rows.append({**rows.columns(edit.assertion), "belief_id": edit.belief_id})
                belief = outcome.slot.beliefs[edit.belief_id]
                why = reason if edit.place else f"It is no longer in {edit.file}."
                beliefs.log_asserted(change, belief, edit.assertion, belief.claim.statement, why)
        for belief in outcome.slot.beliefs.values():
            before = outcome.before.get(belief.id)
            if belief != before:
                belief_rows.append(rows.row_of(belief, change.project, change.revision))
            if before is None or belief.standing != before.standing:
                beliefs.log_settled(change, belief, belief.standing)
    holder_rows = [{"assertion_id": key, "project": change.project, "holder": holder} for key, holder in moved.items()]
    await _put(change, tables.beliefs, belief_rows)
    await _put(change, tables.assertions, assertion_rows)
    await _put(change, imported, holder_rows)
    if changed:
        await _follow_up(change, sources, changed)
        await change.flush()
    return bool(changed or moved)


async def _put(change: Change, table: Table, records: list[dict[str, Any]]) -> None:
    if records:
        others = [name for name in records[0] if name not in table.primary_key]
        await change.connection.execute(change.database.overwrite(table, others), records)


async def _follow_up(change: Change, sources: Sources, changed: Sequence[Outcome]) -> None:
    """What posting each belief would also have done."""
    settled = (list(outcome.slot.beliefs.values()) for outcome in changed)
    said = {key: list(each.values()) for outcome in changed for key, each in outcome.slot.said.items()}
    await doubts.review(change, sources, {rivals[0].slot: rivals for rivals in settled}, said)
    for before, slot, _ in changed:
        for belief in before.values():
            if belief.standing.status == "retracted" != slot.beliefs[belief.id].standing.status:
                await beliefs.revive_derived(change, sources, belief)
