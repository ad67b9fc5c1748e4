"""Reads a reply sentence by sentence, carrying along what later sentences lean on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from factkeep.text.clauses import Clause, asks_for_fiction, split_clauses, supposes
from factkeep.text.markers import HANDLE, Marker, find_markers, unformatted
from factkeep.text.phrase import Phrase
from factkeep.text.records import Record, cells_of, is_rule, records_in, row_record
from factkeep.text.segment import Kind, Span, parse_json, sentences
from factkeep.text.value import Value
from factkeep.text.words import ends_of

_RECENT = 3
_LEANED_ON = 140
_LIST_ITEM = re.compile(r"[-*+•]\s|\d{1,3}[.)]\s")
_ENDS = re.compile(r"[.!?。！？|][\"')\]*_]*$")


class Statement(NamedTuple):
    """Words that the checker reads by themselves: a sentence, a row under its header, or a record of a JSON reply."""

    text: str
    # What it may lean on: the heading or lead-in above it, and the statement before.
    before: str = ""


@dataclass(slots=True)
class Sentence:
    """One unit of a reply: a sentence, a table row, a line of code, or a whole JSON document."""

    quote: str
    start: int
    end: int
    kind: Kind
    clauses: list[Clause] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    markers: list[Marker] = field(default_factory=list)
    # The reply stopped in the middle of it, so its last value may be incomplete.
    cut_off: bool = False
    # The tool whose arguments these are, if it is not part of the reply's text.
    tool: str = ""

    @property
    def asserted(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.mood == "asserted"]

    def figures(self) -> Iterator[tuple[Clause, Value]]:
        """Each value with its clause, but for those written as code."""
        code = " ".join(re.findall(r"`[^`]+`", self.quote)) if self.kind == "prose" else ""
        return ((clause, value) for clause in self.clauses for value in clause.values if value.text not in code)

    def is_cut_at(self, clause: Clause, value: Value) -> bool:
        return self.cut_off and clause is self.clauses[-1] and value.end >= len(clause.text) - 1

    @property
    def text(self) -> str:
        return words_of(self.quote, self.markers)


def words_of(text: str, markers: list[Marker] | None = None) -> str:
    """`text` without its Markdown and citations."""
    for marker in reversed(find_markers(text) if markers is None else markers):
        if (marker.square and not marker.attached) or all(map(HANDLE.fullmatch, marker.ids)):
            text = text[: marker.start] + text[marker.end :]
    return unformatted(text)


class Reader:
    def __init__(self, conversation: tuple[Phrase, ...] = ()) -> None:
        """`conversation` is what was said before the reply, nearest first, starting with the user's message."""
        request = conversation[0].text if conversation else ""
        self._conversation = conversation
        self._fiction = asks_for_fiction(request)
        self._supposing = supposes(request)
        self._recent: tuple[Phrase, ...] = ()
        self._heading: tuple[Phrase, ...] = ()
        self._lead_in: Clause | None = None
        self._header: list[str] = []
        self._previous = ""

    def read(self, text: str, span: Span, last_of_cut_reply: bool = False) -> Sentence:
        quote = text[span.start : span.end]
        sentence = Sentence(
            quote, span.start, span.end, span.kind, cut_off=last_of_cut_reply and not _ENDS.search(quote)
        )
        if span.kind != "row":
            self._header = []
        if span.kind == "code":
            return sentence
        sentence.markers = find_markers(quote)
        if span.kind == "data":
            for record in records_in(parse_json(quote)):
                self._read_record(record, sentence)
        elif span.kind == "row":
            self._read_row(sentence)
        else:
            self._state(f"> {sentence.text}" if span.kind == "quote" else sentence.text, sentence)
            sentence.clauses = self._prose_clauses(sentence)
        for clause in sentence.clauses:
            if self._fiction or span.kind == "quote":
                clause.mood = "fiction" if self._fiction else "reported"
        return sentence

    def _state(self, text: str, sentence: Sentence) -> None:
        if any(map(str.isalnum, text)):
            above = (phrase.text for phrase in self._heading[:1])
            before = " ".join(ends_of(each, _LEANED_ON) for each in dict.fromkeys((*above, self._previous)) if each)
            sentence.statements.append(Statement(text, before))
            self._previous = text

    def _prose_clauses(self, sentence: Sentence) -> list[Clause]:
        words = sentence.text
        clauses = self._in_context(split_clauses(words, self._supposing))
        if (
            _LIST_ITEM.match(sentence.quote)
            and self._lead_in
            and self._lead_in.mood in ("reported", "supposed", "former", "condition")
        ):
            for clause in clauses:
                clause.mood = self._lead_in.mood
        is_title = sentence.kind == "heading" or bool(re.fullmatch(r"(?:\d+\. )?\*\*[^*]+\*\*:?", sentence.quote))
        if is_title or words.endswith(":"):
            self._heading, self._recent = (Phrase(words), *self._heading[:1]), ()
            self._lead_in = clauses[-1] if clauses else None
        return clauses

    def _in_context(self, clauses: list[Clause]) -> list[Clause]:
        for clause in clauses:
            clause.context = (*self._recent, *self._heading, *self._conversation)
            self._recent = (clause, *self._recent[: _RECENT - 1])
        return clauses

    def _read_row(self, sentence: Sentence) -> None:
        row = sentence.text
        if not self._header:
            self._header = cells_of(row)
        elif not is_rule(row):
            self._read_record(row_record(self._header, cells_of(row)), sentence, kind=self._header[0])

    def _read_record(self, record: Record, sentence: Sentence, kind: str = "") -> None:
        long = [each for each in record.fields if len(each.value.split()) > 5]
        if sentence.kind == "row":
            self._state(record.written(), sentence)
        elif short := replace(record, fields=tuple(each for each in record.fields if each not in long)).written():
            self._state(short if record.naming or not record.subject else f"{record.subject}: {short}", sentence)
        for each in record.fields:
            if each in long:
                for words in map(words_of, sentences(each.value)):
                    if sentence.kind != "row":
                        self._state(words, sentence)
                    sentence.clauses += self._in_context(split_clauses(words, self._supposing))
            elif each not in record.naming:
                clause = Clause(" ".join(f"{record.subject} {each.attribute}: {each.value}".split()))
                clause.context = (*([Phrase(kind)] if kind else []), *self._heading, *self._conversation)
                sentence.clauses.append(clause)
