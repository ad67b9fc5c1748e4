"""Citation markers and Markdown, told apart from the words around them."""

import html
import re
from dataclasses import dataclass

HANDLE = re.compile(r"m\d{3,15}")
LIST_ITEM = re.compile(r"[-*+•]\s|\d{1,3}[.)]\s")
TAG = re.compile(
    r"<(?P<closing>/)?(?P<name>[A-Za-z][\w:-]*+)"
    r"(?P<attributes>(?: ++(?:[\w:-]++=(?:\"[^\"<>\n]*+\"|'[^'<>\n]*+'|[^\s\"'<>]++)|open\b|hidden\b))*+) *+/?>"
)
BLOCK_TAGS = frozenset(
    "p div li ul ol dl br hr tr table caption h1 h2 h3 h4 h5 h6 blockquote section details summary title pre".split()
)

_INLINE_TAGS = frozenset("a b i u em strong span mark small big font code kbd q cite abbr ins".split())
_TAG_OR_CODE = re.compile(rf"`[^`\n]*`|<!\[CDATA\[|\]\]>|<!--|-->$|{TAG.pattern}")
_DELETED = re.compile(r"<(del|s|strike)>[^<]*</\1>")
_FIELD = re.compile(r"<(?P<name>[A-Za-z][\w:-]*+)>(?P<value>[^<>]{0,40}[^<>.!?])</(?P=name)>")
_SAID_ATTRIBUTE = re.compile(r"""href=["']([^"']*)|(?<!class)(?<!style)="([^" ]*+(?: [^" ]++){3,})\"""")
_ENTITY = re.compile(r"&#?\w{2,8};")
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
# Within code, an underscore or a star is itself.
_EMPHASIS = re.compile(r"`([^`\n]{1,200})`|\*{1,3}|(?<!\w)_{1,2}|_{1,2}(?!\w)|`|\\(?=[$*_])")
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


def untagged(text: str) -> str:
    """Without HTML and XML. A short element reads as a field, and a link keeps its address."""
    if "<" in text or text.endswith(">"):
        text = _TAG_OR_CODE.sub(_in_place_of_tag, _FIELD.sub(_as_field, _DELETED.sub("", text)))
        text = " ".join(text.split())
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text) if "&" in text else text


def _as_field(element: re.Match[str]) -> str:
    name = element["name"].lower()
    is_layout = name in BLOCK_TAGS or name in _INLINE_TAGS or name in ("td", "th", "dt", "dd", "sup", "sub")
    return element[0] if is_layout else f" {name.replace('_', ' ')}: {element['value']} "


def _in_place_of_tag(tag: re.Match[str]) -> str:
    if not tag["name"]:
        return tag[0] if tag[0].startswith("`") else " "
    said = "".join(f"{address or words} " for address, words in _SAID_ATTRIBUTE.findall(tag["attributes"]))
    return said if tag["name"].lower() in _INLINE_TAGS else f" {said}"


def unformatted(text: str) -> str:
    """The words of one line of Markdown. A link keeps its address."""
    if text[:1].isalpha() and not _MARKUP.search(text):
        return text.strip()
    if "](" in text:
        text = _LINK.sub(r"\1 \2", text)
    return _EMPHASIS.sub(r"\1", _STRUCK.sub("", _BULLET.sub("", text))).strip()
