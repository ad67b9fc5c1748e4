"""Cuts a reply through its layout: quotes, lists, headings, tables, fences, tags and JSON.

A passage keeps its fences and quotes as plain lines. In a reply, they must not hide a sentence.
"""

import re

from factkeep.text.markers import BLOCK_TAGS, TAG
from factkeep.text.segment import Kind, Segmenter, Span, ends_sentence
from factkeep.wire.fences import FENCE, Fence, Fences, prefix_of

# How much of a line's start tells what the line is.
_HEAD = 400
_HEAD_UNDECIDED = re.compile(r"[ \t\r>*+•\d.)|:-]*+(?:`{1,2}|~{1,2}|#{1,6})?\Z")
_HEADING = re.compile(r"#{1,6}(?!\S)")
_RULE = re.compile(r"(?=[^|]*\|)(?=[^-]*-)[\s|:-]+")
_JSON = re.compile(
    r"\{\s*+(?:\w++\s*+:[\s\w.,:-]*+[\"'{\[]|[\"'])|\[\s*+(?:[{\"\[]|'\w|(?:[\w.-]++,\s*+)++\")", re.ASCII
)
_JSON_UNDECIDED = re.compile(r"[{\[][\s\w.,:-]*+'?\Z", re.ASCII)
_JSON_LOOKAHEAD = 150
_JSON_TOKEN = re.compile(r"[\"{}\[\]\\\n]")
# JSON that is never closed ends before a fence or a new paragraph.
_AFTER_JSON = re.compile(r"(?P<fence>\n[ \t>]{0,40}(?:```|~~~))|\n\r?\n[^\s\"'{}\[\]]")
_AFTER_JSON_UNDECIDED = re.compile(r"\n[ \t>]{0,40}[`~]{0,2}\Z|\n\r?\n?\Z")
_FENCED_JSON = re.compile(r"\{[\s>]*+\"|\[[\s>]*+[{\"\[]")
_FENCED_JSON_UNDECIDED = re.compile(r"[{\[]?[\s>]*+\Z")
_BEFORE_JSON = re.compile(r"(?:[:：][*_]{0,2}|>) {0,3}\Z")
_TAG_UNDECIDED = re.compile(r"</?(?:[A-Za-z][^<>\n]*+)?\Z")
_LONGEST_TAG = 200
_HTML_ROW = re.compile(r"<tr[ >]", re.I)
_HTML_ROW_END = re.compile(r"</tr>|(?=<tr[ >]|</table)", re.I)

_MARKDOWN = ("markdown", "md", "mdx", "gfm", "commonmark")
_PLAIN = ("text", "txt", "plain", "plaintext")
_CODE_SIGN = re.compile(
    r"^(?:[$%] |#(?!#+ )|//|/\*|--|@|\"\"\"|''')|[{}\\│├└]|[;(\[]$|\w\((?!s\))|\w\[[\"']|\S=\S|^\S+ \S?= |==|::|&&"
    r"|[^\W_]_[^\W_]| --?[a-z]"
)
_SENTENCE = re.compile(r"(?![a-z])(?:\S++ ++){2,}\S*[.!?][\"'”’)*_]*|.*[。！？]")
_COMMAND = re.compile(r"[a-z./~]|[A-Z]{3,} |\d\S*+ \d")
_LONG_STRING = re.compile(r"\"\"\"|'''|/\*|\*/")
_ADDRESS = re.compile(r"(?:https?://|\b\w++@)\S++")


