"""HTML as blocks. Markdown and DOCX are turned into HTML first, so that all three are read by one set of rules."""

import io
import re
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement
from markdown_it import MarkdownIt

from factkeep.importing.documents.blocks import Block
from factkeep.importing.entry import Reading
from factkeep.importing.formats.docs_site import plain_markdown
from factkeep.importing.formats.layout import RAISED, is_statement
from factkeep.importing.tables.cells import tidy

_HEADINGS = [f"h{level}" for level in range(1, 7)]
_BLOCKS = frozenset(
    (
        *_HEADINGS,
        *"""p div section article main body html header aside ul ol li dl dt dd table thead tbody tr td th blockquote
        pre details summary figure figcaption address hr form fieldset center""".split(),
    )
)
_UNSEEN = (
    "head, script, style, template, noscript, nav, svg, button, select, textarea, iframe, del, s, strike, [hidden], "
    "[role=navigation], [role=contentinfo], a.headerlink, a[href^='#footnote-ref'], "
    "footer:not(main *, article *, section *), header:not(main *, article *, section *):not(:has(h1, h2, h3, p)), "
    ":is(div, p, ol, ul)[class*=breadcrumb]:not(:has(h1, h2, h3, p))"
)
_FOOTNOTE = re.compile(r"^\[\^([\w-]+)\]:(.*(?:\n[ \t]+\S.*)*)", re.M)
_FOOTNOTE_MARK = re.compile(r"(\.?)\[\^([\w-]+)\]")
_BOLD_LEVEL = 7
_LABEL_LEVEL = 8
_WIDEST_SPAN = 100


def markdown_html(text: str) -> str:
    # An indented paragraph in a handbook is seldom code.
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")
    return str(parser.render(_with_footnotes_inline(plain_markdown(text))))


def _with_footnotes_inline(text: str) -> str:
    notes = {mark: " ".join(note.split()).rstrip(".") for mark, note in _FOOTNOTE.findall(text)}
    return _FOOTNOTE_MARK.sub(
        lambda found: f" ({notes[found[2]]}){found[1]}" if found[2] in notes else found[0], _FOOTNOTE.sub("", text)
    )


def docx_html(data: bytes) -> str:
    import mammoth

    styles = "p[style-name='Title'] => h1.title:fresh\np[style-name^='toc'] => !\n" + "\n".join(
        f"p[style-name='List {kind}{f' {depth}' if depth > 1 else ''}'] => {'ul > li > ' * (depth - 1)}ul > li:fresh"
        for kind in ("Bullet", "Number")
        for depth in (1, 2, 3)
    )
    return str(mammoth.convert_to_html(io.BytesIO(data), style_map=styles, convert_image=lambda _: []).value)


def html_blocks(html: str, reading: Reading) -> list[Block]:
    soup = BeautifulSoup(html, "lxml")
    for unseen in (*soup.select(_UNSEEN), *soup.find_all(style=re.compile(r"display:\s*none"))):
        unseen.extract()
    for code in soup.select("pre:has(code)"):
        reading.note("Blocks of code were left out.")
        code.extract()
    for mark in soup.select("sup a[href^='#footnote-']"):
        # A footnote is often the condition on what its sentence says.
        if footnote := soup.find(id=str(mark["href"])[1:]):
            mark.replace_with(f" ({_text(footnote.extract()).rstrip('.')})")
    return list(_walk(soup, 0))


def _walk(parent: Tag, depth: int) -> Iterator[Block]:
    run: list[PageElement] = []
    for child in (*parent.children, None):
        if child is not None and not _is_block(child):
            run.append(child)
            continue
        yield from _paragraphs(run, depth)
        run = []
        if not isinstance(child, Tag):
            continue
        if child.name in _HEADINGS:
            yield Block(
                "heading", _text(child), 0 if "title" in child.get_attribute_list("class") else int(child.name[1])
            )
        elif child.name == "section" and child.get("data-label"):
            yield from _labelled(child, depth)
        elif child.name == "table" and (table := _table(child)):
            yield table
        elif child.name in ("dt", "summary"):
            term = _text(child)
            yield Block("item" if depth else "paragraph", term if term.endswith((":", "?")) else f"{term}:", depth)
        elif child.name == "li":
            yield from _item(child, depth + 1)
        else:
            # Editors nest a list directly in a list.
            yield from _walk(child, depth + (parent.name in ("ul", "ol") and child.name in ("ul", "ol")))


