"""Joins the slots of beliefs that turn out to be rivals, so that the resolution rule weighs them; or parts them."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Belief, Scope
from factkeep.beliefs.doubt import IN_USE, rivalry
from factkeep.beliefs.identity import joined_key, parted_key
from factkeep.errors import Conflict
from factkeep.store import configuration
from factkeep.store.beliefs import beliefs, rows
from factkeep.store.db.database import Database
from factkeep.store.ledger.change import Change
from factkeep.store.review import doubts
from factkeep.store.schema import tables
from factkeep.store.schema.tables import imported, joined_slots, rival_searches

_BELIEFS, _SAID, _DOUBTS = tables.beliefs.c, tables.assertions.c, tables.doubts.c
# A user's own facts have rules of their own.
_SEARCHED = rows.in_scope(Scope()) & _BELIEFS.status.in_(IN_USE)


class Place(NamedTuple):
    """Among a project's beliefs, in the order in which they changed."""

    revision: int = 0
    number: int = 0


async def search_state(connection: AsyncConnection, project: str) -> tuple[Place, int]:
    """How far the search has come, and below which number rivals are only listed."""
    row = (await connection.execute(select(rival_searches).filter_by(project=project))).first()
    return (Place(row.revision, row.number), row.only_listed_below) if row else (Place(), 0)


async def save_place(database: Database, project: str, place: Place) -> None:
    row = {"project": project, "only_listed_below": 0, **place._asdict()}
    async with database.writing() as connection:
        await connection.execute(database.overwrite(rival_searches, Place._fields), row)


def _after(project: str, place: Place) -> ColumnElement[bool]:
    is_later = (_BELIEFS.revision > place.revision) | (_BELIEFS.number > place.number)
    return (_BELIEFS.project == project) & (_BELIEFS.revision >= place.revision) & is_later & _SEARCHED


async def changed_after(
    connection: AsyncConnection, project: str, place: Place, last_revision: int, limit: int
) -> list[tuple[Place, Belief]]:
    query = select(tables.beliefs).where(_after(project, place), _BELIEFS.revision <= last_revision)
    found = await connection.execute(query.order_by(_BELIEFS.revision, _BELIEFS.number).limit(limit))
    return [(Place(row.revision, row.number), rows.belief_from(row)) for row in found]


async def count_after(connection: AsyncConnection, project: str, place: Place) -> int:
    return await connection.scalar(select(func.count()).where(_after(project, place))) or 0


async def count_changed(connection: AsyncConnection, project: str, revision: int) -> int:
    """How many beliefs of one change there are to search."""
    changed = select(func.count()).where(_after(project, Place(revision)), _BELIEFS.revision == revision)
    count = await connection.scalar(changed) or 0
    return 0 if count > 1 and await is_one_file(connection, project) else count


async def is_one_file(connection: AsyncConnection, project: str) -> bool:
    """Whether one file holds every belief in use, so that there are no rivals to find."""
    held = select(imported.c.holder).filter_by(project=project).where(imported.c.holder != "").limit(1)
    listed = select(_SAID.id).join(imported).where(_SAID.belief_id == _BELIEFS.id)
    listed = listed.where(imported.c.holder == (await connection.scalar(held) or "none"))
    other = select(_BELIEFS.id).where(_BELIEFS.project == project, _SEARCHED, ~listed.exists())
    return await connection.scalar(other.limit(1)) is None


async def known_apart(
    connection: AsyncConnection, project: str, belief: Belief, others: Collection[Belief]
) -> set[str]:
    """The slots of those that one file gives beside the belief, or that have been put to an operator."""
    held = select(_BELIEFS.slot, imported.c.holder).select_from(imported.join(tables.assertions).join(tables.beliefs))
    slots = {belief.slot, *(each.slot for each in others)}
    lines = (await connection.execute(held.where(_BELIEFS.project == project, _BELIEFS.slot.in_(slots)))).all()
    own = {row.holder for row in lines if row.slot == belief.slot and row.holder}
    keys = {rivalry(belief, each, "").key: each.slot for each in others}
    asked = await connection.execute(select(_DOUBTS.key).where(_DOUBTS.project == project, _DOUBTS.key.in_(keys)))
    return {row.slot for row in lines if row.holder in own} | {keys[key] for key in asked.scalars()}


