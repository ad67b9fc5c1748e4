"""Finds the model's own words where they come back as someone else's: in a memory tool's result, or quoted."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import partial

from factkeep.evidence.caches import Memo
from factkeep.evidence.fact import Fact
from factkeep.text.phrase import Phrase
from factkeep.text.records import fields_in
from factkeep.text.segment import parse_json, sentences
from factkeep.text.words import terms
from factkeep.wire.transcript import Call, Message, Transcript

_MODEL_SPEAKS = re.compile(r"^\W{0,4}(?:assistant|ai|bot|chatbot|chatgpt|gpt|claude|model|you)\W{0,3}:", re.I | re.M)
_LABEL = re.compile(r"^\W{0,4}(?:[\w -]{1,30}[:\]]\W{0,3} )+")
# A note about someone is worded differently from what they said, by these words at least.
_FRAMING = terms("user likes prefers wants said mentioned name named called lives works")
_READ = 20_000


def quotes_a_chat(text: str) -> bool:
    return ":" in text and bool(_MODEL_SPEAKS.search(text))


def mark_of(sentence: str) -> str:
    """The same for one sentence however it is labelled, spaced or punctuated."""
    words = " ".join(sorted(terms(_LABEL.sub("", sentence))))
    return hashlib.blake2b(words.encode(), digest_size=8).hexdigest()


def without_echoes(facts: list[Fact], marks: frozenset[str]) -> list[Fact]:
    return [fact for fact in facts if mark_of(fact.text) not in marks] if marks else facts


def written_in(calls: Iterable[Call]) -> Iterator[str]:
    for call in calls:
        yield from (field.value for field in fields_in(parse_json(call.arguments)))


def inventions(texts: Iterable[str], known: Set[str]) -> Iterator[str]:
    """The marks of the sentences that are not just another's words put differently."""
    for sentence in (each for text in texts for each in sentences(text[:_READ])):
        content = terms(sentence) - _FRAMING
        new = content - known
        is_new = new & Phrase(sentence).names or any(map(str.isdigit, new)) or 2 * len(new) > len(content)
        if len(sentence.split()) > 2 and is_new:
            yield mark_of(sentence)


def terms_given(messages: Iterable[Message]) -> frozenset[str]:
    return frozenset().union(*(terms(each.text[:_READ]) for each in messages if each.role != "assistant"))


class ModelsWords:
    """What first appeared in the model's replies, reasoning or tool arguments. Each message is read once."""

    def __init__(self, transcript: Transcript, saved: frozenset[str], memo: Memo) -> None:
        self._transcript, self._memo = transcript, memo
        # By mark, the first message that has it, among those read so far.
        self._first_at, self._read = dict.fromkeys(saved, -sys.maxsize), 0
        # The terms of what others said, likewise.
        self._known, self._heard = set[str](), 0

    def among(self, marks: Iterable[str], before: int) -> frozenset[str]:
        """Those that are the model's own, whoever repeats them from this message on."""
        for at in range(self._read, before):
            message = self._transcript.messages[at]
            if message.role == "assistant":
                key = ("marks", self._transcript.prefixes[at], hash(message.reasoning))
                for mark in self._memo.recall(key, len(message.text) // 20, partial(self._invented_at, at)):
                    self._first_at.setdefault(mark, at)
            self._read = at + 1
        return frozenset(mark for mark in marks if self._first_at.get(mark, before) < before)

    def _invented_at(self, at: int) -> tuple[str, ...]:
        messages = self._transcript.messages
        for message in messages[self._heard : at]:
            if message.role != "assistant":
                text = message.text[:_READ]
                self._known |= self._memo.recall(("terms", text), len(text) // 8, partial(terms, text))
        self._heard, message = at, messages[at]
        return tuple(inventions((message.text, message.reasoning, *written_in(message.calls)), self._known))


def values_made_up(messages: Sequence[Message]) -> frozenset[str]:
    """Values that first appeared in the model's tool arguments."""
    given, values = "", set[str]()
    for message in messages:
        if message.role == "assistant":
            values |= {value for each in written_in(message.calls) if (value := each.casefold()) not in given}
        else:
            given += message.text[:_READ].casefold()
    return frozenset(values)
