"""Explains a belief, and says what was believed at a past time."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import datetime
from itertools import groupby

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Belief
from factkeep.beliefs.identity import parted_key
from factkeep.beliefs.replay import Replay
from factkeep.errors import NotFound
from factkeep.store import configuration, queries
from factkeep.store.beliefs import rows
from factkeep.store.ledger import chain
from factkeep.store.ledger.entries import entry_from, unerased
from factkeep.store.queries import Listing, Page
from factkeep.store.schema import tables
from factkeep.store.schema.tables import derivations, doubts
from factkeep.wire.codec import Json

_BELIEFS, _SAID, _LEDGER = tables.beliefs.c, tables.assertions.c, tables.ledger.c
_MOST = 100
_MOST_SEARCHED = 1000
_MARKINGS = {"belief.restored": "restored", "dispute.both_true": "both_true"}


async def explain(connection: AsyncConnection, project: str, name: str, at: datetime | None) -> Json:
    described = await queries.get_belief(connection, project, name)
    (belief,) = await rows.beliefs_where(connection, project, _BELIEFS.id == described["id"])
    resting = select(_SAID.belief_id).join(derivations).where(derivations.c.premise_id == belief.id)
    # Another user's belief never bears on this one.
    in_view = or_(*(rows.in_scope(scope) for scope in belief.scope.and_wider()))
    rivals = await rows.beliefs_where(
        connection, project, _BELIEFS.slot == belief.slot, _BELIEFS.id != belief.id, in_view
    )
    exchanges = await queries.list_exchanges(connection, project, Page(newest_first=True), belief_id=belief.id)
    is_rival = (doubts.c.kind == "rival") & (doubts.c.rival_id == belief.id)
    open_doubts = select(doubts.c.id).where(
        doubts.c.project == project, (doubts.c.belief_id == belief.id) | is_rival, doubts.c.status == "open"
    )
    return {
        "belief": described,
        "assertions": await provenance(connection, project, belief.id),
        "changes": await _changes(connection, project, belief.id),
        "rivals": [_brief(rival) for rival in rivals[-_MOST:]],
        "derived": [_brief(each) for each in await rows.beliefs_where(connection, project, _BELIEFS.id.in_(resting))],
        "exchanges": [_use(exchange, belief.id) for exchange in exchanges.data],
        "doubts": (await connection.execute(open_doubts.order_by(doubts.c.id))).scalars().all(),
        "reviews": await _reviews(connection, project, belief.id),
        "decisions": await _decisions(connection, project, belief, rivals, described["created_at"]),
        "is_joined": any(parted_key(each.value_key)[0] for each in (belief, *rivals)),
        "then": await _then(connection, project, belief, at) if at else None,
    }


async def provenance(connection: AsyncConnection, project: str, belief_id: str) -> list[Json]:
    """Who said it, and on what evidence."""
    sources = await configuration.read_sources(connection, project)
    said = (await rows.assertions_where(connection, _BELIEFS.id == belief_id))[belief_id][-_MOST:]
    links = select(derivations).where(derivations.c.assertion_id.in_([each.id for each in said]))
    premises = (await connection.execute(links.order_by(derivations.c.premise_id))).all()
    return [
        asdict(each)
        | {"reliability": sources[each.source].reliability}
        | {"derived_from": [link.premise_id for link in premises if link.assertion_id == each.id]}
        for each in said
    ]


async def believed_at(connection: AsyncConnection, project: str, page: Page, at: datetime, user: str | None) -> Listing:
    """The beliefs that were current. A page covers `limit` beliefs of any status, so it may hold fewer."""
    query = select(_BELIEFS.id, _BELIEFS.number, _BELIEFS.slot).where(_BELIEFS.project == project)
    if user is not None:
        query = query.where(_BELIEFS.user_name == user)
    found, cursor = await queries.paged(connection, query, _BELIEFS.number, page)
    then = await _replayed(connection, project, {row.slot for row in found}, at, user)
    return Listing([_brief(then[row.id]) for row in found if row.id in then and then[row.id].is_current], cursor)


async def _then(connection: AsyncConnection, project: str, belief: Belief, at: datetime) -> Json:
    then = await _replayed(connection, project, {belief.slot}, at, belief.scope.user)
    if belief.id not in then:
        raise NotFound(f"{belief.handle} was not on record at {chain.timestamp(at)}.")
    return _brief(then[belief.id])


async def _replayed(
    connection: AsyncConnection, project: str, slots: Collection[str], at: datetime, user: str | None
) -> dict[str, Belief]:
    rivals = select(_BELIEFS.id).where(_BELIEFS.project == project, _BELIEFS.slot.in_(slots))
    if user is not None:
        rivals = rivals.where(_BELIEFS.user_name.in_((user, "")))
    bearing = or_(_LEDGER.belief_id.in_(rivals), _LEDGER.kind == "source.changed")
    entries = await _entries(connection, project, bearing, _LEDGER.at <= chain.timestamp(at))
    return Replay(entries).at(at)


async def _changes(connection: AsyncConnection, project: str, belief_id: str) -> list[Json]:
    changes: list[Json] = []
    for entry in await _entries(connection, project, _LEDGER.belief_id == belief_id, _LEDGER.kind == "belief.settled"):
        status = entry["data"]["standing"]["status"]
        if not changes or changes[-1]["status"] != status:
            changes.append({"status": status} | _stamp(entry))
    return changes


async def _reviews(connection: AsyncConnection, project: str, belief_id: str) -> list[Json]:
    kinds = _LEDGER.kind.in_(("doubt.raised", "doubt.closed", "belief.refiled"))
    return [
        {"event": entry["data"].get("status") or entry["kind"].partition(".")[2]} | _stamp(entry)
        for entry in (await _entries(connection, project, _LEDGER.belief_id == belief_id, kinds))[-_MOST:]
    ]


async def _decisions(
    connection: AsyncConnection, project: str, belief: Belief, rivals: Sequence[Belief], since: datetime
) -> list[Json]:
    """An operator's own words, which the reasons for a status leave out."""
    is_marking = (_LEDGER.belief_id == belief.id) & _LEDGER.kind.in_(_MARKINGS)
    found = [(_MARKINGS[each["kind"]], each) for each in await _entries(connection, project, is_marking, last=_MOST)]
    weighed = [belief.id, *(rival.id for rival in rivals[-_MOST:] if rival.scope == belief.scope)]
    ruled = select(_SAID.belief_id).where(_SAID.belief_id.in_(weighed), _SAID.is_ruling)
    said = (_LEDGER.belief_id.in_(ruled), _LEDGER.kind == "belief.asserted", _LEDGER.at >= chain.timestamp(since))
    for entry in await _entries(connection, project, *said, last=_MOST_SEARCHED):
        if entry["data"]["assertion"].get("is_ruling"):
            found.append(("adopted" if entry["belief_id"] == belief.id else "rival_adopted", entry))
    found.sort(key=lambda each: each[1]["seq"])
    # Adopting a value that was not on record first states it, and then upholds it.
    once = (next(run) for _, run in groupby(found, lambda each: (each[0], each[1]["actor"], each[1]["reason"])))
    return [{"event": event, "belief_id": entry["belief_id"]} | _stamp(entry) for event, entry in once][-_MOST:]


