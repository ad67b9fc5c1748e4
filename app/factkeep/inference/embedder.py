"""The embedding model as recall sees it: loaded when first needed, and always off the event loop."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from factkeep import logs
from factkeep.evidence.vectors import Vector, Vectors
from factkeep.inference import catalogue
from factkeep.inference.encoder import Encoder, shared
from factkeep.settings import Settings

# With more questions than this in the queue, the last would be late anyway.
_MOST_QUESTIONS = 16


class Embedder:
    def __init__(self, model: str, timeout_s: float) -> None:
        self._model = model
        self._timeout_s = timeout_s
        self._encoder: Encoder | None = None
        # A question never queues behind a backlog of beliefs.
        self._for_beliefs = ThreadPoolExecutor(1, "embedding")
        self._for_questions = ThreadPoolExecutor(1, "recall")
        self._waiting = 0

    @classmethod
    def configured(cls, settings: Settings) -> "Embedder | None":
        model = catalogue.embedding_model(settings)
        return cls(model, settings.embedding_timeout_s) if model else None

    def close(self) -> None:
        for thread in (self._for_beliefs, self._for_questions):
            thread.shutdown(wait=False, cancel_futures=True)

    async def loaded(self) -> Encoder:
        if self._encoder is None:
            return await asyncio.wrap_future(self._for_beliefs.submit(self._load))
        return self._encoder

    def _load(self) -> Encoder:
        self._encoder = self._encoder or shared(*catalogue.fetch_embedding(self._model))
        return self._encoder

    async def embed(self, texts: Sequence[str]) -> list[Vector]:
        return await asyncio.wrap_future(self._for_beliefs.submit((await self.loaded()).encode, texts))

    async def nearest(
        self, question: str, among: Sequence[Vectors], limit: int, also: Sequence[int]
    ) -> dict[int, float]:
        """Cosines by belief number. Nothing where the model is not loaded yet, fails, is too busy or is late."""
        if self._encoder is None or self._waiting >= _MOST_QUESTIONS:
            return {}
        search = self._for_questions.submit(_nearest, self._encoder, question, among, limit, also)
        waiting = asyncio.wrap_future(search)
        self._waiting += 1
        try:
            await asyncio.wait([waiting], timeout=self._timeout_s)
        finally:
            self._waiting -= 1
            # This also takes a search that has not started out of the queue.
            waiting.cancel()
        if not search.done() or search.cancelled():
            logs.debug("embedding_late")
            return {}
        return search.result()


def _nearest(
    encoder: Encoder, question: str, among: Sequence[Vectors], limit: int, also: Sequence[int]
) -> dict[int, float]:
    try:
        [query] = encoder.encode([question])
        return {number: cosine for each in among for number, cosine in each.nearest(query, limit, also).items()}
    except Exception as error:  # Whatever the libraries raise, words alone still serve.
        logs.failure("embedding_failed", error)
        return {}
