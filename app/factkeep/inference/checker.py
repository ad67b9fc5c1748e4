"""The local models as verification sees them: off the event loop, behind a bounded, fair queue and a deadline."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from cachetools import LRUCache

from factkeep import logs
from factkeep.errors import CannotCheck, StartupError
from factkeep.evidence.vectors import Vector
from factkeep.inference import catalogue
from factkeep.inference.encoder import Encoder, shared
from factkeep.inference.fair_queue import FairQueue
from factkeep.inference.languages import LanguageGuesser
from factkeep.settings import Settings
from factkeep.text.ngrams import CLASSIFIERS
from factkeep.verifier.checker import Judgement, Reading, Thresholds

if TYPE_CHECKING:
    from factkeep.inference.classifier import Classifier

_T = TypeVar("_T")


def _digest(*texts: str) -> bytes:
    return hashlib.blake2b(ascii(texts).encode(), digest_size=16).digest()


class LocalChecker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.thresholds = Thresholds()
        self._classifier: Classifier | None = None
        self._encoder: Encoder | None = None
        self._languages: LanguageGuesser | None = None
        # A search takes milliseconds, and never queues behind the checker.
        self._checking, self._searching = FairQueue(1, "checker"), FairQueue(1, "search")
        # Calls that are queued or running.
        self.waiting = 0
        # By digest, since an answer may arrive after its user was erased.
        self._judged: LRUCache[bytes, Judgement] = LRUCache(4096)
        self._embedded: LRUCache[bytes, Vector] = LRUCache(16_384)

    def load(self) -> None:
        for classifier in CLASSIFIERS:
            # So that a damaged one stops the start.
            classifier("")
        if self._settings.model == catalogue.RULES_ONLY:
            return
        # Its libraries are slow to import, and rules alone need none of them.
        from factkeep.inference.classifier import Classifier

        self._classifier = Classifier(catalogue.fetch(self._settings.model), self._settings.model_threads)
        self.thresholds = self._classifier.calibration.thresholds
        self._languages = LanguageGuesser()
        if name := catalogue.embedding_model(self._settings):
            try:
                self._encoder = shared(*catalogue.fetch_embedding(name))
            except Exception as error:  # Whatever the libraries raise, words alone still serve.
                advice = {"advice": error.message} if isinstance(error, StartupError) else {}
                logs.failure("embedding_failed", error, **advice)

    def close(self) -> None:
        for thread in (self._checking, self._searching):
            thread.close()

    async def check(self, reading: Reading, timeout_s: float) -> Judgement:
        classifier = self._classifier
        if classifier is None:
            raise CannotCheck("no_model")
        if known := self._judged.get(key := _digest(*reading)):
            return known
        is_foreign = bool(
            self._languages and any(map(self._languages.is_foreign, (reading.sentence, reading.evidence)))
        )
        if is_foreign and not classifier.is_multilingual:
            raise CannotCheck("language")
        judgement = await self._run(self._checking, lambda: classifier.check(reading, is_foreign), timeout_s)
        self._judged[key] = judgement
        return judgement

    async def vectors(self, texts: Sequence[str], timeout_s: float) -> list[Vector] | None:
        encoder = self._encoder
        if encoder is None:
            return None
        found = {text: self._embedded[key] for text in texts if (key := _digest(text)) in self._embedded}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            made = dict(zip(new, await self._run(self._searching, lambda: encoder.encode(new), timeout_s), strict=True))
            self._embedded.update({_digest(text): vector for text, vector in made.items()})
            found |= made
        return [found[text] for text in texts]

    async def _run(self, thread: FairQueue, work: Callable[[], _T], timeout_s: float) -> _T:
        if timeout_s <= 0:
            raise TimeoutError
        if self.waiting >= self._settings.model_queue:
            busy = CannotCheck("model_busy")
            if not (self._checking.make_room(busy) or self._searching.make_room(busy)):
                raise busy
        self.waiting += 1
        try:
            # Cancelling this, at a deadline or a hang-up, also takes a call that has not started out of the queue.
            async with asyncio.timeout(timeout_s):
                return await thread.run(work)
        finally:
            self.waiting -= 1
