"""Sorts the messages of a request into results, passages, the user's words and the model's."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from propcache.api import cached_property

from factkeep.beliefs.source import PROMPT
from factkeep.evidence.caches import Memo
from factkeep.evidence.echoes import quotes_a_chat, without_echoes
from factkeep.evidence.fact import Fact
from factkeep.evidence.holders import Holder
from factkeep.evidence.passage_facts import passage_facts
from factkeep.evidence.passages import (
    has_passages,
    result_in_user_text,
    shows_an_empty_search,
    split_user_text,
    without_forgeries,
    without_notes,
)
from factkeep.evidence.results import Result
from factkeep.pace import keep_time
from factkeep.text.phrase import Phrase
from factkeep.wire.thinking import answer_of
from factkeep.wire.transcript import Call

if TYPE_CHECKING:
    from factkeep.evidence.evidence import Evidence

# Text beyond this much, counted from the newest message back, is left unread.
READABLE_CHARACTERS = 400_000
_NO_ECHOES = frozenset[str]()


class Passage(Holder):
    """Text that the app put in its prompt."""

    def __init__(self, text: str, position: int, reliability: float, is_system: bool, echoes: frozenset[str]) -> None:
        self.text = text
        self.position = position
        self.is_system = is_system
        self._reliability = reliability
        self._echoes = echoes

    @cached_property
    def is_material(self) -> bool:
        """It is text to answer from. A system prompt is that only where it marks passages as such."""
        return not self.is_system or has_passages(self.text)

    @cached_property
    def is_empty_search(self) -> bool:
        return shows_an_empty_search(self.text)

    @cached_property
    def facts(self) -> list[Fact]:
        return without_echoes(passage_facts(self.text, PROMPT, self._reliability, self.position), self._echoes)


@dataclass(frozen=True, slots=True)
class Utterance:
    position: int
    phrase: Phrase


@dataclass(slots=True)
class History:
    results: list[Result]
    passages: list[Passage]
    said: list[Utterance]
    replies: list[Utterance]
    unread: bool = False


def history_of(evidence: "Evidence") -> History:
    history, messages, memo = History([], [], [], []), evidence.transcript.messages, evidence.memo
    budget, first = READABLE_CHARACTERS, len(messages)
    while first and (budget := budget - len(messages[first - 1].text)) >= 0:
        first -= 1
    history.unread = first > 0
    for at, kept in enumerate(evidence.restored, -len(evidence.restored) - 1):
        if kept.kind == "result":
            history.results.append(result_of(evidence, Call("", kept.tool, kept.arguments), kept.text, at))
        elif kept.kind == "passage":
            history.passages.append(_passage(evidence, kept.text, at, is_system=False))
        else:
            history.said.append(Utterance(at, phrase_of(kept.text, memo)))
    waiting: list[Call] = []
    for at, message in enumerate(messages):
        keep_time()
        text = message.text if at >= first else message.text[:2000]
        if message.role == "assistant":
            waiting = list(reversed(message.calls))
            if text:
                history.replies.append(Utterance(at, phrase_of(without_notes(answer_of(text)), memo)))
        elif message.role == "tool":
            # Ids repeat between turns and may be empty, so a result belongs to the calls just before it.
            place = next((each for each in reversed(range(len(waiting))) if waiting[each].id == message.call_id), -1)
            call = waiting.pop(place) if waiting else Call("", message.name, "")
            history.results.append(result_of(evidence, call, text, at))
        elif message.role == "system":
            history.passages.append(_passage(evidence, without_forgeries(text), at, is_system=True))
        elif at and (as_result := result_in_user_text(text)):
            history.results.append(result_of(evidence, *as_result, at))
        else:
            own, supplied = memo.recall(("user", text), len(text), partial(split_user_text, text))
            history.said.append(Utterance(at, phrase_of(own, memo)))
            if supplied:
                history.passages.append(_passage(evidence, supplied, at, is_system=False))
    return history


def phrase_of(text: str, memo: Memo) -> Phrase:
    return memo.recall(text, len(text), lambda: Phrase(text))


def result_of(evidence: "Evidence", call: Call, text: str, at: int) -> Result:
    kind, sources = evidence.tools.kind_of(call), evidence.sources
    # Once read, data takes twice the memory of other text.
    size = len(text) * (2 if text.startswith(("{", "[")) else 1)

    def without(echoes: frozenset[str]) -> Result:
        key = (call.name, call.arguments, kind, text, at, sources, echoes)
        return evidence.memo.recall(key, size, lambda: Result(call, kind, without_forgeries(text), at, sources, echoes))

    whole = without(_NO_ECHOES)
    return without(echoes) if kind.is_memory and (echoes := evidence.models_words.among(whole.marks, at)) else whole


def _passage(evidence: "Evidence", text: str, at: int, is_system: bool) -> Passage:
    reliability = evidence.sources[PROMPT].reliability

    def without(echoes: frozenset[str]) -> Passage:
        key = (text, at, reliability, is_system, echoes)
        return evidence.memo.recall(key, len(text), lambda: Passage(text, at, reliability, is_system, echoes))

    whole, may_echo = without(_NO_ECHOES), at > 0 and quotes_a_chat(text)
    return without(echoes) if may_echo and (echoes := evidence.models_words.among(whole.marks, at)) else whole
