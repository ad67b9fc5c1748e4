"""Cuts text into sentences, table rows and code lines, while it is still arriving.

A boundary is declared only once no later text could move it, so the cuts are the same
however the text was split on its way here.
"""

import re
from dataclasses import dataclass
from typing import Literal

import orjson

from factkeep.pace import keep_time

Kind = Literal["prose", "heading", "row", "quote", "code", "data"]

# Text with no punctuation is cut here, which bounds both the work per sentence and the wait in a stream.
LONGEST_SENTENCE = 2000
# How far past that a boundary may look. No pattern reads without limit, or a model that loops would cost its square.
_LOOKAHEAD = 200

_SOLID = re.compile(r"\S")
_CLOSERS = re.compile(r"[.!?…。！？\"'”’)*_]*(?:[ \t]{0,3}\[(?![\"{])[^\[\]\n]{1,60}\](?!\())*[.*_]*")
_MAY_CONTINUE = re.compile(r"[ \t\r]*(?:\[[^\[\]\n]{0,60})?\Z")
_NEXT = re.compile(r"[ \t\r]+(.)", re.S)
_LAST_WORD = re.compile(r"[\w.]*\Z")
_LIST_NUMBER = re.compile(r"[*_#>\s-]*\d{1,3}")
_JSON_OPENING = re.compile(r"\{\s{0,200}\"|\[\s{0,200}[{\"\[]")
_JSON_UNDECIDED = re.compile(r"[{\[]\s{0,200}\Z")
_JSON_FENCE = re.compile(r"```(?:json)?[ \t\r]{0,99}\n\s{0,100}[{\[]", re.I)
_JSON_FENCE_UNDECIDED = re.compile(r"`{1,3}(?:j|js|jso|json)?\s{0,200}\Z", re.I)
_ABBREVIATIONS = frozenset(
    """mr mrs ms dr prof st sr jr vs v e.g i.e inc ltd co corp approx fig dept ave blvd rd mt ft gen sen rep gov lt sgt
    capt rev u.s u.k jan feb aug sep sept oct nov dec cf est tel ext""".split()
)
_LINE_KINDS: dict[str, Kind] = {"|": "row", "#": "heading", ">": "quote"}


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    kind: Kind
    # Where it stands in a reply.
    quoted: bool = False
    fenced: bool = False


class Segmenter:
    """Call `advance` with the whole text so far; it returns the spans completed since the last call."""

    _STOP = re.compile(r"[\n.!?…。！？]")

    def __init__(self) -> None:
        self.position = 0
        # Where the text starts that is in no span yet, and is not white space.
        self.pending = 0
        self._scanned = 0
        self._fence = ""
        self._opening = True

    def advance(self, text: str, final: bool) -> list[Span]:
        spans = []
        while True:
            keep_time()
            solid = _SOLID.search(text, max(self.position, self.pending))
            self.pending = solid.start() if solid else len(text)
            span = self._next(text, solid.start(), final) if solid else None
            if span is None:
                break
            spans.append(span)
            self.position, self._opening = span.end, False
        return spans

    def _next(self, text: str, start: int, final: bool) -> Span | None:
        if self._opening and text[start] in "{[`":
            undecided = _JSON_UNDECIDED.match(text, start) or _JSON_FENCE_UNDECIDED.match(text, start)
            if _JSON_OPENING.match(text, start) or _JSON_FENCE.match(text, start) or undecided:
                if not final:
                    return None
                if end := _json_end(text, start):
                    return Span(start, end, "data")
        opens_line = self._opening or text.find("\n", self.position, start) >= 0
        if opens_line and not final and text[start] in "`~" and len(text) - start < 3:
            return None
        fence = text[start : start + 3] if opens_line and text.startswith(("```", "~~~"), start) else ""
        kind = "code" if fence or self._fence else _LINE_KINDS.get(text[start]) if opens_line else None
        end = _line_end(text, start, final) if kind else self._sentence_end(text, start, final)
        if end is None:
            return None
        if fence and self._fence in ("", fence) and text.count(fence, start, end) == 1:
            self._fence = "" if self._fence else fence
        return Span(start, start + len(text[start:end].rstrip()), kind or "prose")

    def _sentence_end(self, text: str, start: int, final: bool) -> int | None:
        limit = start + LONGEST_SENTENCE
        horizon = limit + _LOOKAHEAD
        settled = final or len(text) > horizon
        at = max(start, self._scanned)
        while stop := self._STOP.search(text, at, limit):
            self._scanned = stop.start()
            if stop[0] == "\n":
                return stop.start()
            if stop[0] in "<{[":
                end = self._break_at(text, start, stop.start(), final)
                if end != 0:
                    return end
                at = stop.end()
                continue
            closers = _CLOSERS.match(text, stop.end(), horizon)
            at = closers.end() if closers else stop.end()
            if not settled and _MAY_CONTINUE.match(text, at):
                return None
            following = _NEXT.match(text, at, horizon)
            if stop[0] in "。！？" or (following and ends_sentence(text, start, stop.start(), following[1])):
                return at
        self._scanned = min(len(text), limit)
        if len(text) > limit:
            return max(text.rfind(" ", start, limit), start + LONGEST_SENTENCE // 2)
        return len(text) if final else None

    def _break_at(self, text: str, start: int, at: int, final: bool) -> int | None:
        """Where a bracket ends the sentence: 0 if it does not, and None if later text must tell."""
        return 0


def _line_end(text: str, start: int, final: bool) -> int | None:
    end = text.find("\n", start)
    return end if end >= 0 else len(text) if final else None


def ends_sentence(text: str, start: int, stop: int, following: str) -> bool:
    if following.islower():
        return False
    if text[stop] != ".":
        return True
    last = _LAST_WORD.search(text, max(start, stop - 12), stop)
    word = last[0] if last else ""
    is_initial = len(word) == 1 and word.isupper() and text[stop - 2 : stop - 1] != "°"
    is_numbered = word.lower() in ("no", "vol", "p", "pp") and following.isdigit()
    return not (
        is_initial or is_numbered or word.lower() in _ABBREVIATIONS or _LIST_NUMBER.fullmatch(text, start, stop)
    )


def _json_end(text: str, start: int) -> int | None:
    closing = text.find("\n```", start + 3) if text[start] == "`" else -1
    end = closing + 4 if closing >= 0 else len(text.rstrip())
    return end if parse_json(text[start:end]) is not None else None


def parse_json(text: str) -> object | None:
    """The object or array that `text` holds, with or without a code fence around it."""
    body = text.strip()
    if body.startswith("```"):
        body = body.partition("\n")[2].removesuffix("```").strip()
    if not body.startswith(("{", "[")):
        return None
    try:
        parsed: object = orjson.loads(body)
    except orjson.JSONDecodeError:
        return None
    return parsed


def is_machine_read(text: str) -> bool:
    """Whether a program is likely to parse this reply, so that a note after it would break it."""
    body = text.strip()
    fenced = body.startswith("```") and body.endswith("```") and body.count("```") == 2
    tagged = body.startswith("<") and body.endswith(">")
    return fenced or tagged or bool(_JSON_OPENING.match(body)) or parse_json(body) is not None


def sentences(text: str) -> list[str]:
    return [text[span.start : span.end] for span in Segmenter().advance(text, final=True)]
