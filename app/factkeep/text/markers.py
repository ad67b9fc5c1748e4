"""Citation markers and Markdown, told apart from the words around them."""

import re
from dataclasses import dataclass

HANDLE = re.compile(r"m\d{3,15}")

_CODE_SPAN = re.compile(r"`[^`\n]*`")
_ITEM = r"[\w][\w:.#-]{0,63}"
_GROUP = re.compile(
    rf" ?(?:\[\^?|\(|【)(?:(?:see|sources?|ref|memory|id|passages?|doc(?:ument)?s?):? )?"
    rf"(?P<ids>{_ITEM}(?:(?:[,;] ?|,? and ){_ITEM}){{0,30}})(?:\](?!\()|\)|】)",
    re.I,
)
_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\((\S*?)\)")
_BULLET = re.compile(
    r"^\s*(?:(?:[-*+•>]|#{1,6}|\*{0,2}\d{1,3}[.)])\s+)*(?:\[[ x]\] |[\u2190-\u2bff\U0001f300-\U0001faff]\ufe0f? *)?"
)
_EMPHASIS = re.compile(r"\*{1,3}|(?<!\w)_{1,2}|_{1,2}(?!\w)|`|\\(?=[$*_])")
_MARKUP = re.compile(r"[*_`~\\\]]")
_STRUCK = re.compile(r"~~[^~]*~~")


@dataclass(frozen=True, slots=True)
class Marker:
    """Brackets that may be a citation. Whether they are depends on what the ids name."""

    ids: tuple[str, ...]
    start: int
    end: int
    square: bool
    # It touches the word before it, as an index does in `rows[0]`.
    attached: bool


def find_markers(text: str) -> list[Marker]:
    if "[" not in text and "(" not in text and "【" not in text:
        return []
    markers: list[Marker] = []
    for found in _GROUP.finditer(_CODE_SPAN.sub(lambda code: "\0" * len(code[0]), text)):
        ids = tuple(re.split(r",? and |[,;] ?", found["ids"]))
        square = found[0][-1] != ")"
        if all(any(map(str.isdigit, each)) for each in ids) and (square or not any(each[0].isdigit() for each in ids)):
            follows_index = bool(markers) and markers[-1].attached and markers[-1].end == found.start()
            touches = found[0][0] != " " and (text[found.start() - 1 : found.start()].isalnum() or follows_index)
            markers.append(Marker(ids, found.start(), found.end(), square, touches))
    return markers


def unformatted(text: str) -> str:
    """The words of one line of Markdown. A link keeps its address."""
    if text[:1].isalpha() and not _MARKUP.search(text):
        return text.strip()
    if "](" in text:
        text = _LINK.sub(r"\1 \2", text)
    return _EMPHASIS.sub("", _STRUCK.sub("", _BULLET.sub("", text))).strip()
