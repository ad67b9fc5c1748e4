"""Writes down what an exchange leaves to follow up. One that leaves nothing never touches the database."""

import asyncio
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import timedelta

from cachetools import TTLCache

from factkeep import logs
from factkeep.beliefs.doubt import Doubt
from factkeep.beliefs.obligation import Kind, Obligation
from factkeep.evidence.book import Book
from factkeep.learning.secrets import holds_secret
from factkeep.pace import within
from factkeep.proxy.aside import Aside
from factkeep.proxy.follow_ups import promises
from factkeep.proxy.follow_ups.weak_points import doubts_in
from factkeep.store.exchanges.exchanges import Exchange
from factkeep.store.review import doubts, obligations, reports
from factkeep.store.store import Store
from factkeep.tasks import Tasks
from factkeep.verifier.core import Verifier
from factkeep.verifier.outcome import Outcome
from factkeep.wire.transcript import Draft

_MOST_AT_ONCE = 5
# How long the end of a reply waits for the write. The write itself goes on.
_PATIENCE_S = 1


class FollowUps:
    def __init__(self) -> None:
        self._raised: TTLCache[Hashable, bool] = TTLCache(10_000, ttl=3600)
        self._writing = Tasks()

    async def note(
        self,
        store: Store,
        book: Book,
        exchange: Exchange,
        verifier: Verifier,
        drafts: dict[int, Draft],
        outcome: Outcome,
        aside: Aside,
    ) -> None:
        """Never raises: bookkeeping must not cost the caller a reply."""
        try:
            index = min(drafts)
            draft, edit, verification = drafts[index], outcome.edits[index], verifier.verification(index)
            transcript, owed = verifier.evidence.transcript, book.owed.to(exchange.scope)
            shown = draft.text[: edit.withheld_from if transcript.stream else 0] if edit.notice else draft.text
            shown = "" if transcript.wants_json or (outcome.error and not transcript.stream) else shown

            def read() -> tuple[list[Doubt], list[tuple[Kind, str]], list[Obligation]]:
                with within(verifier.policy.reply_timeout_ms / 1000 - verifier.seconds):
                    return (
                        list(doubts_in(verification, shown, exchange.scope, exchange.at)),
                        list(promises.taken_on(verification, shown, bool(draft.calls))),
                        promises.met(owed, verification, shown) if outcome.verdict in ("passed", "unchecked") else [],
                    )

            doubted, promised, met = await aside.call(read)
            found = {
                self._mark(book, doubt): doubt if doubt.report else replace(doubt, exchange_id=exchange.id)
                for doubt in doubted
                if self._mark(book, doubt) not in self._raised
                and not holds_secret(doubt.reason if doubt.belief_id else doubt.statement)
            }
            found = dict(list(found.items())[:_MOST_AT_ONCE])
            new = [
                (kind, text)
                for kind, text in dict.fromkeys(promised)
                if not holds_secret(text) and all(text != each.text for each in owed)
            ][:_MOST_AT_ONCE]
        except Exception as error:
            logs.failure("follow_up_failed", error)
            return
        exchange.is_awaited |= bool(exchange.link and (new or owed))
        if found or new or met:
            self._raised.update(dict.fromkeys(found, True))
            task = self._writing.start(self._write(store, book, exchange, found, new, met))
            await asyncio.wait([task], timeout=0 if store.is_away else _PATIENCE_S)

    async def close(self) -> None:
        await asyncio.gather(*self._writing)

    @staticmethod
    def _mark(book: Book, doubt: Doubt) -> Hashable:
        """It changes when the doubted belief is confirmed, so that the next disagreement is heard."""
        held = book.view(doubt.scope).current_for(doubt.slot) if doubt.belief_id else None
        return (
            book.project,
            doubt.key,
            doubt.report and doubt.report.by,
            held and held.belief and held.belief.standing.date,
        )

    async def _write(
        self,
        store: Store,
        book: Book,
        exchange: Exchange,
        found: dict[Hashable, Doubt],
        new: Sequence[tuple[Kind, str]],
        met: Sequence[Obligation],
    ) -> None:
        stale_before = exchange.at - timedelta(days=book.policy.stale_after_days)
        try:
            async with store.change(book.project, f"exchange:{exchange.id}") as change:
                for doubt in found.values():
                    if await doubts.still_holds(change, doubt, stale_before):
                        await (reports.add(change, doubt, doubt.report) if doubt.report else doubts.add(change, doubt))
                for kind, text in new:
                    await obligations.add(change, kind, exchange.scope, text, exchange.id)
                for each in met:
                    await obligations.close(change, each.id, f"Met, with evidence, by the reply in {exchange.id}.")
        except Exception as error:
            for mark in found:
                self._raised.pop(mark, None)
            logs.failure("follow_up_lost", error)
