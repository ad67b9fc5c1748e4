"""A PDF as blocks. It has no structure of its own, so that is read from the size, weight and place of its words."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError
from pdfplumber.page import Page
from pdfplumber.utils.exceptions import PdfminerException

from factkeep.importing.documents.blocks import Block
from factkeep.importing.entry import Reading, unreadable
from factkeep.importing.formats.layout import RAISED, Line, blocks_of, is_statement
from factkeep.importing.formats.pdf_tables import (
    COLUMN_GAP,
    WORD_GAP,
    Word,
    are_level,
    is_all_bold,
    is_in_margin,
    tables_on,
)
from factkeep.importing.tables.grid import Row, with_groups
from factkeep.importing.tables.spelling import is_blank, is_figure

_PAGE_NUMBER = re.compile(r"(?:page )?[-– ]*\d+[-– ]*(?:(?:of|/) ?\d+)?", re.I)
# What a browser prints above and below a page: the time and the title, the address and the page's number.
_PRINTED = re.compile(r"[\d/.-]{6,10},? \d\d?:\d\d(?:\s?[AP]M)?\t[^\t]+|\w+://\S+\t\d+/\d+")
_GOES_WITH_PAGE = re.compile(r"\b(?:page|p\.) ?\d+|^\d+\b|(?<=[\t|·•–—-]) ?\d+$|\b\d+ ?(?:of|/) ?\d+$", re.I)


@dataclass(slots=True)
class _Styled:
    """A line, with how it is set."""

    line: Line
    size: float
    is_bold: bool
    top: float
    right: float
    in_margin: bool


def pdf_blocks(data: bytes, reading: Reading) -> list[Block]:
    parts: list[_Styled | Block] = []
    try:
        with pdfplumber.open(io.BytesIO(data)) as pdf:
            pages = len(pdf.pages)
            for page in pdf.pages:
                found = _page(page)
                if page.images and sum(len(each.line.text) if isinstance(each, _Styled) else 99 for each in found) < 40:
                    reading.note(f"Page {page.page_number} is a picture, and was not read.")
                parts += found
                page.close()
    except PdfminerException as error:
        if error.args and isinstance(error.args[0], PDFEncryptionError):
            raise unreadable("The PDF has a password. Save a copy without one.") from None
        raise
    if not parts:
        raise unreadable("The PDF holds no text. If it is a scan, run it through OCR first.")
    parts = _without_chapter_heads(_without_running_heads(parts, pages), pages)
    has_headings = _mark_structure([part for part in parts if isinstance(part, _Styled)])
    lines = [part.line if isinstance(part, _Styled) else part for part in parts]
    return list(_with_tables_joined(blocks_of(lines, by_wording=not has_headings)))


def _page(page: Page) -> list[_Styled | Block]:
    # The order in which words were drawn is their reading order, also where a page has two columns.
    words = page.extract_words(
        use_text_flow=True, extra_attrs=["size", "fontname"], x_tolerance_ratio=0.15, return_chars=True
    )
    shapes = [each for each in (*page.curves, *page.rects) if abs(each["width"] - each["height"]) < 1]
    parts: list[_Styled | Block] = []
    lines: list[list[Word]] = []

    def end_lines() -> None:
        parts.extend(_styled(line, page, shapes) for line in lines)
        lines.clear()

    table_of = {id(word): table for table in tables_on(page, words) for word in table.words}
    for word in words:
        table = table_of.get(id(word))
        if table and word is table.words[0]:
            end_lines()
            parts.append(Block("table", "", page=page.page_number, rows=table.rows))
        elif table is None and word["upright"]:
            if lines and are_level(word, lines[-1][0]):
                lines[-1].append(word)
            else:
                lines.append([word])
    end_lines()
    for above, below in pairwise(parts):
        # A table's header, repeated at the top of each page, is no running head.
        if isinstance(above, _Styled) and isinstance(below, _Styled) and 0 < below.top - above.top < 2.5 * above.size:
            above.in_margin &= not 0 < above.line.text.count("\t") == below.line.text.count("\t")
    return parts


def _styled(words: list[Word], page: Page, shapes: list[Word]) -> _Styled:
    words.sort(key=lambda word: word["x0"])
    size = max(words, key=lambda word: len(word["text"]))["size"]
    text = "• " * any(_is_bullet(shape, words[0]) for shape in shapes) + words[0]["text"]
    for before, word in pairwise(words):
        gap = (word["x0"] - before["x1"]) / (size or 1)
        is_raised = word["size"] < 0.85 * size and word["bottom"] < before["bottom"] - 1
        text += "\t" if gap > COLUMN_GAP else " " if gap > WORD_GAP else ""
        text += word["text"].translate(RAISED) if is_raised else word["text"]
    is_bold, top = is_all_bold(words), words[0]["top"]
    line = Line(unicodedata.normalize("NFC", text), words[0]["x0"] / 4, page=page.page_number)
    return _Styled(line, round(size, 1), is_bold, top, words[-1]["x1"], is_in_margin(top, page))


def _is_bullet(shape: Word, word: Word) -> bool:
    """A browser draws a list's dots as shapes."""
    is_level = word["top"] < shape["top"] < shape["bottom"] < word["bottom"]
    is_dot = 0.15 * word["size"] < shape["width"] < 0.5 * word["size"]
    return bool(is_level and is_dot and 0 < word["x0"] - shape["x1"] < word["size"])


