"""Decides whether a quotation replaces one of the user's beliefs, repeats it, or stands beside it.

One that replaces a belief is filed in that belief's slot, and the resolution rule does the rest. Only the checker can
say so. Where it cannot be asked, both stay.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from propcache.api import cached_property

from factkeep.beliefs.belief import Belief, Claim, Scope
from factkeep.beliefs.identity import parted_key
from factkeep.beliefs.policy import Policy
from factkeep.beliefs.quotation import quoted_in
from factkeep.beliefs.source import USER
from factkeep.errors import CannotCheck
from factkeep.evidence.book import View
from factkeep.evidence.fact import Fact
from factkeep.evidence.shelf import Shelf
from factkeep.evidence.vectors import directions
from factkeep.learning.harvest import MessageLessons
from factkeep.learning.lesson import Lesson
from factkeep.text.phrase import Phrase
from factkeep.text.words import terms
from factkeep.verifier.checker import Checker, TimedChecker
from factkeep.verifier.later_words import REPLACES, replacing

_REPLACES = "The user said this of themselves, and the checker found that it replaces an earlier belief."
_REPEATS = "The user said this again, in other words."
# The request waits for this.
_PATIENCE_MS = 5000
_MESSAGES = 6
# The latest beliefs, and the nearest by words and by stored vectors, are ranked. The checker reads the best few.
_LATEST, _NEAREST, _READ = 48, 16, 3
_WORD_WORTH = 0.1


class _Held(NamedTuple):
    claim: Claim
    fact: Fact
    slot: str


class Filing:
    def __init__(self, view: View, user: str, model: Checker | None, policy: Policy) -> None:
        self._shelf = view.shelves.get(Scope(user)) or Shelf()
        self._reliability = view.book.sources[USER].reliability
        # A model with no adapter takes any two sentences for rivals.
        is_able = model and model.thresholds.is_trained
        patience = min(policy.check_timeout_ms, policy.reply_timeout_ms // 2, _PATIENCE_MS)
        self._checker = TimedChecker(model, patience) if model and is_able else None
        # By slot, what earlier messages have said that is not stored yet.
        self._pending: dict[str, _Held] = {}

    async def of_request(self, by_message: Sequence[MessageLessons]) -> list[MessageLessons]:
        spoken = [each.position for each in by_message if any(map(_is_quotation, each.lessons))][-_MESSAGES:]
        return [
            replace(each, lessons=await self.of_message(each.lessons, each.is_old, each.position in spoken))
            for each in by_message
        ]

    async def of_message(self, lessons: Sequence[Lesson], is_old: bool, may_ask: bool = True) -> list[Lesson]:
        """Messages come oldest first."""
        filed: dict[str, Lesson] = {}
        others = [lesson for lesson in lessons if not _is_quotation(lesson)]
        for lesson in filter(_is_quotation, lessons):
            places = await self._places(lesson, is_old, may_ask)
            # Two sentences of one message may replace the same belief, and must not replace each other.
            for each in [each for each in places if each.identity.slot not in filed] or [replace(lesson, slot="")]:
                filed[each.identity.slot] = each
        for slot, lesson in filed.items():
            if not (lesson.quarantine or (is_old and slot in self._shelf.slots)):
                fact = Fact(lesson.claim.statement, USER, self._reliability)
                self._pending[slot] = _Held(lesson.claim, fact, slot)
        return [*filed.values(), *others]

    @cached_property
    def _by_value(self) -> dict[str, list[Belief]]:
        """Current and former beliefs. Words that were said before go back to the slots that they had."""
        found: dict[str, list[Belief]] = {}
        former = (fact.belief for fact in self._shelf.attributed.values() if fact.belief)
        for belief in (*self._shelf.beliefs.values(), *former):
            found.setdefault(parted_key(belief.value_key)[1], []).append(belief)
        return found

    async def _places(self, lesson: Lesson, is_old: bool, may_ask: bool) -> list[Lesson]:
        same = self._by_value.get(lesson.identity.value_key, [])
        places = {each.slot: replace(lesson, slot=parted_key(each.value_key)[0] or each.slot) for each in same}
        if lesson.slot:
            places[lesson.slot] = lesson
        is_known = any(is_old or belief.is_current for belief in same)
        if self._checker and may_ask and not is_known:
            with contextlib.suppress(CannotCheck, TimeoutError):
                places = await self._judged(lesson, self._checker, is_new=not places) | places
        return list(places.values()) or [lesson]

    async def _judged(self, lesson: Lesson, checker: TimedChecker, is_new: bool) -> dict[str, Lesson]:
        sentence, bars = quoted_in(lesson.claim.statement), checker.thresholds
        rivals, repeated = [], []
        for held in await self._nearest(lesson.claim, checker):
            judgement = await checker.check(replacing(held.fact, lesson.claim.statement))
            if judgement.contradicted >= REPLACES:
                rivals.append(held)
            elif judgement.supported >= bars.supported and _adds_nothing(sentence, held.fact):
                repeated.append(held)
        if repeated and is_new and not rivals:
            claim, _, slot = repeated[0]
            return {slot: replace(lesson, claim=claim, slot=slot, reference=sentence, reason=_REPEATS)}
        # Against a stronger source it is declined, and so must not displace anything else.
        rivals = [held for held in rivals if held.fact.reliability > self._reliability][:1] or rivals
        return {held.slot: replace(lesson, slot=held.slot, reason=_REPLACES) for held in rivals}

    async def _nearest(self, claim: Claim, checker: TimedChecker) -> list[_Held]:
        if not (self._shelf.beliefs or self._pending):
            return []
        shelf, sentence = self._shelf, f"{claim.subject or ''} {quoted_in(claim.statement)}".strip()
        words, asked = terms(sentence), await checker.vectors([sentence])
        facts = [shelf.fact(number) for number in islice(reversed(shelf.beliefs), _LATEST)]
        facts += [fact for _, fact in shelf.search(dict.fromkeys(words, 1.0), _NEAREST, public=False)]
        if asked and shelf.vectors:
            facts += [shelf.fact(each) for each in shelf.vectors.nearest(asked[0], _NEAREST) if each in shelf.beliefs]
        stored = {fact.belief.slot: _Held(fact.belief.claim, fact, fact.belief.slot) for fact in facts if fact.belief}
        held = list((stored | self._pending).values())
        texts = [f"{each.claim.subject or ''} {each.fact.quoted or each.fact.text}".strip() for each in held]
        scores = _WORD_WORTH * np.array([len(words & terms(text)) for text in texts])
        if asked and (vectors := await checker.vectors(texts)):
            matrix = directions([*asked, *vectors])
            scores += matrix[1:] @ matrix[0]
        # No score is too low: "sold it, got an Ion" is hardly like "my car's a Rove".
        ranked = np.argsort(-scores, kind="stable").tolist()
        best = list(dict.fromkeys(texts[at] for at in ranked))[:_READ]
        return [held[at] for at in ranked if texts[at] in best]


def _is_quotation(lesson: Lesson) -> bool:
    return lesson.source == USER and bool(quoted_in(lesson.claim.statement))


def _adds_nothing(sentence: str, held: Fact) -> bool:
    """The checker can overlook a new name or figure, and the sentence would then be lost."""
    return held.source == USER and bool(held.quoted) and Phrase(sentence).marks <= held.words
