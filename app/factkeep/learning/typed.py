"""Finds the sentences that a user typed, apart from the app's envelope and from what they quote."""

import re
from collections.abc import Iterator

from factkeep.evidence.echoes import quotes_a_chat
from factkeep.evidence.passages import PASTED_LENGTH, between_passages
from factkeep.text.segment import Segmenter

_TAG = re.compile(r"</?[A-Za-z@][\w:.-]*(?:\s[^<>]{0,300})?/?>")
_TIME = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[T, ]{1,2})?\d\d?:\d\d(?::[\d.]+)?(?:Z|[+-]\d\d:?\d\d| ?[AP]M| [A-Z]{3,4}\b)?"
_SENDER = r"(?:[^\s:]{1,30} ){0,2}[^\s:]{1,30}: "
# What opens a line: anything in square brackets, or a time and perhaps a sender.
_STAMP = re.compile(
    rf"^[ \t]*(?:\[[^\]\n]{{0,200}}\]:?[ \t]*|\([^)\n]{{0,60}}{_TIME}[^)\n]{{0,60}}\):?[ \t]*"
    rf"|(?=\d+[-/.]|{_TIME} (?:- |\| |{_SENDER})){_TIME}[ |:-]+(?:{_SENDER})?)+",
    re.M,
)
_QUOTED = re.compile(r"(?<!\w)[\"“«][^\"“”»]*(?:[\"”»]|$)|(?<!\w)['‘](?=\w).*?['’](?!\w)")
# A name or a title in quotation marks is part of its sentence.
_LONGEST_TITLE = 2
# The segmenter is made for replies, where a sentence opens with a capital.
_CASUAL_END = re.compile(r"(?:(?<=[!?])|(?<=\w{3}\.)|(?<=\d\.)|(?<= [a-z]{2}\.)(?<![ds][rt]\.))\s+(?=[a-z(])")
_LONGEST_SENTENCE = 400


def stretches(message: str) -> list[list[str]]:
    """The sentences, in runs. A run ends where a passage or a quotation begins."""
    texts = [_STAMP.sub("", _TAG.sub(" ", text)) for text in between_passages(message)]
    if any(map(quotes_a_chat, texts)):
        return []
    if sum(map(len, texts)) > PASTED_LENGTH:
        # Any line of a long paste may be its author's, but for a question at either end.
        lines = "\n".join(texts).strip().splitlines() or [""]
        texts = [line for line in dict.fromkeys((lines[0], lines[-1])) if line.rstrip().endswith("?")]
        texts = [line for line in texts if len(line) <= _LONGEST_SENTENCE]
    return [list(_sentences(run)) for text in texts for run in _outside_quotations(text)]


def _outside_quotations(text: str) -> Iterator[str]:
    start = 0
    for found in _QUOTED.finditer(text):
        if len(found[0].split()) > _LONGEST_TITLE:
            yield text[start : found.start()]
            start = found.end()
    yield text[start:]


def _sentences(text: str) -> Iterator[str]:
    for span in Segmenter().advance(text, final=True):
        written = " ".join(text[span.start : span.end].split()).removeprefix("- ")
        if span.kind not in ("code", "data", "quote"):
            yield from (each for each in _CASUAL_END.split(written) if 0 < len(each) <= _LONGEST_SENTENCE)
