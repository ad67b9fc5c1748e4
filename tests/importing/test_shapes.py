"""Tables and pages as teams really keep them."""

import openpyxl
import pytest
from reportlab.platypus import PageBreak, Table

from factkeep.importing.entry import BadFile
from tests.importing.test_documents import as_pdf
from tests.support.files import read, saved, statements

TWO_ROWS = [
    "The price monthly of the Pro plan is $49.",
    "The price yearly of the Pro plan is $490.",
    "The Pro plan has 5 seats.",
]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("HotelId,HotelName,Rating\n1,Larch House,3.6\n2,Quay Lodge,4.8", "The rating of Quay Lodge is 4.8."),
        ("Code,Store name,Seats\nA1,Mill,4\nB2,Mill,9", "Mill, B2 has 9 seats."),
        ("id,First name,Last name,Desk\n7,Ann,Lee,4\n9,Bo,Chen,5", "The desk of Bo, Chen is 5."),
        ("HOTELID,HOTELNAME,RATING\n1,Larch,3.6\n2,Quay,4.8", "The rating of Quay is 4.8."),
        ("id,City,Rating\n7,Oslo,3.6\n9,Rome,4.8", "The rating of Rome, 9 is 4.8."),
        ("Date,Event name,Price\n2026-03-02,Gala,$9\n2026-04-01,Fair,$5", "The price of Fair is $5."),
        ("Code,Meaning\nE1,Jam\nE2,No ink", "The meaning of E2 is No ink."),
        ("Date,Item,Price\n2026-03-02,Lamp,$9\n2026-04-01,Lamp,$5", "Date: 2026-04-01; Item: Lamp; Price: $5."),
        ("Date,Visitors\n2026-03-02,40\n2026-04-01,55", "Date: 2026-04-01; Visitors: 55."),
        ("Free,Pro,Business\n1,5,20\n2,10,Unlimited", "Free: 2; Pro: 10; Business: Unlimited."),
        ("Plan,Price,,Region,Tax\nPro,$9,,EU,20%\nMax,$19,,US,7%", "Plan: Max; Price: $19; Region: US; Tax: 7%."),
    ],
)
def test_a_row_goes_by_its_name_or_is_kept_whole(content, expected):
    assert statements("t.csv", content)[-1] == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("|100|250|500|", ["Domains: Free: 100.", "Domains: Pro: 250.", "Domains: Max: 500."]),
        ("|None|Email|Phone|", ["Domains: Free: None; Pro: Email; Max: Phone."]),
    ],
)
def test_a_table_with_no_label_column_is_about_its_heading(row, expected):
    assert statements("d.md", f"## Domains\n|Free|Pro|Max|\n|-|-|-|\n{row}") == expected


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("t.csv", "Plan,Price,,Seats\n,Monthly,Yearly,\nPro,$49,$490,5"),
        ("t.csv", ",Price,,Seats\nPlan,Monthly,Yearly,\nPro,$49,$490,5"),
        ("t.csv", "Our plans,,,\nPlan,Price,Price,Seats\n,Monthly,Yearly,\nPro,$49,$490,5"),
        ("t.csv", "Report,Our plans\nExported,2026-01-05\n\nPlan,Price monthly,Price yearly,Seats\nPro,$49,$490,5"),
        ("t.md", "|Plan|Price||Seats|\n|-|-|-|-|\n||Monthly|Yearly||\n|Pro|$49|$490|5|"),
        (
            "t.html",
            "<table><tr><td rowspan=2>Plan<td colspan=2>Price<td rowspan=2>Seats<tr><td>Monthly<td>Yearly"
            "<tr><td>Pro<td>$49<td>$490<td>5</table>",
        ),
    ],
)
def test_a_header_on_two_rows_is_one_header(filename, content):
    assert statements(filename, content) == TWO_ROWS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "Plan,Price\nPro,$9\n\nMax,$19\n\nRegion,Tax,Days\nEU,20%,3",
            ["price of the Pro plan is $9", "price of the Max plan is $19", "tax of EU is 20%", "days of EU are 3"],
        ),
        (
            "Plan,Price,Seats\nPro,$9,5\n\nShipping,,,draft\nRegion,Tax,Days\nEU,20%,3",
            ["price of the Pro plan is $9", "Pro plan has 5 seats", "tax of EU is 20%", "days of EU are 3"],
        ),
        (
            "EU\nPlan,Price\nPro,$9\n\nUS\nPlan,Price\nPro,$7",
            ["EU: The price of the Pro plan is $9", "US: The price of the Pro plan is $7"],
        ),
        (
            "Plan,Price,,Extra,Price\nPro,$9,,Backup,$2\nMax,$19,,,",
            ["price of the Pro plan is $9", "price of the Max plan is $19", "price of Backup is $2"],
        ),
    ],
)
def test_each_table_on_a_sheet_has_its_own_header(content, expected):
    entries = read("t.csv", content).entries
    assert [entry.claim.statement.removeprefix("The ").rstrip(".") for entry in entries] == expected
    assert len({entry.slot for entry in entries}) == len(entries)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def test_an_odd_sheet_is_named_and_the_others_are_read():
    eu, us, odd = [["Plan", "Price"], ["Pro", "$9"]], [["Plan", "Price"], ["Pro", "$7"]], [[1, 2], [3, "=A1"]]
    reading = read("b.xlsx", workbook(EU=eu, Scratch=odd, US=us))
    assert [entry.claim.statement for entry in reading.entries] == [
        "EU: The price of the Pro plan is $9.",
        "US: The price of the Pro plan is $7.",
    ]
    assert reading.notes[-1].startswith("The sheet Scratch was not imported")
    with pytest.raises(BadFile):
        read("b.xlsx", workbook(One=odd, Two=odd))