async def came_together(connection: AsyncConnection, project: str, one: Belief, other: Belief) -> bool:
    """Both came in one import, so that neither is the later word."""
    ledger = tables.ledger.c
    arrivals = select(func.min(ledger.seq)).where(ledger.belief_id.in_((one.id, other.id))).group_by(ledger.belief_id)
    first, last = sorted((await connection.execute(arrivals)).scalars())
    held = select(func.count(_SAID.belief_id.distinct())).join(imported).where(_SAID.belief_id.in_((one.id, other.id)))
    if await connection.scalar(held) != 2:
        return False
    ends = select(ledger.seq).where(ledger.project == project, ledger.seq.between(first, last))
    return await connection.scalar(ends.where(ledger.kind == "file.imported").limit(1)) is None


async def record(change: Change, one: Belief, other: Belief, reason: str, is_sure: bool) -> None:
    """For a pair that was compared outside any transaction, and may have changed since."""
    pair = await rows.beliefs_where(change.connection, change.project, _BELIEFS.id.in_((one.id, other.id)), _SEARCHED)
    if len(pair) == 2 and pair[1].slot not in await known_apart(change.connection, change.project, pair[0], pair[1:]):
        if is_sure:
            await join(change, pair[0], pair[1], reason)
        elif pair[0].slot != pair[1].slot:
            await doubts.add(change, rivalry(pair[0], pair[1], reason))


async def join(change: Change, kept: Belief, other: Belief, reason: str) -> None:
    """From now on the two wordings are values of one thing, for everyone. So no one user's belief can join them."""
    if kept.slot == other.slot or {kept.scope, other.scope} != {Scope()}:
        return
    for belief in await rows.beliefs_where(change.connection, change.project, _BELIEFS.slot == other.slot):
        await _move(change, belief, kept.slot, joined_key(other.slot, belief.value_key), reason)
    waiting = update(tables.doubts).filter_by(project=change.project, slot=other.slot)
    await change.connection.execute(waiting.values(slot=kept.slot))
    following = update(joined_slots).filter_by(project=change.project, joined_to=other.slot)
    await change.connection.execute(following.values(joined_to=kept.slot))
    await change.connection.execute(
        insert(joined_slots).values(project=change.project, slot=other.slot, joined_to=kept.slot)
    )
    await _settle(change, kept.slot)


async def separate(change: Change, belief: Belief, reason: str) -> None:
    """Undoes the join by which the belief met rivals in other words. They are not brought together again."""
    together = await rows.beliefs_where(change.connection, change.project, _BELIEFS.slot == belief.slot)
    origins = {each.id: parted_key(each.value_key)[0] for each in together}
    leaving = {origins[belief.id]} - {""} or set(origins.values()) - {""}
    if not leaving:
        raise Conflict(f"{belief.handle} has no rival in other words.")
    for each in together:
        if origins[each.id] in leaving:
            await _move(change, each, *parted_key(each.value_key), reason)
    ending = delete(joined_slots).where(joined_slots.c.project == change.project, joined_slots.c.slot.in_(leaving))
    await change.connection.execute(ending)
    sides = {origins[each.id]: each for each in together if each.scope == Scope()}
    for origin, each in sides.items():
        if origin != origins[belief.id] and leaving & {origin, origins[belief.id]}:
            await doubts.add_dismissed(change, rivalry(belief, each, "They were taken for rivals."), reason)
    await _settle(change, belief.slot, *leaving)


async def _move(change: Change, belief: Belief, slot: str, value_key: str, reason: str) -> None:
    moving = update(tables.beliefs).where(_BELIEFS.id == belief.id)
    await change.connection.execute(moving.values(slot=slot, value_key=value_key, revision=change.revision))
    about = update(tables.doubts).where(_DOUBTS.belief_id == belief.id)
    await change.connection.execute(about.values(slot=slot))
    data = {"slot": slot, "value_key": value_key}
    change.log("belief.refiled", reason, data, belief_id=belief.id, user=belief.scope.user)


async def _settle(change: Change, *slots: str) -> None:
    await beliefs.settle_all(change, await configuration.read_sources(change.connection, change.project), slots)