def _labelled(tag: Tag, depth: int) -> Iterator[Block]:
    """The label stands over all that is inside, headings included, and over nothing after it."""
    yield Block("heading", tidy(str(tag["data-label"])), _LABEL_LEVEL)
    for block in _walk(tag, depth):
        block.level += _LABEL_LEVEL if block.kind in ("heading", "end") else 0
        yield block
    yield Block("end", "", _LABEL_LEVEL)


def _is_block(node: PageElement) -> bool:
    return isinstance(node, Tag) and (node.name in _BLOCKS or node.find(_BLOCKS) is not None)


def _item(tag: Tag, depth: int) -> Iterator[Block]:
    """The paragraphs of one item belong together."""
    blocks = list(_walk(tag, depth))
    while len(blocks) > 1 and all(block.kind == "item" and block.level == depth for block in blocks[:2]):
        blocks[0].text += " " + blocks.pop(1).text
    yield from blocks


def _paragraphs(run: list[PageElement], depth: int) -> Iterator[Block]:
    solid = [node for node in run if _text(node)]
    tags = {node.name if isinstance(node, Tag) else "" for node in solid}
    if tags == {"a"} and all(isinstance(node, Tag) and str(node.get("href")).startswith("#") for node in solid):
        return
    text = "".join(map(_inline, run))
    if solid and tags <= {"b", "strong"} and not depth and len(text) < 80 and not is_statement(text, ".!:"):
        yield Block("heading", tidy(text), _BOLD_LEVEL)
        return
    # A line break ends a statement, unless the sentence plainly runs on.
    for part in filter(None, map(tidy, re.split(r"\u2028(?!\s*[a-z])", text))):
        yield Block("item" if depth else "paragraph", part, depth)


def _inline(node: PageElement) -> str:
    if not isinstance(node, Tag):
        return str(node) if type(node) is NavigableString else ""
    if node.name == "br":
        return "\u2028"
    text, link = "".join(map(_inline, node.children)), str(node.get("href", ""))
    if node.name == "sup" and text.strip().isdigit():
        # Set on the line, the mark in "$49" with a raised 1 would make it $491.
        return text.strip().translate(RAISED)
    if link.startswith(("http://", "https://")) and text.strip() and text.strip() not in link:
        return f"{text} ({link})"
    return f" {text} " if node.name in _BLOCKS else text


def _text(node: PageElement) -> str:
    return tidy(_inline(node))


def _table(tag: Tag) -> Block | None:
    """None for a table that only lays out the page."""
    if tag.find(["table", *_HEADINGS]) or tag.get("role") == "presentation":
        return None
    lines = tag.find_all("tr")
    grid: list[dict[int, str]] = [{} for _ in lines]
    for at, line in enumerate(lines):
        for cell in line.find_all(["td", "th"]):
            left, text = next(free for free in range(len(grid[at]) + 1) if free not in grid[at]), _text(cell)
            for row in grid[at : at + _span(cell, "rowspan")]:
                row.update(dict.fromkeys(range(left, left + _span(cell, "colspan")), text))
    width = max((max(row, default=0) + 1 for row in grid), default=0)
    if width < 2:
        return None
    rows = [[row.get(at, "") for at in range(width)] for row in grid]
    if len(lines) > 2 and len(set(rows[0])) > 1 and all(line.find("th") and not line.find("td") for line in lines[:2]):
        rows[:2] = [[" ".join(dict.fromkeys(filter(None, pair))) for pair in zip(*rows[:2], strict=True)]]
    elif width == 2 and all(line.find("th") and line.find("td") for line in lines):
        rows.insert(0, ["", ""])
    caption = tag.find("caption")
    return Block("table", _text(caption) if caption else "", rows=rows, is_headed=lines[0].find("td") is None)


def _span(cell: Tag, name: str) -> int:
    written = str(cell.get(name, ""))
    return min(int(written), _WIDEST_SPAN) if re.fullmatch("[1-9][0-9]{0,5}", written) else 1
