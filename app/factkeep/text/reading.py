"""Reads a reply sentence by sentence, carrying along what later sentences lean on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from factkeep.text.clauses import Clause, asks_for_fiction, split_clauses, supposes
from factkeep.text.markers import HANDLE, Marker, find_markers, unformatted
from factkeep.text.phrase import Phrase
from factkeep.text.records import Record, cells_of, is_rule, records_in, row_record
from factkeep.text.segment import Kind, Span, parse_json, sentences
from factkeep.text.value import Value

_RECENT = 3
_LIST_ITEM = re.compile(r"[-*+•]\s|\d{1,3}[.)]\s")
_ENDS = re.compile(r"[.!?。！？|][\"')\]*_]*$")


@dataclass(slots=True)
class Sentence:
    """One unit of a reply: a sentence, a table row, a line of code, or a whole JSON document."""

    quote: str
    start: int
    end: int
    kind: Kind
    clauses: list[Clause] = field(default_factory=list)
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
            sentence.clauses = [c for record in records_in(parse_json(quote)) for c in self._record_clauses(record)]
        elif span.kind == "row":
            sentence.clauses = self._row_clauses(sentence.text)
        else:
            sentence.clauses = self._prose_clauses(sentence)
        for clause in sentence.clauses:
            if self._fiction or span.kind == "quote":
                clause.mood = "fiction" if self._fiction else "reported"
        return sentence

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

    def _row_clauses(self, row: str) -> list[Clause]:
        if not self._header:
            self._header = cells_of(row)
        elif not is_rule(row):
            record = row_record(self._header, cells_of(row))
            return self._record_clauses(record, kind=self._header[0])
        return []

    def _record_clauses(self, record: Record, kind: str = "") -> list[Clause]:
        clauses = []
        for each in record.fields:
            if len(each.value.split()) > 5:
                prose = (split_clauses(words_of(part), self._supposing) for part in sentences(each.value))
                clauses += self._in_context([clause for part in prose for clause in part])
            elif each not in record.naming:
                clause = Clause(" ".join(f"{record.subject} {each.attribute}: {each.value}".split()))
                clause.context = (*([Phrase(kind)] if kind else []), *self._heading, *self._conversation)
                clauses.append(clause)
        return clauses
