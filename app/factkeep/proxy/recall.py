"""Chooses the beliefs that go upstream with a request."""

from collections.abc import Hashable, Iterable
from functools import cached_property

from cachetools import LRUCache

from factkeep.beliefs.belief import Belief
from factkeep.evidence.book import View
from factkeep.evidence.fact import Fact
from factkeep.language.phrase import USER, Phrase
from factkeep.proxy.block import line_for
from factkeep.wire.transcript import Transcript

_QUERY_CHARACTERS = 2000
_SHORTEST_LINE_TOKENS = 15


class Selection:
    """Beliefs in the order of their handles, which keeps the block the same from one request to the next."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        pairs = sorted(((fact.belief, fact) for fact in facts if fact.belief), key=lambda pair: pair[0].number)
        self.beliefs: list[Belief] = [belief for belief, _ in pairs]
        self.lines = {belief.handle: line_for(belief, fact.premise) for belief, fact in pairs}

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(belief.id for belief in self.beliefs)


def estimated_tokens(text: str) -> int:
    return len(text.encode()) // 4 + 1


class Recall:
    def __init__(self) -> None:
        # None where the beliefs in view do not all fit.
        self._whole: LRUCache[Hashable, Selection | None] = LRUCache(2048)

    def select(self, view: View, transcript: Transcript, budget: int) -> Selection:
        key = (view.version, budget)
        if key not in self._whole:
            facts, complete = _within(view, budget, stop_when_full=True)
            self._whole[key] = Selection(facts) if complete else None
        return self._whole[key] or Selection(_within(_ranked(view, transcript, budget), budget)[0])


def _ranked(view: View, transcript: Transcript, budget: int) -> list[Fact]:
    end = len(transcript.messages) if transcript.last_user is None else transcript.last_user + 1
    weights = {USER: 0.2}
    for age, message in reversed(list(enumerate(reversed(transcript.messages[max(0, end - 4) : end])))):
        text = message.text
        # A question stands at the start or the end of a long message, seldom in the middle.
        excerpt = (
            text if len(text) <= 2 * _QUERY_CHARACTERS else f"{text[:_QUERY_CHARACTERS]} {text[-_QUERY_CHARACTERS:]}"
        )
        weights |= dict.fromkeys(Phrase(excerpt).words, 0.35 if age else 1.0)
    return [fact for _, fact in view.search(weights, budget // _SHORTEST_LINE_TOKENS + 1)]


def _within(facts: Iterable[Fact], budget: int, stop_when_full: bool = False) -> tuple[list[Fact], bool]:
    chosen, complete = [], True
    for fact in facts:
        if fact.belief is None or fact.belief.internal:
            continue
        cost = estimated_tokens(line_for(fact.belief, fact.premise))
        if cost <= budget:
            budget -= cost
            chosen.append(fact)
        else:
            complete = False
            if stop_when_full:
                break
    return chosen, complete
