"""Reads a reply sentence by sentence, carrying along what later sentences lean on."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from factkeep.text.clauses import Clause, Mood, split_clauses, supposes
from factkeep.text.labels import stands_alone
from factkeep.text.layout import ReplySegmenter
from factkeep.text.loose_json import values_in
from factkeep.text.markers import HANDLE, LIST_ITEM, Marker, find_markers, unformatted, untagged
from factkeep.text.phrase import Phrase
from factkeep.text.records import Field, Record, cells_of, is_naming, is_rule, records_in, row_record
from factkeep.text.segment import Kind, Segmenter, Span
from factkeep.text.units import CURRENCY_CODES
from factkeep.text.value import Value, agrees
from factkeep.text.words import ends_of

_RECENT = 3
_LEANED_ON = 140
# How deep text may lie in JSON strings and table cells before its own layout is no longer followed.
_DEEPEST = 4
# The share of a quoted clause's terms that the user must have written for it to be the user's.
_REPEATED = 0.8
_LIST_ITEM = re.compile(rf"[> ]*(?:{LIST_ITEM.pattern})")
_PLAIN_NUMBER = re.compile(r"-?[\d.]+")
_QUOTE_MARKS = re.compile(r"^(?:[-*+•] +|\d{1,3}[.)] +|>(?![=\d$€£]) *)*>(?![=\d$€£]) *")
_FIELD_LINE = re.compile(r"(?P<key>[^\W\d][\w ]{0,30}): (?P<value>[^:]{0,40}[^:.!?])")
_LABELLED_QUOTATION = re.compile(r"([^\"“”:]{1,30}): [\"“]([^\"“”]+[.!])[\"”]")
_HTML_CELL = re.compile(r"<t[dh](?: [^<>]*)?>", re.I)
_LINE_BREAK = re.compile(r"<br ?/?>", re.I)
_ENDS = re.compile(r"[.!?。！？|][\"')\]*_]*$")


class Statement(NamedTuple):
    """Words that the checker reads by themselves: a sentence, a row under its header, or a record of a JSON reply."""

    text: str
    # What it may lean on: the heading or lead-in above it, and the statement before.
    before: str = ""
    # Its fields, where it is a row or a record.
    record: Record | None = None


@dataclass(eq=False, slots=True)
class Sentence:
    """One unit of a reply: a sentence, a table row, a line of code, or a whole JSON value."""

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
    # It is prose in a block quotation or a fence.
    is_set_apart: bool = False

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
    return unformatted(_QUOTE_MARKS.sub("", untagged(text)) + " ")


class Reader:
    def __init__(
        self,
        conversation: tuple[Phrase, ...] = (),
        said: tuple[Phrase, ...] = (),
        is_fiction: Callable[[], bool] | None = None,
    ) -> None:
        """`conversation` is what was said before the reply, nearest first, starting with the user's message.

        `said` is the user's earlier messages, which a reply may quote too. `is_fiction` tells if they asked for any.
        """
        request = conversation[0].text if conversation else ""
        self._conversation = conversation
        self._said = (*conversation[:1], *said)
        self._is_fiction = is_fiction
        self._supposing = supposes(request)
        self._recent: tuple[Phrase, ...] = ()
        self._heading: tuple[Phrase, ...] = ()
        self._lead_in: Clause | None = None
        self._header: list[str] = []
        self._previous = ""
        # What the field lines being read are about.
        self._subject = ""
        self._quoted = False
        self._depth = 0

    def read(self, text: str, span: Span, last_of_cut_reply: bool = False) -> Sentence:
        sentence = self._read(text, span, False)
        sentence.cut_off = last_of_cut_reply and not _ENDS.search(sentence.quote)
        for clause in sentence.clauses:
            clause.is_fiction = self._is_fiction
        return sentence

    def _read(self, text: str, span: Span, in_quote: bool) -> Sentence:
        quote = text[span.start : span.end]
        sentence = Sentence(quote, span.start, span.end, span.kind)
        if span.kind == "code":
            self._header = []
            return sentence
        sentence.markers = find_markers(quote)
        self._quoted = quoted = in_quote or span.quoted or span.kind == "quote"
        if span.kind == "data":
            self._read_data(sentence, is_shown=span.fenced and bool(self._previous))
        elif span.kind == "row":
            self._read_row(sentence)
        elif words := sentence.text:
            self._header, sentence.is_set_apart = [], quoted or span.fenced
            self._read_prose(words, sentence, may_be_field=span.fenced or quote.endswith(">"))
        if quoted:
            self._credit_user(sentence.clauses)
        return sentence

    def _credit_user(self, clauses: list[Clause]) -> None:
        """A quotation is the reply's own claim, as a callout or a draft is, unless it repeats the user."""
        for clause in clauses:
            if any(_repeats(clause, message) for message in self._said):
                clause.worded_mood = "reported"

    def _state(self, text: str, sentence: Sentence, record: Record | None = None) -> None:
        if any(map(str.isalnum, text)):
            text = f"> {text}" if self._quoted else text
            above = (phrase.text for phrase in self._heading[:1])
            before = " ".join(ends_of(each, _LEANED_ON) for each in dict.fromkeys((*above, self._previous)) if each)
            sentence.statements.append(Statement(text, before, record))
            self._previous = text

    def _read_prose(self, words: str, sentence: Sentence, may_be_field: bool) -> None:
        if (offered := _LABELLED_QUOTATION.fullmatch(words)) and Phrase(offered[1]).verb_at is None:
            # Nobody is said to have said it, so it is the label that tells a draft from a myth.
            words = f"{offered[1]}: {offered[2]}"
        self._state(words, sentence)
        claim = self._with_subject(words) if may_be_field else words
        sentence.clauses = clauses = self._in_context(split_clauses(claim, self._supposing))
        if (
            _LIST_ITEM.match(sentence.quote)
            and self._lead_in
            and self._lead_in.mood in ("reported", "supposed", "former", "condition")
        ):
            for clause in clauses:
                clause.worded_mood = self._lead_in.mood
        is_title = sentence.kind == "heading" or bool(re.fullmatch(r"(?:\d+\. )?\*\*[^*]+\*\*:?", sentence.quote))
        if is_title or words.endswith(":"):
            self._heading, self._recent = (Phrase(words), *self._heading[:1]), ()
            self._lead_in = clauses[-1] if clauses else None

    def _with_subject(self, words: str) -> str:
        """Under "Plan: Basic", the line "Price: $19" is Basic's."""
        line = _FIELD_LINE.fullmatch(words)
        if not line or is_naming(line["key"]):
            self._subject = line["value"] if line else ""
            return words
        return f"{self._subject} {words}".lstrip()

    def _in_context(self, clauses: list[Clause]) -> list[Clause]:
        for clause in clauses:
            clause.context = (*self._recent, *self._heading, *self._conversation)
            self._recent = (clause, *self._recent[: _RECENT - 1])
        return clauses

    def _read_data(self, sentence: Sentence, is_shown: bool) -> None:
        """JSON that is shown after prose may be settings to use. Its fields may contradict, but need no source."""
        self._header = []
        for value in values_in(sentence.quote):
            if isinstance(value, str):
                self._read_inner(value, sentence)
            for record in records_in(value):
                self._read_record(record, sentence, mood="directive" if is_shown else "asserted")

    def _read_row(self, sentence: Sentence) -> None:
        html_cells = _HTML_CELL.split(sentence.quote)[1:] if "<tr" in sentence.quote.lower() else []
        row = words_of(_LINE_BREAK.sub("\0", sentence.quote))
        cells = list(map(words_of, html_cells)) or [cell.replace("\0", "\n") for cell in cells_of(row)]
        if not html_cells and is_rule(row):
            # Without outer pipes, a header looks like prose until the rule under it.
            self._header = self._header or cells_of(self._previous.removeprefix("> "))
        elif self._header and "<th" not in sentence.quote.partition("</")[2].lower():
            header = self._header + [""] * (len(cells) - len(self._header))
            self._read_record(row_record(header, cells), sentence, kind=self._header[0])
        else:
            self._header = cells
            for cell in filter(_is_prose, cells):
                self._read_inner(cell, sentence)

    def _read_record(self, record: Record, sentence: Sentence, kind: str = "", mood: Mood = "asserted") -> None:
        long = {each for each in record.fields if _is_prose(each.value)}
        short = replace(record, fields=tuple(each for each in record.fields if each not in long))
        if sentence.kind == "row":
            self._state(" ".join(record.written().split()), sentence, record)
        elif text := short.written():
            self._state(text if record.naming or not record.subject else f"{record.subject}: {text}", sentence, short)
        for each in record.fields:
            if each in long:
                self._read_inner(each.value, sentence, states=sentence.kind != "row")
            elif each not in record.naming:
                clause = self._field_clause(record, each, kind, mood)
                # A plain number under a key that says nothing is no answer to the question.
                if clause.terms or not _PLAIN_NUMBER.fullmatch(each.value):
                    sentence.clauses.append(clause)

    def _field_clause(self, record: Record, each: Field, kind: str, mood: Mood) -> Clause:
        attribute, value = each.attribute, each.value
        first, _, code = attribute.rpartition(" ")
        if first and code.upper() in CURRENCY_CODES and _PLAIN_NUMBER.fullmatch(value.lower().removesuffix(f" {code}")):
            attribute, value = first, f"{value.split()[0]} {code.upper()}"
        clause = Clause(" ".join(f"{record.subject} {attribute}: {value}".split()), mood)
        clause.context = (*([Phrase(kind)] if kind else []), *self._heading, *self._conversation)
        return clause

    def _read_inner(self, text: str, sentence: Sentence, states: bool = True) -> None:
        """Text in a string or a cell has a layout of its own, which ends with it."""
        outer = self._header, self._heading, self._lead_in, self._quoted
        previous, self._header = self._previous, []
        self._depth += 1
        for span in (ReplySegmenter() if self._depth <= _DEEPEST else Segmenter()).advance(text, final=True):
            inner = self._read(text, span if self._depth <= _DEEPEST else replace(span, kind="prose"), outer[-1])
            sentence.clauses += inner.clauses
            sentence.statements += inner.statements if states else []
        self._depth -= 1
        self._header, self._heading, self._lead_in, self._quoted = outer
        self._previous = self._previous if states else previous


def _is_prose(value: str) -> bool:
    words = len(value.split())
    return words > 5 or (words > 2 and stands_alone(value))


def _repeats(clause: Clause, message: Phrase) -> bool:
    if clause.values:
        return all(any(agrees(value, known) for known in message.values) for value in clause.values)
    return bool(clause.terms) and len(clause.terms & message.words) >= _REPEATED * len(clause.terms)