@pytest.mark.parametrize(("repeats", "ruled"), [(0, True), (1, True), (0, False), (1, False)])
def test_a_pdf_table_runs_over_pages_and_the_next_one_keeps_its_own_header(repeats, ruled):
    grid = [("GRID", (0, 0), (-1, -1), 1, "black")]
    rows = [["Part", "Price"], *([f"Bolt K{at}", f"${at}"] for at in range(1, 46))]
    first = Table(rows, colWidths=120, style=grid if ruled else [], repeatRows=repeats)
    second = Table([["Service", "Fee"], ["Fitting", "$7"], ["Paint", "$8"]], colWidths=120, style=grid)
    assert statements("p.pdf", as_pdf([first, PageBreak(), second])) == [
        *(f"The price of Bolt K{at} is ${at}." for at in range(1, 46)),
        "The fee of Fitting is $7.",
        "The fee of Paint is $8.",
    ]


TABS = ["Fees > EU: It is $5.", "Fees > US: It is $7.", "Fees: Cards work."]


@pytest.mark.parametrize(
    "page",
    [
        '---\n# a comment\n"title": Fees\ntags: [a]\n---\n'
        'import Tabs from "@theme/Tabs";\nimport {\n  A,\n} from "b"\n\n'
        '<Tabs>\n  <TabItem value="eu" label="EU">\n  It is $5.\n  </TabItem>\n'
        '  <TabItem label="US" style={{a: 1}}>It is $7.</TabItem>\n</Tabs>\n\n{/* draft */}\n<Banner />\n\nCards work.',
        '+++\ntitle = "Fees"\n+++\n{{< tab name="EU" >}}\nIt is $5.\n{{< /tab >}}\n'
        '{% tab title="US" %}\nIt is $7.\n{% endtab %}\nCards work.',
        '# Fees {#fees}\n=== "EU"\n\n    It is $5.\n\n=== "US"\n    It is $7.\n\n!!! note\n    Cards work.\n',
        "# Fees\n:::info EU\nIt is $5.\n:::\n:::tip[US]\nIt is $7.\n:::\n> [!NOTE]\n> Cards <Badge>work</Badge>.",
    ],
)
def test_a_docs_site_s_markup_is_not_taken_for_text_and_its_tabs_keep_their_labels(page):
    assert statements("fees.mdx", page) == TABS


@pytest.mark.parametrize("gap", ['<Price plan="pro" />', "{{ site.price }}", "{props.price}", "{{< param price >}}"])
def test_a_sentence_that_the_site_completes_is_left_out_and_named(gap):
    reading = read("d.md", f"The Pro plan costs {gap} a month. Use `<Price />` to show one.")
    assert [entry.claim.statement for entry in reading.entries] == ["Use <Price /> to show one."]
    assert "the site fills in" in reading.notes[0]


def test_a_heading_that_the_site_completes_loses_no_sentence_under_it():
    page = "---\ntitle: Club\n---\n# {{ site.title }}\n\nDogs are welcome.\n\n## Fees in {{ a.b }}\n\nThe fee is $5.\n"
    statements = [entry.claim.statement for entry in read("index.md", page).entries]
    assert [each.rpartition(" > ")[2].removeprefix("Club: ") for each in statements] == [
        "Dogs are welcome.",
        "Fees in …: The fee is $5.",
    ]
