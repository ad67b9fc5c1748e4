"""Reads a document into beliefs. Each has its heading as its subject, and says where it stands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from factkeep.beliefs.belief import Claim
from factkeep.evidence.pieces import HEADING_JOINT
from factkeep.importing.documents import prose
from factkeep.importing.documents.blocks import Block
from factkeep.importing.entry import Entry, Format, Reading, quoted
from factkeep.importing.formats import layout
from factkeep.importing.formats.decoding import decode
from factkeep.importing.formats.docs_site import UNKNOWN
from factkeep.importing.tables.grid import Row, Table, figure_in, with_groups
from factkeep.importing.tables.plain_table import cell_entries
from factkeep.importing.tables.sheet import parts_of_sheet
from factkeep.text.phrase import Phrase
from factkeep.text.segment import sentences
from factkeep.text.words import terms

_NUMBERING = re.compile(r"^(?:(?:section|chapter|part|article) \d+[.:]?|\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}[.)]) +", re.I)
# Such a title names the document, and not what its sections are about.
_KIND_OF_DOCUMENT = terms("handbook policy guide guidelines manual faq terms rules help support questions notes")
_CONTENTS = ("table of contents", "contents", "index")
_OF_THE_MOMENT = re.compile(r"(?:the current (?:time|date)(?: and time)?|today(?:'s date)?) is\b.*\d", re.I)
_BARE_VALUE = re.compile(r"(?!(?:19|20)\d\d)[^\w]*\d[\d\W]*")
_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset=["']?([\w-]+)""", re.I)


def read_document(data: bytes, kind: Format, reading: Reading) -> None:
    above: list[_Section] = []
    for title, headings, body in _sections(_blocks(data, kind, reading)):
        above = [each for each in above if each.headings and each.headings == headings[:-1][: len(each.headings)]]
        section = _Section(title, headings, "".join(each.scope for each in above), reading)
        above.append(section)
        if (section.subject or "").lower() not in _CONTENTS:
            for entry in section.entries(body):
                if UNKNOWN in entry.claim.statement:
                    shown = quoted(entry.claim.statement.replace(UNKNOWN, "…"))
                    reading.note(f"{shown} has a part that the site fills in, and was left out.")
                else:
                    reading.add(entry)


def _blocks(data: bytes, kind: Format, reading: Reading) -> list[Block]:
    if kind == "pdf":
        from factkeep.importing.formats.pdf import pdf_blocks

        return pdf_blocks(data, reading)
    from factkeep.importing.formats import markup

    if kind == "docx":
        return markup.html_blocks(markup.docx_html(data), reading)
    declared = _CHARSET.search(data, 0, 4000) if kind == "html" else None
    text = decode(data, reading, declared[1].decode() if declared else None)
    if kind == "text" and not re.search(r"^#{1,6} \w", text, re.M):
        return list(layout.blocks_of(layout.text_lines(text), by_wording=True))
    return markup.html_blocks(text if kind == "html" else markup.markdown_html(text), reading)


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[str, list[str], list[Block]]]:
    """The document's title, the headings over each run of blocks from the outermost in, and that run."""
    blocks = [block for block in blocks if block.text or block.rows or block.kind == "end"]
    found = [block for block in blocks if block.kind == "heading"]
    title = found[0] if found and all(found[0].level < each.level for each in found[1:]) else None
    above: list[Block] = []
    body: list[Block] = []
    for block in (*blocks, Block("heading", "", -float("inf"))):
        if block.kind not in ("heading", "end"):
            body.append(block)
            continue
        if above and not body and block.level <= above[-1].level and Phrase(above[-1].text).verb_at is not None:
            # With nothing under it, it was a sentence set in bold.
            last = above.pop()
            body = [Block("paragraph", last.text, page=last.page)]
        if body:
            yield title.text if title else "", [each.text for each in above], body
        above, body = [each for each in above if each.level < block.level] + [block] * (block.kind == "heading"), []


