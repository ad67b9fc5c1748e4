import io
import textwrap

import docx
import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

from factkeep.importing.entry import BadFile
from tests.support.files import SAMPLES, read, saved, statements

LONG = (
    "Unused bikes can be returned within 30 days of delivery, as long as they come back to us with all of the parts "
    "and papers that they were sent with."
)
RETURNS = f"{LONG} The restocking fee is $25. It is waived for club members."
ITEMS = ["5 years for frames", "2 years for batteries"]
ROWS = [["Service", "Price"], ["Brake bleed", "$45"], ["Wheel truing", "$30"]]
EXPECTED = [
    ("Returns", f"Returns: {LONG}"),
    ("Returns", "Returns: The restocking fee is $25. It is waived for club members."),
    ("Warranty", "Warranty: The warranty lasts: 5 years for frames."),
    ("Warranty", "Warranty: The warranty lasts: 2 years for batteries."),
    ("Brake bleed", "Workshop: The price of Brake bleed is $45."),
    ("Wheel truing", "Workshop: The price of Wheel truing is $30."),
]
MARKDOWN = f"""---
owner: support
---
# Shop handbook
## Returns
{RETURNS.replace("$25", "**$25**")}
## Warranty
The warranty lasts:
- {ITEMS[0]}
- {ITEMS[1]}
## Workshop
| Service | Price |
|---|---|
| Brake bleed | $45 |
| Wheel truing | $30 |
"""
HTML = f"""<title>Shop</title><nav><a href="/">Home page of the shop</a></nav><script>let price = "$1";</script>
<h1>Shop handbook</h1><div><h2>Returns</h2><p>{RETURNS} <del>Sale bikes are final.</del><!-- draft -->
<h2>Warranty</h2><p>The warranty lasts:<ul><li>{ITEMS[0]}<li>{ITEMS[1]}</ul><h2>Workshop</h2>
<table><tr><th>Service<th>Price<tr><td>Brake bleed<td>$45<tr><td>Wheel truing<td>$30</table></div>"""
TEXT = f"""Shop handbook
=============

Returns
-------
{textwrap.fill(RETURNS, 70)}

Warranty
--------
The warranty lasts:
  * {ITEMS[0]}
  * {ITEMS[1]}

Workshop
--------
Service         Price
Brake bleed     $45
Wheel truing    $30
"""


def as_docx():
    document = docx.Document()
    document.add_heading("Shop handbook", 0)
    document.add_heading("Returns", 1)
    document.add_paragraph(RETURNS)
    document.add_heading("Warranty", 1)
    document.add_paragraph("The warranty lasts:")
    for item in ITEMS:
        document.add_paragraph(item, "List Bullet")
    document.add_heading("Workshop", 1)
    for cells, row in zip(ROWS, document.add_table(3, 2).rows, strict=True):
        row.cells[0].text, row.cells[1].text = cells
    return saved(document)


def as_pdf(story=None, ruled=True, **options):
    styles, buffer = getSampleStyleSheet(), io.BytesIO()

    def running_heads(canvas, document):
        canvas.drawString(72, 810, "Larkspur Cycles, confidential")
        canvas.drawString(72, 30, f"Page {document.page} of 2")

    story = story or [
        Paragraph("Shop handbook", styles["Title"]),
        Paragraph("Returns", styles["Heading2"]),
        Paragraph(RETURNS, styles["BodyText"]),
        PageBreak(),
        Paragraph("Warranty", styles["Heading2"]),
        Paragraph("The warranty lasts:", styles["BodyText"]),
        *(Paragraph(item, styles["Bullet"], bulletText="•") for item in ITEMS),
        Paragraph("Workshop", styles["Heading2"]),
        Table(ROWS, colWidths=120, style=[("GRID", (0, 0), (-1, -1), 1, "black")] if ruled else []),
    ]
    SimpleDocTemplate(buffer, **options).build(story, *[running_heads] * 2 * (len(story) > 1))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("filename", "make"),
    [
        ("h.md", lambda: MARKDOWN),
        ("h.html", lambda: HTML),
        ("h.txt", lambda: TEXT),
        ("h.docx", as_docx),
        ("h.pdf", as_pdf),
        ("unruled.pdf", lambda: as_pdf(ruled=False)),
    ],
)
def test_every_format_gives_the_same_beliefs_and_says_where_each_stands(filename, make):
    entries = read(filename, make()).entries
    assert [(entry.claim.subject, entry.claim.statement) for entry in entries] == EXPECTED
    page = "page 2, " if filename.endswith("pdf") else ""
    assert entries[2].reference == f"{filename}, {page}section Warranty"


