import io
import zipfile
from datetime import UTC, date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factkeep.importing.entry import BadFile
from factkeep.importing.tables.cells import original_cell, safe_cell
from tests.support.files import read, saved, statements

CLEAN = "Plan,Price (EUR),Launch date,City\nPro,1249.50,2026-03-02,Zürich\nTeam,99,2025-11-28,Orléans\n"
EXPECTED = [
    "The price of the Pro plan is 1249.50 EUR.",
    "The launch date of the Pro plan is 2026-03-02.",
    "The city of the Pro plan is Zürich.",
    "The price of the Team plan is 99 EUR.",
    "The launch date of the Team plan is 2025-11-28.",
    "The city of the Team plan is Orléans.",
]
SEMICOLONS = CLEAN.replace(",", ";")


def dated(first, second):
    return CLEAN.replace("2026-03-02", first).replace("2025-11-28", second)


VARIANTS = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal comma": SEMICOLONS.replace("1249.50", "1.249,50"),
    "spaced thousands": SEMICOLONS.replace("1249.50", "1\u202f249,50"),
    "declared separator": "sep=;\n" + SEMICOLONS,
    "thousands": CLEAN.replace("1249.50", '"1,249.50"'),
    "header case": CLEAN.replace("Plan,Price (EUR),Launch date,City", "PLAN, price_eur ,LaunchDate,city"),
    "title rows": "Price list,,,\nExported:,2026-09-01,,\n\n" + CLEAN,
    "blank rows and columns": "".join(f",{line},\n,,,,,\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("Team", CLEAN.partition("\n")[0] + "\nTeam"),
    "units row": CLEAN.replace(" (EUR)", "").replace("\nPro", "\n,EUR,,\nPro"),
    "row numbers": "#," + CLEAN.replace("\nPro", "\n1,Pro").replace("\nTeam", "\n2,Team"),
    "total": CLEAN + "Total,1348.50,,\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "day first": dated("02/03/2026", "28/11/2025"),
    "month first": dated("3/2/26", "11/28/25"),
    "dotted": dated("02.03.2026", "28.11.2025"),
    "month names": dated("2-Mar-2026", '"November 28, 2025"'),
    "midnights": dated("2026-03-02 00:00:00", "2025/11/28"),
    "serial numbers": dated("46083", "45989"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_table_reads_the_same_however_it_was_saved(name):
    assert statements("prices.csv", VARIANTS[name]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "place", "cause", "option", "value"),
    [
        ("Plan;Seats\nPro;1.250\n", "line 2", "--decimal", {"decimal": "comma"}, "1250"),
        ("Plan,Start\nPro,01/02/2026\n", "line 2", "--dates", {"dates": "mdy"}, "2026-01-02"),
        ("Plan,City\nPro,Łódź\n".encode("cp1250"), "line 2", "--encoding", {"encoding": "cp1250"}, "Łódź"),
        ("Plan,Price,Zone\nPro,$5,EU\nPro,$6,US\n", "line 3", "--subject", {"subject": "plan,zone"}, "$5"),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_option_that_settles_it(content, place, cause, option, value):
    with pytest.raises(BadFile, match=f"{place}: .*{cause}"):
        read("t.csv", content)
    assert read("t.csv", content, **option).entries[0].claim.value == value


@pytest.mark.parametrize(
    ("filename", "content", "places"),
    [
        ("t.csv", 'statement,as_of\n"Two\nlines.",soon\nFine.,\n,2026-01-01\n', ["line 2", "line 5"]),
        ("t.csv", "Plan,Price\nPro,$1,200\nTeam,#REF!\n,5\n", ["line 2", "line 3", "line 4"]),
        ("t.csv", 'Plan,Price\nPro,"5\nTeam,6\n', ["line 2"]),
        ("t.csv", "Pro,$49\nTeam,$99\n", ["line 1"]),
        ("t.csv", "statement,intenral\nThe margin is 40%.,yes\n", ["line 2"]),
        ("t.csv", "statement,as_of,valid_until\nIt is on.,2026-02-01,2026-01-01\n", ["line 2"]),
        (
            "t.jsonl",
            '{"statement": "A."}\n{"statement": \n\n[1]\n{"statement": "\\u0000"}',
            ["line 2", "line 4", "line 5"],
        ),
        ("t.jsonl", '{"statement": "%s"}' % ("x" * 4001), ["line 1"]),
    ],
)
def test_each_error_names_its_line(filename, content, places):
    with pytest.raises(BadFile) as refused:
        read(filename, content)
    assert [problem.place for problem in refused.value.problems] == places


def test_a_belief_s_fields_are_read_from_columns_and_fall_back_on_the_options():
    content = "Statement;Valid Until;User;Internal\nYes, it ships; always.;31.12.2030;u-1;TRUE\nIt is blue.;;;\n"
    later = datetime(2040, 1, 1, tzinfo=UTC)
    first, second = read(
        "t.csv", content.replace("Yes, it ships; always.", '"Yes; it ships."'), valid_until=later
    ).entries
    assert (first.claim.statement, first.scope.user, first.internal) == ("Yes; it ships.", "u-1", True)
    assert (first.valid_until, second.valid_until) == (datetime(2030, 12, 31, 23, 59, 59, 999999, UTC), later)


@pytest.mark.parametrize(("city", "encoding"), [("Нижний Новгород", "cp1251"), ("Besançon – £5", "cp1252")])
def test_a_code_page_is_found_where_the_text_shows_it(city, encoding):
    assert read("t.csv", f"Plan,City\nPro,{city}\n".encode(encoding)).entries[0].claim.value == city


def test_json_lines_may_be_a_plain_table():
    assert statements("t.jsonl", '{"sku": "007", "name": "Kettle", "price": 19.90, "in_stock": false}\n') == [
        "The sku of Kettle is 007.",
        "The price of Kettle is 19.90.",
        "Kettle is not in stock.",
    ]


def test_columns_with_one_meaning_to_the_rules_are_not_made_rivals():
    assert len({entry.slot for entry in read("t.csv", "Plan,Price,Fee\nPro,$49,$5\n").entries}) == 2


def test_a_workbook_is_read_as_it_is_shown():
    book = openpyxl.Workbook()
    sheet = book.active
    rows = [
        ["Rates"],
        ["Room", "Price", None, "Opens"],
        [None, "Night", "Discount"],
        ["Attic", 80.5, 0.125, date(2027, 5, 1)],
    ]
    for row in (*rows, ["Cellar", 60, 0.1]):
        sheet.append(row)
    for area in ("A1:D1", "B2:C2", "A2:A3", "D2:D3", "D4:D5"):
        sheet.merge_cells(area)
    for line in "45":
        sheet[f"B{line}"].number_format, sheet[f"C{line}"].number_format = "[$€-407]#,##0.00", "0.0%"
    book.create_sheet("Old").append(["secret", "draft"])
    book["Old"].sheet_state = "hidden"
    assert [(e.claim.subject, e.claim.attribute, e.claim.value) for e in read("r.xlsx", saved(book)).entries] == [
        ("Attic", "price night", "€80.50"),
        ("Attic", "price discount", "12.5%"),
        ("Attic", "opens", "2027-05-01"),
        ("Cellar", "price night", "€60.00"),
        ("Cellar", "price discount", "10%"),
        ("Cellar", "opens", "2027-05-01"),
    ]
    sheet["B5"] = "=B4*2"
    with pytest.raises(BadFile, match="row 5: The formula in column B has no result"):
        read("r.xlsx", saved(book))


@pytest.mark.parametrize("part", ["xl/sharedStrings.xml", "word/document.xml"])
def test_a_zip_bomb_is_refused_unopened(part):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(part, b" " * 40 * 2**20)
    with pytest.raises(BadFile, match="would unpack to 40 MiB"):
        read("bomb.xlsx", buffer.getvalue())


@given(st.text("'=+-@ \t\ra1", max_size=6))
def test_a_safe_cell_is_no_formula_and_reads_back_exactly(text):
    assert not safe_cell(text).lstrip().startswith(tuple("=+-@"))
    assert original_cell(safe_cell(text)) == text


def test_a_price_takes_its_currency_from_its_row():
    found = statements("p.csv", "Item,Price,Stock,Cost (USD),Currency\nLamp,24.50,3,9,EUR\nChair,120,4,50,GBP\n")
    assert {"The price of Lamp is 24.50 EUR.", "The price of Chair is 120 GBP."} <= set(found)
    assert {"The stock of Lamp is 3.", "The cost of Lamp is 9 USD."} <= set(found)


def test_a_sheet_of_questions_reads_as_questions_and_answers():
    found = statements("faq.csv", "Question,Answer\nDo you ship abroad?,Only to Peru\n")
    assert found == ["Do you ship abroad? Only to Peru."]
