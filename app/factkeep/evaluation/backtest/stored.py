"""Reads a project's past from the database, over connections on which the database itself refuses writes."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Row, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.policy import Policy
from factkeep.errors import BadRequest
from factkeep.evaluation.backtest.turn import Skipped, Turn
from factkeep.evaluation.cases import Json
from factkeep.evidence.kept import Kept
from factkeep.learning.retention import holders_for
from factkeep.store import configuration
from factkeep.store.conversations.keeping import newest_kept
from factkeep.store.db.database import Database, no_project
from factkeep.store.ledger.entries import entry_from, unerased
from factkeep.store.schema import tables
from factkeep.store.schema.tables import kept
from factkeep.wire import codec
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.content import read_call
from factkeep.wire.transcript import Draft

_EXCHANGES = tables.exchanges.c
_PAGE = 200


class Stored:
    def __init__(self, database: Database, project: str) -> None:
        self._database = database
        self._project = project

    @contextlib.asynccontextmanager
    async def reading(self) -> AsyncIterator[AsyncConnection]:
        async with self._database.reading() as connection:
            is_sqlite = self._database.is_sqlite
            await connection.exec_driver_sql("PRAGMA query_only = ON" if is_sqlite else "SET TRANSACTION READ ONLY")
            yield connection

    async def policy(self) -> Policy:
        async with self.reading() as connection:
            version, policy = await configuration.read_policy(connection, self._project)
        if not version:
            raise no_project(self._project)
        return policy

    async def entries(self) -> AsyncIterator[Json]:
        """The ledger, oldest first, less what was erased."""
        seq, last = tables.ledger.c.seq, 0
        query = unerased(self._project).order_by(seq).limit(10 * _PAGE)
        while rows := await self._all(query.where(seq > last)):
            for row in rows:
                yield entry_from(row)
            last = rows[-1].seq

    async def turns(self, since: datetime | None, until: datetime, user: str | None) -> AsyncIterator[Turn | Skipped]:
        """Oldest first. No transaction stays open between pages, so a running server is not held up."""
        query = select(tables.exchanges).where(_EXCHANGES.project == self._project, _EXCHANGES.at < until)
        if since:
            query = query.where(_EXCHANGES.at >= since)
        if user is not None:
            query = query.where(_EXCHANGES.user_name == user)
        last = ""
        while rows := await self._all(query.where(_EXCHANGES.id > last).order_by(_EXCHANGES.id).limit(_PAGE)):
            for row in rows:
                turn = _turn(row)
                if isinstance(turn, Turn):
                    turn = replace(turn, kept=await self._kept(row), sent=await self._sent(row))
                yield turn
            last = rows[-1].id

    async def _kept(self, row: Row[Any]) -> tuple[Kept, ...]:
        found: list[Kept] = []
        for each in holders_for(self._project, Scope(row.user_name, row.conversation)):
            newest = await self._all(newest_kept(each).where(kept.c.at < row.at))
            found += [Kept(*item) for item in reversed(newest)]
        return tuple(found)

    async def _sent(self, row: Row[Any]) -> frozenset[str]:
        """The beliefs that went upstream in this conversation, up to this exchange."""
        sets = select(func.distinct(_EXCHANGES.injected_set)).where(
            _EXCHANGES.conversation == row.conversation,
            _EXCHANGES.project == self._project,
            _EXCHANGES.user_name == row.user_name,
            _EXCHANGES.id <= row.id,
        )
        members = tables.belief_sets.c
        return frozenset(
            each.belief_id for each in await self._all(select(members.belief_id).where(members.digest.in_(sets)))
        )

    async def _all(self, query: Any) -> list[Row[Any]]:
        async with self.reading() as connection:
            return list(await connection.execute(query))


def _turn(row: Row[Any]) -> Turn | Skipped:
    detail, text = row.detail, row.detail.get("text")
    if row.verdict == "failed":
        return Skipped(row.id, "the exchange failed, so there is no whole reply")
    if not text:
        return Skipped(row.id, "its text was not kept (set keep_text in the policy)")
    if row.verdict == "repaired" or any(finding["action"] == "repair" for finding in detail["findings"]):
        return Skipped(row.id, "it was asked again, and the first reply is not kept")
    if detail.get("approvals") and row.verdict != "held":
        return Skipped(row.id, "it passed on a call that an operator had approved")
    try:
        body = {"model": detail.get("model"), "messages": text["request"]}
        named = [{"name": name} for name in text["tools"]]
        functions = codec.loads(text["functions"].encode()) if "functions" in text else named
        body |= {"tools": [{"type": "function", "function": each} for each in functions]} if functions else {}
        transcript = ChatRequest(codec.dumps(body)).transcript
        endings = text.get("finish_reasons") or ["stop"] * len(text["reply"])
        drafts = [
            Draft(reply, list(map(read_call, calls)), ending, used_provider_tools=bool(text.get("provider_searched")))
            for reply, calls, ending in zip(text["reply"], text["calls"], endings, strict=True)
        ]
    except (BadRequest, AttributeError, LookupError, TypeError, ValueError):
        return Skipped(row.id, "its text is in a form that cannot be read")
    if not any(draft.text or draft.calls for draft in drafts):
        return Skipped(row.id, "there is no reply from the model")
    transcript = replace(
        transcript, wants_json=bool(text.get("wants_json")), provider_tools=bool(text.get("unseen_context"))
    )
    # Only a conversation that had to be recognised from its history has a link.
    scope = Scope(row.user_name, "" if row.link else row.conversation)
    recorded = {"verdict": row.verdict, "findings": detail["findings"], "unchecked": detail["unchecked"]}
    return Turn(row.id, row.at, scope, body, transcript, drafts, recorded)