class _Section:
    def __init__(self, title: str, headings: list[str], wider_scope: str, reading: Reading) -> None:
        self.headings, self._reading = headings, reading
        # What the sections around this one, and this one so far, have said that they apply to.
        self._wider_scope, self.scope = wider_scope, ""
        self._path = HEADING_JOINT.join(headings[1:] if headings[:1] == [title] and len(headings) > 1 else headings)
        names = [_NUMBERING.sub("", heading).rstrip(":") for heading in headings]
        self.subject = names[-1] if names else None
        is_mere_title = headings[:1] == [title] and len(names) > 1 and terms(title) & _KIND_OF_DOCUMENT
        self._context = names[1:] if is_mere_title else names

    def entries(self, body: Sequence[Block]) -> Iterator[Entry]:
        twins = prose.twins_in(block.text for block in body)
        for part in _nested(body):
            if isinstance(part, Block):
                for table, is_unclear in _tables_in(part):
                    yield from self._table(table, is_unclear)
                continue
            for text, page in prose.statements(part, twins):
                if _OF_THE_MOMENT.match(text):
                    self._reading.note(f"{quoted(text)} will not stay true, and was left out.")
                elif scope := prose.scope_set_by(text):
                    self.scope = ""
                    yield self._entry(Claim(text, self.subject), page)
                    self.scope = scope
                elif re.search(r"\w", text) and not text.endswith("?"):
                    yield self._entry(Claim(text, self.subject), page)

    def _table(self, block: Block, is_unclear: bool) -> Iterator[Entry]:
        rows, captions = [row for row in block.rows if any(row)], [block.text]
        while len(rows) > 2 and len(set(rows[0])) == 1:
            # One cell across the top is a title, and no header.
            captions.append(rows.pop(0)[0])
        rows[1:] = (row for row in rows[1:] if row != rows[0])
        lead = "".join(f"{each.rstrip(':.')}: " for each in captions if each)
        if not _has_header(rows, block.is_headed and any(block.rows[0])):
            for label, *cells in rows:
                text = f"{label.rstrip(':')}: {', '.join(filter(None, cells))}".strip(": ").rstrip(".")
                yield self._entry(Claim(f"{lead}{text}.", self.subject), block.page)
            return
        _, header, body = with_groups([Row("", cells) for cells in rows], 0)
        # A table that runs over pages repeats its header on each.
        repeated = rows[: len(rows) - len(body)]
        for band, lines in _bands([row.cells for row in body if row.cells not in repeated]):
            table = Table(header, [Row(self._place(block.page), cells) for cells in lines], is_unclear=is_unclear)
            for entry in cell_entries(table, self._reading, "", in_document=True):
                claim = entry.claim
                worded = replace(claim, statement=lead + band + claim.statement, subject=claim.subject or self.subject)
                yield self._entry(worded, block.page)._replace(as_of=entry.as_of, valid_until=entry.valid_until)
            if band and not lines:
                yield self._entry(Claim(f"{lead}{band.rstrip(':. ')}.", self.subject), block.page)

    def _entry(self, claim: Claim, page: int) -> Entry:
        heading = HEADING_JOINT.join(self._context)
        text = self._wider_scope + self.scope + claim.statement
        text = f"{heading}{' ' if heading.endswith('?') else ': '}{text}" if heading else text
        reference = ", ".join(filter(None, (self._reading.options.name, self._place(page))))
        return Entry(self._place(page) or "the opening", replace(claim, statement=text), reference, has_no_rival=True)

    def _place(self, page: int) -> str:
        return ", ".join(filter(None, (f"page {page}" if page else "", self._path and f"section {self._path}")))


def _tables_in(block: Block) -> Iterator[tuple[Block, bool]]:
    """A sheet that was saved as a page is one table with all of its own in it. Each, and whether it is unclear."""
    rows = [Row("", [row[0], *[""] * len(row[1:])] if len(set(row)) == 1 else row) for row in block.rows]
    parts = [] if block.is_headed else parts_of_sheet(rows)
    if len(parts) < 2:
        yield block, any(part.is_unclear for part in parts)
        return
    for part in parts:
        used = sorted({at for row in part.rows for at in row.filled})
        cells = [[row.cells[at] for at in used] for row in part.rows]
        # A cell that is alone in its row is a title, and goes across again.
        cells = [[max(row)] * len(row) if sum(map(bool, row)) == 1 else row for row in cells if any(row)]
        yield replace(block, rows=cells, is_headed=True), part.is_unclear


def _has_header(rows: Sequence[list[str]], is_marked: bool) -> bool:
    if rows and len(rows[0]) == 2 and _BARE_VALUE.fullmatch(rows[0][1]):
        # Markdown has no table without a header, so a list of labels and values gives up its first row.
        return False
    if len(rows) < 2 or is_marked:
        return len(rows) > 1
    if len(rows[0]) > 2:
        return not figure_in(Row("", rows[0]))
    # Two columns are as often a list of labels and values.
    has_digits = [any(map(str.isdecimal, row[1])) for row in rows]
    return len(rows) > 2 and bool(rows[0][1]) and not has_digits[0] and all(has_digits[1:])


def _bands(rows: Sequence[list[str]]) -> list[tuple[str, list[list[str]]]]:
    """A row that is one cell across the table is a heading for the rows under it."""
    bands: list[tuple[str, list[list[str]]]] = [("", [])]
    for cells in rows:
        if len(set(cells)) == 1:
            bands.append((f"{cells[0].rstrip(':')}: ", []))
        else:
            bands[-1][1].append(cells)
    return bands


def _nested(body: Sequence[Block]) -> list[prose.Item | Block]:
    """Paragraphs, each with the items or the paragraph that it introduces; and tables, with theirs as a caption."""
    parts: list[prose.Item | Block] = []
    open_items: list[tuple[float, prose.Item]] = []
    for block in body:
        opener = open_items[0][1] if open_items and open_items[0][0] == 0 else None
        introduces = opener and prose.introduces(opener.text)
        if block.kind == "table":
            if opener and introduces and not opener.children:
                *before, last_sentence = sentences(opener.text)
                opener.text, block.text = " ".join(before), f"{last_sentence} {block.text}".strip()
            parts.append(block)
            open_items = []
            continue
        item = prose.Item(block.text, block.page)
        is_open = opener and opener.text.endswith((":", "?")) and not opener.children
        if block.kind == "paragraph" and opener and is_open and block.text[-1] not in ":?":
            opener.children.append(item)
            open_items = []
            continue
        last = opener if len(open_items) == 1 else None
        if last and block.kind == "paragraph" and last.text.endswith(".") and prose.leans_back(block.text):
            # One that opens with "However" or "Otherwise" is the rest of the rule before it.
            last.text += f" {block.text}"
            continue
        sibling = open_items[-1][1] if open_items and open_items[-1][0] == block.level > 0 else None
        if sibling and prose.is_other_branch(block.text):
            sibling.text = f"{sibling.text.rstrip('.,;')}. {block.text}"
            continue
        # A list belongs to the paragraph above it only where that leads up to it.
        leads_up = opener and (introduces or not opener.text.endswith((".", "!")) or "following" in opener.text)
        open_items = [(level, each) for level, each in open_items if level < block.level and (level or leads_up)]
        (open_items[-1][1].children if open_items else parts).append(item)
        open_items.append((block.level, item))
    return parts
