"""Runs the extractor after an exchange, where no caller waits for it."""

from collections.abc import Sequence

from factkeep import logs
from factkeep.beliefs.belief import Scope
from factkeep.inference.extractor import Extractor
from factkeep.learning.extracted import accepted
from factkeep.store.beliefs.beliefs import Candidate
from factkeep.store.beliefs.lessons import Batch, teach
from factkeep.store.exchanges.exchanges import Exchange
from factkeep.store.store import Store
from factkeep.tasks import Tasks, stop

_MOST_AT_ONCE = 64


class Extraction:
    def __init__(self, extractor: Extractor, store: Store) -> None:
        self._extractor = extractor
        self._store = store
        self._running = Tasks()

    def start(self, key: str, sentences: Sequence[str], exchange: Exchange) -> None:
        if len(self._running) >= _MOST_AT_ONCE:
            logs.info("extraction_skipped", id=exchange.id)
            return
        self._running.start(self._run(key, sentences, exchange))

    async def close(self) -> None:
        await stop(self._running)
        await self._extractor.close()

    async def _run(self, key: str, sentences: Sequence[str], exchange: Exchange) -> None:
        scope = Scope(exchange.scope.user)
        with logs.survived("extraction_failed", id=exchange.id):
            claims = [
                (
                    Candidate(each.claim, each.source, scope, reference=each.reference, exchange_id=exchange.id),
                    each.reason,
                )
                for each in accepted(await self._extractor.propose(sentences), sentences)
            ]
            if claims:
                book = await self._store.book(exchange.project)
                async with self._store.change(exchange.project, "extractor") as change:
                    # It may arrive after the user's next word, and so displaces nothing.
                    batch = Batch([key], claims, fills_gaps_only=True)
                    await teach(change, book.sources, scope.user, [batch], book.policy.learning.max_per_user)
