"""Finds headings, paragraphs, lists and tables in lines that have only their looks to go by: plain text and PDF."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from factkeep.importing.documents.blocks import Block
from factkeep.importing.tables.cells import tidy
from factkeep.text.phrase import Phrase

_BULLET = re.compile(r"(?:[-*+–—o]\s|[•◦▪▫■●○‣·\uf0a7\uf0b7]|\(cid:\d+\)|\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)]\s)\s*")
_SECTION_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.?\s+(?=[A-Z])")
_RULE = re.compile(r"[-=_*~+|: ]{3,}")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){4,}\s*\d+$")
_COLUMN_GAP = re.compile(r"\s*\t\s*|(?<![.!?:]) {2,}| {3,}| *\| *")
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(slots=True)
class Line:
    # A tab stands for a gap as wide as that between two columns.
    text: str
    indent: float = 0
    # There is space above it.
    is_apart: bool = False
    # The next word would not have fitted on it.
    is_full: bool = False
    # Set where its type shows it to be a heading.
    level: float | None = None
    page: int = 0

    @property
    def cells(self) -> list[str]:
        return list(map(tidy, self.text.split("\t")))


def text_lines(text: str) -> list[Line]:
    written = [line.rstrip() for line in text.replace("\f", "\n").split("\n")]
    width = max(60, *map(len, written))
    lines: list[Line] = []
    for before, raw, after in zip(["", *written], written, [*written[1:], ""], strict=False):
        if not raw or _RULE.fullmatch(raw):
            continue
        line = Line(raw.strip(), len(raw.expandtabs(4)) - len(raw.expandtabs(4).lstrip()), not before)
        line.is_full = width <= 120 and len(raw) + len(after.strip().partition(" ")[0]) >= width - 8
        if not _BULLET.match(line.text):
            line.text = _COLUMN_GAP.sub("\t", line.text.strip("| "))
        if re.fullmatch(r"\s*(?:={3,}|-{3,})", after) and "\t" not in line.text and not raw.endswith("."):
            line.level = 1 if "=" in after else 2
        lines.append(line)
    return lines


def blocks_of(lines: Sequence[Line | Block], by_wording: bool) -> Iterator[Block]:
    """`by_wording` is for where no type marks the headings."""
    block: Block | None = None
    last, indents, at = Line(""), [0.0], 0
    while at < len(lines):
        line, rows = lines[at], _aligned(lines, at) or _last_row(block, lines[at])
        at += len(rows) or 1
        if isinstance(line, Block) or rows:
            new = line if isinstance(line, Block) else Block("table", "", page=line.page, rows=rows)
        elif _CONTENTS_ENTRY.search(line.text):
            continue
        elif block and _continues(block, last, line):
            is_broken_word = re.search(r"\w-$", block.text) and line.text[0].islower()
            block.text += ("" if is_broken_word else " ") + tidy(line.text)
            last = line
            continue
        else:
            following = lines[at] if at < len(lines) else None
            level = _level_by_wording(line, following) if by_wording and line.level is None else line.level
            new, last = _opened_by(line, level, indents if block and block.kind == "item" else None), line
            indents = [each for each in indents if each < line.indent - 1 and new.level > 1] + [line.indent]
        if block:
            yield block
        block = new
    if block:
        yield block


def is_marker(text: str) -> bool:
    """A list's bullet or a clause's number, with nothing after it."""
    return bool(_BULLET.fullmatch(f"{text} ") or (_SECTION_NUMBER.match(f"{text} A") and "." in text))


def is_statement(text: str, stops: str) -> bool:
    """It ends in one of these marks, or gives a price or a percentage. So it is no heading, however it is set."""
    return text.rstrip().endswith(tuple(stops)) or any(sign in text for sign in "$€£%")


def _opened_by(line: Line, level: float | None, indents: list[float] | None) -> Block:
    if level is not None:
        return Block("heading", tidy(line.text), level, line.page)
    if bullet := _BULLET.match(line.text):
        depth = 1 + sum(each < line.indent - 1 for each in indents or ())
        return Block("item", tidy(line.text[bullet.end() :]), depth, line.page)
    return Block("paragraph", tidy(line.text), 0, line.page)


def _continues(block: Block, last: Line, line: Line) -> bool:
    if block.kind == "heading":
        return line.level == block.level and last.is_full and not line.is_apart
    if block.kind == "table" or line.level is not None or _BULLET.match(line.text):
        return False
    is_unfinished = not re.search(r"[.!?:][\"”')]?$", block.text)
    if line.page != last.page:
        return is_unfinished and (last.is_full or line.text[0].islower())
    runs_on = is_unfinished and (
        line.text[0].islower() or bool(re.search(r"(?:,|\b(?:the|an?|of|is|to|and))$", last.text))
    )
    return not line.is_apart and (last.is_full or runs_on)


def _aligned(lines: Sequence[Line | Block], start: int) -> list[list[str]]:
    """The table with no rules that starts here, if one does."""
    rows: list[list[str]] = []
    for at in range(start, len(lines)):
        line = lines[at]
        if (
            isinstance(line, Block)
            or "\t" not in line.text
            or (_BULLET.match(line.text) and line.text.count("\t") == 1)
        ):
            break
        cells = line.cells
        has_digits = [any(map(str.isdigit, "".join(each[1:]))) for each in (*rows[-1:], cells)]
        if line.page != lines[start].page and has_digits == [True, False]:
            # It may be another table's header.
            break
        if len(rows) == 1 and len(cells) == len(rows[0]) + 1:
            rows[0].insert(0, "")
        if rows and len(cells) != len(rows[0]):
            break
        rows.append(cells)
    return rows if len(rows) > 1 else []


def _last_row(table: Block | None, line: Line | Block) -> list[list[str]]:
    """A table's last row may be alone on the next page."""
    if not (table and table.rows and isinstance(line, Line) and line.page == table.page + 1):
        return []
    return [line.cells] if len(line.cells) == len(table.rows[0]) and not is_marker(line.cells[0]) else []


def _level_by_wording(line: Line, following: Line | Block | None) -> float | None:
    number = _SECTION_NUMBER.match(line.text)
    words = line.text[number.end() if number else 0 :]
    if following is None or len(words) > 60 or not words[:1].isupper():
        return None
    if is_statement(words, ".,;:!") or ": " in words or "\t" in words:
        return None
    if isinstance(following, Line) and (
        following.text[0].islower() or (number and _BULLET.match(following.text) and not following.is_apart)
    ):
        return None
    is_titled = words.isupper() or all(word[0].isupper() or len(word) < 4 for word in words.split())
    is_name = len(words.split()) <= 5 and Phrase(words).verb_at is None
    if not (is_titled or is_name or words.endswith("?")) or not (line.is_apart or words.isupper()):
        return None
    return (3 if words.isupper() else 9) + (number[0].strip(". ").count(".") if number else 0)
