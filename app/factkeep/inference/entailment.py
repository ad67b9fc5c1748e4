"""The entailment model as checks see it: off the event loop, behind a bounded queue."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from cachetools import LRUCache

from factkeep.errors import CannotCheck
from factkeep.inference import catalogue
from factkeep.inference.languages import LanguageGuesser
from factkeep.settings import Settings
from factkeep.verify.base import Judgement

if TYPE_CHECKING:
    from factkeep.inference.classifier import Classifier


class LocalEntailment:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._classifier: Classifier | None = None
        self._languages: LanguageGuesser | None = None
        self._thread = ThreadPoolExecutor(1, "entailment")
        # Calls that are queued or running.
        self.waiting = 0
        self._judged: LRUCache[tuple[str, str], Judgement] = LRUCache(4096)

    def load(self) -> None:
        if self._settings.model != catalogue.RULES_ONLY:
            # Its libraries are slow to import, and rules alone need none of them.
            from factkeep.inference.classifier import Classifier

            self._classifier = Classifier(catalogue.fetch(self._settings.model), self._settings.model_threads)
            self._languages = None if self._classifier.is_multilingual else LanguageGuesser()

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def judge(self, premise: str, hypothesis: str, timeout_s: float) -> Judgement:
        if self._classifier is None:
            raise CannotCheck("no_model")
        if known := self._judged.get((premise, hypothesis)):
            return known
        if self._languages and any(map(self._languages.is_foreign, (hypothesis, premise))):
            raise CannotCheck("language")
        if self.waiting >= self._settings.model_queue:
            raise CannotCheck("model_busy")
        self.waiting += 1
        try:
            # Cancelling this, at a deadline or a hang-up, also takes a call that has not started out of the queue.
            async with asyncio.timeout(timeout_s):
                judgement = await asyncio.wrap_future(self._thread.submit(self._classifier.judge, premise, hypothesis))
        finally:
            self.waiting -= 1
        self._judged[premise, hypothesis] = judgement
        return judgement