class ReplySegmenter(Segmenter):
    _STOP = re.compile(r"[\n.!?…。！？<{\[]")

    def __init__(self) -> None:
        super().__init__()
        self._fences = Fences()
        # Of the line being read: what it is, where its own text starts, and whether it is quoted or fenced.
        self._kind: Kind = "prose"
        self._body = -1
        self._quoted = self._fenced = False
        self._in_table = False
        # The fence of no known language in which code was seen, and whether a string of many lines is open there.
        self._coded: Fence | None = None
        self._in_long_string = False
        # The fence that the line opens, and the next line to look at if that holds JSON.
        self._opened: Fence | None = None
        self._is_json: bool | None = None
        self._next_line = 0
        self._line_searched = 0
        self._depth, self._in_string = 0, False

    def _next(self, text: str, start: int, final: bool) -> Span | None:
        # A program reads a reply that opens with JSON, and can use no part of it.
        waits = self._opening and not final
        if self._body < start and not self._enter_line(text, start, final):
            return None
        body, kind = max(start, self._body), self._kind
        if self._opened:
            if self._is_json is None:
                self._is_json = _holds_json(self._opened, text, self._next_line, final)
            if self._is_json is None or (self._is_json and waits):
                return None
            kind = "data" if self._is_json else kind
            end = self._fence_end(self._opened, text, final) if self._is_json else self._next_line - 1
        elif kind in ("code", "row"):
            end = self._line_end(text, start, final)
        elif (opens_json := _opens_json(text, body, final)) is None:
            return None
        elif opens_json:
            kind, end = "data", None if waits else self._json_end(text, body, final)
        elif _HTML_ROW.match(text, body):
            kind, end = "row", self._html_row_end(text, body, final)
        else:
            self._scanned = max(self._scanned, body)
            end = self._sentence_end(text, start, final)
        if end is None:
            return None
        self._opened = self._is_json = None
        return Span(start, start + len(text[start:end].rstrip()), kind, self._quoted, self._fenced)

    def _enter_line(self, text: str, start: int, final: bool) -> bool:
        """Work out what the line is, if `start` opens one. False where that takes more of it."""
        gap = text[self.position : start]
        if not self._opening and "\n" not in gap:
            self._body = start
            return True
        line_start = self.position + gap.rfind("\n") + 1
        head, newline, _ = text[start : start + _HEAD].partition("\n")
        if not (final or newline) and len(head) < _HEAD and _HEAD_UNDECIDED.match(head):
            return False
        prefix = prefix_of(head)
        if gap.count("\n") > 1:
            self._fences.leave("")
            self._in_table = False
        if self._fences.open or self._in_table or head.startswith(("```", "~~~"), len(prefix)):
            end = self._line_end(text, start, final)
            if end is None:
                return False
            head = text[start:end]
        line, words = text[line_start:start] + head, head[len(prefix) :].strip()
        role, fence = self._fences.read(line)
        is_rule = bool(_RULE.fullmatch(words))
        self._in_table = is_rule or (self._in_table and "|" in words)
        self._body, self._quoted, self._fenced = start + len(prefix), ">" in prefix, fence is not None
        if role == "opens" and fence:
            self._opened, self._next_line = fence, start + len(head) + 1
        if role != "content":
            # Words after the language are not hidden with it.
            opening = FENCE.match(words)
            info = words[opening.end("mark") :].strip() if opening else ""
            self._kind = "prose" if _is_sentence(info.capitalize()) else "code"
        elif fence and self._is_code(fence, line, words):
            self._kind = "code"
        elif self._in_table or words.startswith("|"):
            self._kind = "row"
        else:
            self._kind = "heading" if _HEADING.match(words) else "prose"
        return True

    def _is_code(self, fence: Fence, line: str, words: str) -> bool:
        """A fence of no known language is judged by the shape of each line. After code, only a sentence is read."""
        if fence.is_code or fence.language in _MARKDOWN or self._in_table or not words:
            return fence.is_code
        words = TAG.sub(" ", words).strip()
        if fence is self._coded:
            self._in_long_string ^= len(_LONG_STRING.findall(line)) % 2 == 1
            is_indented = line.rpartition("> ")[2].startswith((" " * (fence.column + 1), "\t"))
            return self._in_long_string or is_indented or not _is_sentence(words)
        if _JSON.match(words) or words in ("{", "[") or (_HEADING.match(words) and fence.language in _PLAIN):
            return False
        if fence.language in _PLAIN:
            return _has_code_sign(words)
        if _has_code_sign(words) or (_COMMAND.match(words) and not _is_sentence(words.capitalize())):
            self._coded, self._in_long_string = fence, len(_LONG_STRING.findall(line)) % 2 == 1
            return True
        return False

    def _line_end(self, text: str, start: int, final: bool) -> int | None:
        end = text.find("\n", max(start, self._line_searched))
        self._line_searched = end if end >= 0 else len(text)
        return end if end >= 0 else len(text) if final else None

    def _fence_end(self, fence: Fence, text: str, final: bool) -> int | None:
        while fence in self._fences.open and self._next_line < len(text) + (not final):
            end = self._line_end(text, self._next_line, final)
            if end is None:
                return None
            line = text[self._next_line : end]
            self._fences.leave(line)
            if fence in self._fences.open:
                self._fences.read(line)
                self._next_line = end + 1
        if fence in self._fences.open and not final:
            return None
        return min(len(text), self._next_line - 1)

    def _json_end(self, text: str, start: int, final: bool) -> int | None:
        at, end = max(start, self._scanned), None
        while end is None and (token := _JSON_TOKEN.search(text, at)):
            self._scanned, at = token.span()
            if token[0] == "\n":
                if not final and _AFTER_JSON_UNDECIDED.match(text, token.start()):
                    return None
                after = _AFTER_JSON.match(text, token.start())
                end = token.start() if after and (after["fence"] or not self._in_string) else None
            elif token[0] == "\\":
                if not final and at == len(text):
                    return None
                at += text.startswith(('"', "\\"), at)
            elif token[0] == '"':
                self._in_string = not self._in_string
            elif not self._in_string:
                self._depth += 1 if token[0] in "{[" else -1
                end = None if self._depth else at
        self._scanned = len(text) if end is None else end
        if end is None and not final:
            return None
        self._depth, self._in_string = 0, False
        return self._scanned

    def _html_row_end(self, text: str, start: int, final: bool) -> int | None:
        end = _HTML_ROW_END.search(text, max(start + 1, self._scanned))
        self._scanned = end.start() if end else len(text) - len("</table")
        return end.end() if end else len(text) if final else None

    def _break_at(self, text: str, start: int, at: int, final: bool) -> int | None:
        before = text[max(start, at - 8) : at]
        if text[at] != "<":
            if not _BEFORE_JSON.search(before) or text.count("`", start, at) % 2:
                return 0
            opens_json = _opens_json(text, at, final)
            return None if opens_json is None else at * opens_json
        if not final and len(text) < at + _LONGEST_TAG and _TAG_UNDECIDED.match(text, at):
            return None
        tag = TAG.match(text, at, at + _LONGEST_TAG)
        if not tag or before.endswith("`"):
            return 0
        stop = at - len(before) + len(before.rstrip("\"'”’)*_")) - 1
        is_after_sentence = stop >= start and text[stop] in ".!?…" and ends_sentence(text, start, stop, "<")
        name = tag["name"].lower()
        if not (is_after_sentence or name in BLOCK_TAGS):
            return 0
        return tag.end() if tag["closing"] or name in ("br", "hr") else at * (at > max(start, self._body))


def _holds_json(fence: Fence, text: str, at: int, final: bool) -> bool | None:
    if fence.language:
        return "json" in fence.language
    ahead = text[at : at + _JSON_LOOKAHEAD]
    first = ahead.lstrip(" \t\r\n>")
    if not final and len(ahead) < _JSON_LOOKAHEAD and _FENCED_JSON_UNDECIDED.match(first):
        return None
    return bool(_FENCED_JSON.match(first))


def _opens_json(text: str, at: int, final: bool) -> bool | None:
    if not text.startswith(("{", "["), at):
        return False
    if not final and len(text) < at + _JSON_LOOKAHEAD and _JSON_UNDECIDED.match(text, at):
        return None
    return bool(_JSON.match(text, at, at + _JSON_LOOKAHEAD))


def _has_code_sign(words: str) -> bool:
    return bool(_CODE_SIGN.search(_ADDRESS.sub("", words[:_HEAD])))


def _is_sentence(words: str) -> bool:
    return bool(_SENTENCE.fullmatch(words)) and not _has_code_sign(words)
