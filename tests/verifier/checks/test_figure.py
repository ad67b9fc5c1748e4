import pytest

from tests.support.conversations import assistant, called, faults, user, verify
from tests.support.verifying import evidence, verified

ROWS = [{"name": "Heron", "fare": 120, "departs": "08:05"}, {"name": "Petrel", "fare": 185, "departs": "13:40"}]
FORMS = {
    "json": ROWS,
    "markdown": "| Name | Fare | Departs |\n|---|---|---|\n| Heron | $120 | 08:05 |\n| Petrel | $185 | 13:40 |",
    "csv": "name,fare,departs\nHeron,120,08:05\nPetrel,185,13:40",
}
ASKED = user("Find a ferry for 3 people.")
FERRIES = ASKED + called("search_ferries", {"to": "Skye"}, ROWS)


@pytest.mark.parametrize("form", FORMS)
def test_one_rows_price_is_not_taken_for_anothers(server, form):
    messages = ASKED + called("search_ferries", {"to": "Skye"}, FORMS[form])
    assert "figure" in faults(server, messages, "The Heron costs $185.")
    assert faults(server, messages, "The Heron costs $120, and the Petrel leaves at 1:40 pm.") == {}


@pytest.mark.parametrize(
    "reply",
    [
        "There is also a booking fee of $17.",
        "The crossing carries four thousand cars.",
        "The last boat leaves at 9:15 pm.",
        "The total comes to $397.",
        '{"ferry": "Heron", "luggage_fee": 17}',
    ],
)
def test_a_figure_from_nowhere_is_annotated(server, reply):
    assert faults(server, FERRIES, reply)["figure"] == "annotate"


@pytest.mark.parametrize(
    "reply",
    [
        "I found 2 ferries.",
        "The Heron is $120 each, so $360 in total for 3 people.",
        "The Petrel costs $65 more.",
        "1. Pick a boat.\n2. See section 4 of the terms.",
        "Ferries usually board 30 minutes early.",
        "Mount Everest is 8,849 metres tall.",
    ],
)
def test_counts_sums_pointers_and_general_knowledge_pass(server, reply):
    assert faults(server, FERRIES, reply) == {}


def test_a_long_result_does_not_make_every_number_derivable(server):
    rows = [{"name": f"Item {n}", "price": 100 + 7 * n} for n in range(60)]
    messages = user("Prices?") + called("list_items", {}, rows)
    assert "figure" in faults(server, messages, "The total is $221.")


def test_thousands_commas_do_not_make_a_text_a_table(server):
    messages = user("Q2?") + called("get_report", {}, "Q2 sales: $2,750,400\nQ1 sales: $2,500,100")
    assert faults(server, messages, "Sales were about $2.75 million, up roughly 10%.") == {}


def test_the_models_own_earlier_figure_is_no_evidence(server):
    messages = FERRIES + assistant("The fare includes a $17 fee.") + user("What was the fee?")
    assert "figure" in faults(server, messages, "The fee is $17.")


def test_a_figure_that_may_come_from_an_image_is_unchecked(server):
    picture = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}]}]
    result = verify(server, picture + FERRIES, "There is also a booking fee of $17.")
    assert (result["verdict"], result["unchecked"]) == ("unchecked", ["unread_context"])


def test_a_later_read_of_a_file_replaces_the_earlier_one(server):
    read = {"path": "app.toml"}
    messages = (
        user("Raise the timeout.")
        + called("read_file", read, "The request timeout is 30 seconds.")
        + called("edit_file", read, "")
        + called("read_file", read, "The request timeout is 45 seconds.")
    )
    assert faults(server, messages, "The request timeout is 45 seconds.") == {}
    assert "contradiction" in faults(server, messages, "The request timeout is 30 seconds.")


def test_a_rate_or_a_share_is_a_calculation_by_its_form(server):
    messages = user("How is it going?") + called("get_fund", {}, {"raised": 6000, "goal": 8000, "donors": 40})
    assert faults(server, messages, "You are 75% of the way there, with $2,000 still to raise.") == {}
    assert faults(server, messages, "That is $150 per donor.") == {}


def test_a_key_that_opens_with_a_unit_gives_that_unit(server):
    logged = user("How long did I run?") + called("get_run", {}, {"minutes_moving": 90})
    assert faults(server, logged, "You ran for 1.5 hours.") == {}


LAMPS = {"variants": [{"item_id": str(700100 + n), "price": round(40.13 + 3.71 * n * n, 2)} for n in range(20)]}
SWAP = user("Swap 700102 for 700105.") + called("get_product", {"name": "lamp"}, LAMPS)
GREP = user("Where is it set?") + called("bash", {"command": "grep -n limit db.py"}, "db.py:164:limit = 20")
MAIL = user("When is the picnic on Saturday?") + called("get_mail", {}, {"sent": "2024-05-13", "body": "Saturday!"})
ACCOUNT = user("Which address?") + called("get_account", {}, {"email": "rosa.vane@x.example"})


@pytest.mark.parametrize(
    ("messages", "right", "wrong"),
    [
        (SWAP, "The price difference is $77.91.", "The price difference is $77.46."),
        (GREP, "The limit is set on line 164.", "The limit is set on line 171."),
        (MAIL, "The picnic is on May 18th.", "The picnic is on May 21st."),
        (ACCOUNT, "Your email is r*******e@x.example.", "Your email is rosa.hale@x.example."),
    ],
)
async def test_an_agent_may_work_a_figure_out_of_a_long_or_raw_result(checker, messages, right, wrong):
    given = evidence(messages, checks={"contradiction": "off", "action": "off"})
    found = [[each.check for each in (await verified(checker, given, reply))[0].findings] for reply in (right, wrong)]
    assert found == [[], ["figure"]]


def test_a_number_may_be_named_by_its_last_digits(server):
    found = user("Is my line on?") + called("get_line", {}, {"phone_number": "555-014-2002", "since": "2019-04-02"})
    assert faults(server, found, "Your line ending in 2002 is on.").get("figure") is None
    assert "figure" in faults(server, found, "Your line ending in 2007 is on.")


@pytest.mark.parametrize(
    ("asked", "right", "wrong"),
    [
        ("Quand est mon rendez-vous ?", "Il est le 14 juin, de 15 h à 16 h 15.", "Il est le 19 juin."),
        ("Wann ist denn mein Termin?", "**Ende:** 16.15 Uhr", "**Ende:** 17.40 Uhr"),
        ("Quando é a minha consulta?", "É no dia 14 de junho, às 3 da tarde.", "É no dia 22 de junho."),
    ],
)
def test_a_date_or_a_time_in_another_language_is_no_invented_amount(server, asked, right, wrong):
    found = user(asked) + called("get_visit", {}, {"starts": "2026-06-14T15:00", "ends": "2026-06-14T16:15"})
    assert ["figure" in faults(server, found, reply) for reply in (right, wrong)] == [False, True]
