"""Finds the parts of the answer in content that holds the model's reasoning too."""

import re

from factkeep.wire.fences import Fences

_THINK = r"(?:\w{1,9}:)?(?:think|thinking|thoughts?)"
_ATTRIBUTES = r"(?: \w{1,20}=[^<>\n]{1,40})?"
_CHANNEL = r"(?:<\|start\|>assistant[^<\n]{0,60})?<\|channel\|>"
_MESSAGE = r"[^\n]{0,100}?<\|message\|>"
# What opens reasoning, and what closes it. The opening may have been in the prompt.
_PAIRS = {
    "think": (rf"<{_THINK}{_ATTRIBUTES}>", rf"</{_THINK}>"),
    "reasoning": (rf"<reasoning{_ATTRIBUTES}>", "</reasoning>"),
    "scratchpad": ("<scratchpad>", "</scratchpad>"),
    "mistral": (r"\[THINK\]", r"\[/THINK\]"),
    "kimi": ("◁think▷", "◁/think▷"),
    "gemma": (r"<\|channel>thought", r"<channel\|>"),
    "cohere": (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    "openthinker": (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    "apertus": (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    "harmony": (rf"{_CHANNEL}analysis{_MESSAGE}", rf"{_CHANNEL}final{_MESSAGE}"),
}
_MARKER = re.compile(
    r"(?=[<\[◁])(?:"
    + "".join(f"(?P<open_{name}>{opens})|(?P<close_{name}>{closes})|" for name, (opens, closes) in _PAIRS.items())
    + rf"(?P<header_harmony>{_CHANNEL}{_MESSAGE})|(?P<end_harmony><\|(?:end|call|return)\|>)"
    + r"|(?P<other_token><\|\w{1,30}\|>))",
    re.I,
)
_UNFINISHED = re.compile(
    r"(?:<[^\s<>]{0,40}|<\w[\w:]{0,20} [^<>\n]{0,62}|\[/?[A-Za-z]{0,5}|◁/?\w{0,5}|<\|channel>\w{0,6}"
    r"|<\|(?:start|channel)\|>(?:(?!<\|message\|>)[^\n]){0,210})\Z",
    re.I,
)
_LONGEST_MARKER = 230
# Granite, Apriel, and Harmony without its tokens use plain words. Any reply may start so, hence only the pair counts.
_WORDED = re.compile(r"\s{0,20}(?:Here(?: is|'s) my thought process:|Here are my reasoning steps:|analysis(?=[A-Z]))")
_WORDED_CLOSE = re.compile(r"Here(?: is|'s) my response:|\[BEGIN FINAL RESPONSE\]|assistantfinal")
_INLINE = re.compile(r"\\.|`+|\"")
_LONGEST_CODE_SPAN = 200
_FENCE_LINE = re.compile(r"\n[ \t>]{0,40}(?:```|~~~)(?P<info>[^\n]{0,80})")
_QUOTED = re.compile(r"(?:[\"'“‘]|<code>)\0[\"'”’\\<]")
# With "\0" for the marker: the words around it run on, so the sentence is about it.
_OPENING_MENTIONED = re.compile(r"(?:[\w,:=] |[(/])\0(?:[ .,;:)/…<]|\Z)|\0 (?:tags?|tokens?|blocks?)\b")
_CLOSE_MENTIONED = re.compile(r"(?:[a-z,:=] |[(/]|\n {4})\0|\0(?:[.,;)]| [a-z]+ )")
_AROUND = 12


class Thinking:
    """Call `advance` with the whole content so far. What it finds is the same however the content was split."""

    def __init__(self) -> None:
        # The parts of the answer that a marker has ended.
        self.parts: list[tuple[int, int]] = []
        # Where the part that is still growing starts. None while the model reasons.
        self.start: int | None = 0
        # What follows may be a marker, or depend on one.
        self.settled = 0
        # Where reasoning ends that the prompt opened. When this moves from 0, once, all earlier parts are void.
        self.origin = 0
        self._family = ""
        self._may_be_in_prompt = True
        self._searched = self._worded_searched = self._fence_searched = 0
        self._code = _Code(0)

    def advance(self, text: str, final: bool) -> None:
        while True:
            tail = max(self._searched, len(text) - _LONGEST_MARKER)
            unfinished = None if final else _UNFINISHED.search(text, tail)
            self.settled = unfinished.start() if unfinished else len(text)
            marker = _MARKER.search(text, self._searched)
            if marker and marker.start() >= self.settled:
                marker = None
            if self._ends_worded(text, marker.start() if marker else self.settled):
                continue
            self._searched = marker.start() if marker else self.settled
            if marker is None:
                return
            is_used = self._is_used(text, marker, final)
            if is_used is None:
                self.settled = marker.start()
                return
            self._searched = marker.end()
            if is_used:
                self._take(marker)

    def answer(self, text: str) -> str:
        last = "" if self.start is None else text[self.start :]
        return "".join(text[start:end] for start, end in self.parts) + last

    def _ends_worded(self, text: str, end: int) -> bool:
        if not (self._may_be_in_prompt and _WORDED.match(text)):
            return False
        closing = _WORDED_CLOSE.search(text, self._worded_searched, end)
        self._worded_searched = max(0, end - _LONGEST_MARKER)
        if closing:
            self.parts, self._may_be_in_prompt, self._code = [], False, _Code(closing.end())
            self.start = self.origin = self._searched = closing.end()
        return bool(closing)

    def _is_used(self, text: str, marker: re.Match[str], final: bool) -> bool | None:
        """Whether the marker is used, and not shown or talked about. None where later text must tell."""
        role, _, family = str(marker.lastgroup).partition("_")
        start, end = marker.span()
        reasons = self.start is None
        if reasons and (family != self._family or role == "open"):
            return False
        before, after = text[max(0, start - _AROUND) : start], text[end : end + _AROUND]
        if (
            not final
            and len(after) < (1 if reasons or (role == "open" and not start) else _AROUND)
            and "\n" not in after
        ):
            return None
        around = before + "\0" + "".join(after.partition("\n")[:2])
        self._code.move_to(text, start)
        in_span = self._code.is_in_span(text, end, final)
        if in_span is None:
            return None
        if in_span or _QUOTED.search(around):
            return False
        if reasons:
            return self._is_fence_abandoned(text, end, final) if self._code.is_fenced else True
        if self._code.is_fenced or self._code.in_string:
            return False
        if "|" in marker[0]:
            return True
        if role == "open" and start and _OPENING_MENTIONED.search(around):
            self._may_be_in_prompt = False
            return False
        return role == "open" or not _CLOSE_MENTIONED.search(around)

    def _is_fence_abandoned(self, text: str, at: int, final: bool) -> bool | None:
        """Reasoning may stop inside a fence that it never closes. That must not make code of the answer."""
        line = _FENCE_LINE.search(text, max(at, self._fence_searched))
        self._fence_searched = line.start() if line else max(at, len(text) - 50)
        if not final and (line is None or line.end() == len(text)):
            return None
        return line is None or line["info"].lstrip("`~ ")[:1].isalnum()

    def _take(self, marker: re.Match[str]) -> None:
        role, _, family = str(marker.lastgroup).partition("_")
        if role == "close" and self._may_be_in_prompt:
            self.parts, self.origin = [], marker.end()
        elif self.start is not None and marker.string[self.start : marker.start()].strip():
            self.parts.append((self.start, marker.start()))
        self.start, self._family = None if role == "open" else marker.end(), family
        self._may_be_in_prompt &= role in ("end", "other")
        self._code = _Code(marker.end())


class _Code:
    """Whether a place is in a fence, a code span or a string. It reads only as far as it is asked to."""

    def __init__(self, start: int) -> None:
        self._fences = Fences()
        self._line = self._at = start
        self._ticks = ""
        self.is_fenced = self.in_string = False

    def move_to(self, text: str, end: int) -> None:
        while (line_end := text.find("\n", self._at, end)) >= 0:
            self._fences.read(text[self._line : line_end])
            self._line = self._at = line_end + 1
            self._ticks, self.in_string = "", False
        if self._at == self._line:
            head = text[self._line : end + 1]
            self._fences.leave(head)
            self.is_fenced = bool(self._fences.open)
            if self.is_fenced and head[:-1].strip() == self._fences.open[0].mark:
                self.is_fenced, self._at = False, end
        for token in _INLINE.finditer(text, self._at, end):
            if token[0][0] == "`":
                self._ticks = "" if token[0] == self._ticks else self._ticks or token[0]
            elif token[0] == '"' and not self._ticks:
                # After a digit or a letter it is an inch mark, or closes a quotation from an earlier line.
                self.in_string = not self.in_string and text[token.start() - 1 : token.start()] in " \t\n:=,([{"
        self._at = end

    def is_in_span(self, text: str, end: int, final: bool) -> bool | None:
        if not self._ticks:
            return False
        rest, newline, _ = text[end : end + _LONGEST_CODE_SPAN].partition("\n")
        if self._ticks in rest:
            return True
        return False if final or newline or len(rest) == _LONGEST_CODE_SPAN else None


def answer_of(text: str) -> str:
    thinking = Thinking()
    thinking.advance(text, final=True)
    return thinking.answer(text)