async def _entries(
    connection: AsyncConnection, project: str, *conditions: ColumnElement[bool], last: int | None = None
) -> list[Json]:
    """Oldest first, and only those that still have their payloads."""
    newest = unerased(project).where(*conditions).order_by(_LEDGER.seq.desc()).limit(last)
    return [entry_from(row) for row in reversed((await connection.execute(newest)).all())]


def _stamp(entry: Json) -> Json:
    return {name: entry[name] for name in ("seq", "at", "actor", "reason")}


def _brief(belief: Belief) -> Json:
    standing = belief.standing
    return {
        "id": belief.id,
        "handle": belief.handle,
        "statement": belief.claim.statement,
        **queries.whose(belief.scope.user, belief.scope.conversation),
        "status": standing.status,
        "reason": standing.reason or None,
        "source": standing.source,
        "reliability": standing.reliability,
        "date": standing.date,
    }


def _use(exchange: Json, belief_id: str) -> Json:
    uses = {
        "injected": belief_id in exchange["injected"],
        "relied_on": belief_id in exchange.get("stood_on", ()),
        "finding": any(finding["belief_id"] == belief_id for finding in exchange["findings"]),
    }
    return {name: exchange[name] for name in ("id", "at", "verdict")} | {"used": [use for use in uses if uses[use]]}
