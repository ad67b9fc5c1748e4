"""Files made by LibreOffice 7.4 and by Chromium's print to PDF. Each has the words of the HTML file of its name."""

import io

import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.support.files import SAMPLES, read, statements

PRICES = [
    "The price monthly of the Starter plan is $9.00.",
    "The price yearly of the Starter plan is $90.00.",
    "The Starter plan has 1 seat.",
    "The price monthly of the Pro plan is $49.50.",
    "The price yearly of the Pro plan is $495.00.",
    "The Pro plan has 5 seats.",
    "The fee of EU is $5.00.",
    "The tax of EU is 20%.",
    "The launch date of EU is 2026-03-02.",
    "The fee of US is $7.00.",
    "The tax of US is 7.5%.",
    "The launch date of US is 2026-11-28.",
]


def entries(name):
    return read(name, (SAMPLES / "programs" / name).read_bytes()).entries


def said(name):
    return [entry.claim.statement for entry in entries(name)]


@pytest.mark.parametrize("name", ["handbook.writer.docx", "handbook.writer.pdf", "handbook.chromium.pdf"])
def test_a_handbook_reads_alike_whichever_program_made_it(name):
    """Writer's tables are ruled. Chromium's have only lines under their rows, and every other row shaded."""
    found = said(name)
    assert found == said("handbook.html")
    assert {
        "Warranty: The warranty lasts: 2 years for batteries.",
        "Plans: The Pro plan has 5 seats.",
        "Services: The fee of Wheel truing is $20.",
        "Lamps: The price box of Larch lamp K30 is $130.",
        "Lamps: The warranty of Larch lamp K30 is 3 years.",
    } < set(found)
    assert name.endswith("docx") or len({each.place for each in entries(name) if "Lamps" in each.place}) == 2


def test_tables_with_no_rules_are_told_from_each_other_and_from_columns_of_text():
    found = said("ferries.chromium.pdf")
    assert found == said("ferries.html")
    assert {
        "Fares: Fares are as follows: The vehicle car of Hexham Harbour to North Quay is $18.",
        "Fares: The price of the Inside cabin is $60.",
        "Luggage: The Business class has 3 bags.",
        "Rules: The cafe opens at 7 am and closes one hour before the last crossing of the evening.",
        "Hotels: Partner hotels: The town of Quay Lodge is Wick.",
    } < set(found)


@pytest.mark.parametrize("form", ["xlsx", "html", "pdf"])
def test_each_table_on_a_sheet_keeps_its_header_however_the_sheet_was_saved(form):
    sentences = [each.rpartition(": ")[2] for each in said(f"prices.calc.{form}") if each != "Price list 2026."]
    assert sentences[: len(PRICES) + 1] == [*PRICES, "The price of Backup is €2.00."]


def drawn(*pages):
    """Each page is lines of cells, with each line's height on it."""
    canvas = Canvas(buffer := io.BytesIO())
    for page in pages:
        for height, *cells in page:
            for left, text in zip((70, 300), cells, strict=False):
                canvas.drawString(left, height, text)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def test_what_a_browser_prints_around_a_single_page_is_left_out():
    page = [(600, "The fee is $5."), (820, "3/2/26, 4:18 PM", "Fees"), (15, "https://example.com/fees", "1/1")]
    assert statements("p.pdf", drawn(page)) == ["The fee is $5."]


def test_a_table_with_no_rules_on_the_next_page_keeps_its_own_header():
    first, second = [(600, "Part", "Price"), (585, "Bolt", "$2"), (570, "Nut", "$1")], [(820, "Service", "Fee")]
    second += [(805, "Fitting", "$7"), (790, "Paint", "$8")]
    assert statements("p.pdf", drawn(first, second))[1:3] == ["The price of Nut is $1.", "The fee of Fitting is $7."]


def test_a_last_row_alone_on_the_next_page_keeps_the_header():
    first = [(600, "Part", "Price"), (585, "Bolt", "$2"), (570, "Nut", "$1")]
    assert statements("p.pdf", drawn(first, [(700, "Pin", "$3")]))[-1] == "The price of Pin is $3."