def test_no_belief_loses_its_condition():
    found = statements("handbook.md", (SAMPLES / "handbook.md").read_bytes())
    assert {
        "Returns: A return is free if all of the following hold: the bike is in its original box; the order was "
        "placed online.",
        "Delivery: If the address is on an island, delivery takes 6 to 9 business days.",
        "Delivery > Abroad: Customs duties are not refundable.",
    } <= set(found)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("If it is late, we call. The fee is $5.", ["If it is late, we call. The fee is $5."]),
        ("Pets are welcome.\n\nHowever, snakes are not.", ["Pets are welcome. However, snakes are not."]),
        ("Parking: Cars pay $5. Vans pay $9.", ["Parking: Cars pay $5.", "Parking: Vans pay $9."]),
        ("- Gold\n  - 3 bags are free", ["Gold: 3 bags are free."]),
        ("We accept:\n- Visa\n- cash", ["We accept: Visa; cash."]),
        ("**Can I pay cash?**\n\nNo.", ["Can I pay cash? No."]),
        ("# Kite X2\n## Battery\nIt lasts 5 hours.", ["Kite X2 > Battery: It lasts 5 hours."]),
        ("To reset:\n1. Hold it for 5 s.\n2. Let go.", ["To reset: Hold it for 5 s; Let go."]),
        ("<table><tr><td>Colour<td>Red<tr><td>Mass<td>3 kg</table>", ["Colour: Red.", "Mass: 3 kg."]),
        ("|Feature|Free|Pro|\n|-|-|-|\n|Seats|1|10|", ["Free has 1 seat.", "Pro has 10 seats."]),
        ("Today is 2026-01-05. We open at 9.", ["We open at 9."]),
        ("The fee is $49<sup>1</sup>.", ["The fee is $49¹."]),
        ("The fee is $5.[^a]\n\n[^a]: Members only.", ["The fee is $5 (Members only)."]),
        (
            "We refund on these conditions.\n- It is new.\n- It is paid.",
            ["We refund on these conditions: It is new; It is paid."],
        ),
        ("Never do the following.\n- Refund more than $500.", ["Never do the following: Refund more than $500."]),
        (
            "- If it is new, we refund it.\n- Otherwise, we do not.",
            ["If it is new, we refund it. Otherwise, we do not."],
        ),
        ("Before 2024, it was free. Claims went by post.", ["Before 2024, it was free. Claims went by post."]),
        ("We ship to Peru. Delivery takes 6 days there.", ["We ship to Peru. Delivery takes 6 days there."]),
        (
            "Cars may park. The fee is $4. Vans may park. The fee is $6.",
            ["Cars may park. The fee is $4.", "Vans may park. The fee is $6."],
        ),
        ("We ship. Under 2 kg:\n\n|Way|Cost|\n|-|-|\n|Air|$9|", ["We ship.", "Under 2 kg: The cost of Air is $9."]),
        ("|Phone|555-0142|\n|-|-|\n|Opens|9am|", ["Phone: 555-0142.", "Opens: 9am."]),
        ("||Red|Gold|\n|-|-|-|\n|Entry fee|$1|$2|", ["The entry fee of Red is $1.", "The entry fee of Gold is $2."]),
        (
            "<div><header>Sign in</header><p class=breadcrumbs>Home</p><p>We ship.<footer>© Us</footer></div>",
            ["We ship."],
        ),
    ],
)
def test_a_statement_keeps_what_it_leans_on(text, expected):
    assert statements("d.md", text) == expected


def test_what_a_section_applies_to_goes_with_all_that_is_under_it():
    scope = "The following rules apply only to EU orders."
    text = f"## Returns\n{scope}\n\nThe window is 14 days.\n### Opened\nThe fee is 5%.\n## Delivery\nIt takes 2 days."
    assert statements("d.md", text) == [
        f"Returns: {scope}",
        "Returns: For EU orders: The window is 14 days.",
        "Returns > Opened: For EU orders: The fee is 5%.",
        "Delivery: It takes 2 days.",
    ]


def test_heads_and_feet_that_change_from_page_to_page_are_left_out():
    buffer, rules = io.BytesIO(), {"Returns": LONG[:69] + "new.", "Delivery": "A courier brings it within 3 days."}
    canvas = Canvas(buffer)
    for page, (chapter, rule) in enumerate(rules.items(), 1):
        canvas.setFontSize(11)
        canvas.drawString(72, 740, rule)
        canvas.setFontSize(8)
        canvas.drawString(72, 810, chapter)
        canvas.drawString(72, 30, f"Handbook v4 · {page} / 2")
        canvas.showPage()
    canvas.save()
    assert statements("h.pdf", buffer.getvalue()) == list(rules.values())


def test_like_sentences_of_one_document_are_never_rivals():
    entries = read("d.md", "## Fees\nThe fee is $5.\n\nThe fee is $9.").entries
    assert len({entry.slot for entry in entries}) == 2


@pytest.mark.parametrize(
    ("filename", "make", "cause"),
    [
        ("scan.pdf", lambda: as_pdf([Spacer(1, 1)]), "holds no text"),
        ("locked.pdf", lambda: as_pdf(encrypt="secret"), "has a password"),
        ("cut.pdf", lambda: as_pdf()[:300], "may be damaged"),
        ("cut.docx", lambda: as_docx()[:3000], "may be damaged"),
        ("old.doc", lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "Save it as xlsx or DOCX"),
        ("photo.png", lambda: b"\x89PNG\r\n", "--format"),
    ],
)
def test_an_unreadable_document_is_refused_with_its_cause(filename, make, cause):
    with pytest.raises(BadFile, match=cause):
        read(filename, make())