def _without_running_heads(parts: list[_Styled | Block], pages: int) -> list[_Styled | Block]:
    def mark(part: _Styled) -> tuple[str, int]:
        # Only a number that goes with the page may differ: "Chapter 2" and a price are content.
        return _GOES_WITH_PAGE.sub("#", part.line.text), round(part.top / 3)

    seen = Counter(mark(part) for part in parts if isinstance(part, _Styled) and part.in_margin)

    def is_running(part: _Styled) -> bool:
        text = part.line.text
        return seen[mark(part)] >= max(2, pages / 3) or bool(_PAGE_NUMBER.fullmatch(text) or _PRINTED.fullmatch(text))

    return [part for part in parts if not (isinstance(part, _Styled) and part.in_margin) or not is_running(part)]


def _without_chapter_heads(parts: list[_Styled | Block], pages: int) -> list[_Styled | Block]:
    """A running head that changes with the chapter shows by its place: in small type, above all of the text."""
    lines = [part for part in parts if isinstance(part, _Styled)]
    body = _body_size(lines)
    edge = min((each.top for each in lines if each.size >= body), default=0)
    heads = [each for each in lines if each.in_margin and each.top < edge - body]
    heads = [each for each in heads if not is_statement(each.line.text, ".")]
    # A figure in a middle column makes it a table's row.
    heads = [each for each in heads if not any(map(str.isdecimal, "".join(each.line.cells[1:-1])))]
    seen = Counter(round(each.top) for each in heads)
    running = {id(each) for each in heads if seen[round(each.top)] >= max(2, pages / 2)}
    return [part for part in parts if id(part) not in running]


def _body_size(lines: list[_Styled]) -> float:
    sizes: Counter[float] = Counter()
    for each in lines:
        sizes[each.size] += len(each.line.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _mark_structure(lines: list[_Styled]) -> bool:
    """Whether any heading shows in its type."""
    body = _body_size(lines)
    pairs = list(pairwise(lines))
    steps = sorted(b.top - a.top for a, b in pairs if a.size == b.size == body and b.top > a.top)
    leading = min(steps[len(steps) // 4] if steps else 0, 2.1 * body) or 1.2 * body
    for at, (above, below) in enumerate(pairs):
        below.line.is_apart = below.top - above.top > 1.2 * leading * max(1, below.size / body)
        column = (each for each in lines[max(0, at - 30) : at + 30] if abs(each.line.indent - above.line.indent) < 15)
        next_word = (len(below.line.text.split()[0]) + 2) * 0.6 * above.size
        above.line.is_full = len(above.line.text) > 25 and above.right + next_word > max(each.right for each in column)
    for at, each in enumerate(lines):
        text, above_is_full = each.line.text, at and lines[at - 1].line.is_full and not each.line.is_apart
        may_be_title = len(text) < 80 and "\t" not in text and not is_statement(text, ".:")
        is_bold_title = each.is_bold and may_be_title and not above_is_full
        if (each.size > 1.12 * body and not text.endswith(".")) or is_bold_title:
            each.line.level = -each.size - 0.1 * each.is_bold
    return any(each.line.level is not None for each in lines)


def _with_tables_joined(blocks: Iterator[Block]) -> Iterator[Block]:
    """A table that runs on to the next page keeps its header there."""
    last = Block("paragraph", "")
    for block in blocks:
        runs_on = block.kind == last.kind == "table" and block.page == last.page + 1
        if runs_on and len(block.rows[0]) == len(last.rows[0]):
            body = with_groups([Row("", cells) for cells in last.rows], 0)[2]
            header = last.rows[: len(last.rows) - len(body)]
            if block.rows[0] != header[0] and not _opens_with_header(block.rows, body):
                block.rows[:0] = header
            if block.rows[0] == header[0]:
                block.is_headed = last.is_headed or (len(body) > 1 and _opens_with_header(last.rows, body))
        yield (last := block)


def _opens_with_header(rows: list[list[str]], above: Sequence[Row]) -> bool:
    """Another table has words wherever the one before it has figures."""
    figures = [at for at in range(len(rows[0])) if above and all(is_figure(row.cells[at]) for row in above)]
    return (
        len(rows) > 1 and bool(figures) and not any(is_figure(rows[0][at]) or is_blank(rows[0][at]) for at in figures)
    )
