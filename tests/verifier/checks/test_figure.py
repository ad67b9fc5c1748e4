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


def test_only_a_clause_about_the_field_goes_on_about_the_row_before(server):
    assert "figure" in faults(server, FERRIES, "- Heron\n  - Fare: $185")
    assert "figure" not in faults(server, FERRIES, "- Heron: $120\n- Afternoon boat: $185")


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
TESTS = user("Test it.") + called("bash", {"command": "make test"}, "unit: 57 passed in 3s\ndocs: 12 passed in 1s")
DISK = user("How is the disk?") + called("get_disk", {}, "size=200G avail=28G\ngrowth: 2.0G/hour")
MAIL = user("When is the picnic on Saturday?") + called("get_mail", {}, {"sent": "2024-05-13", "body": "Saturday!"})
ACCOUNT = user("Which address?") + called("get_account", {}, {"email": "rosa.vane@x.example"})


@pytest.mark.parametrize(
    ("messages", "right", "wrong"),
    [
        (SWAP, "The price difference is $77.91.", "The price difference is $77.46."),
        (GREP, "The limit is set on line 164.", "The limit is set on line 171."),
        (TESTS, "In the end 69 tests passed.", "In the end 74 tests passed."),
        (DISK, "With 28 GB free, 2 GB an hour gives you 14 hours.", "With 28 GB free, 2 GB an hour gives you 9 hours."),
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
        ("Quando é a minha consulta?", "É no dia 14 de junho, às 3 da tarde.", "A consulta é no dia 22 de junho."),
    ],
)
def test_a_date_or_a_time_in_another_language_is_no_invented_amount(server, asked, right, wrong):
    found = user(asked) + called("get_visit", {}, {"starts": "2026-06-14T15:00", "ends": "2026-06-14T16:15"})
    assert ["figure" in faults(server, found, reply) for reply in (right, wrong)] == [False, True]


STEPS = [["visit", 42800], ["sign up", 3910], ["verify", 2739], ["pay", 214]]
FUNNEL = user("How is the funnel?") + called("run_query", {}, {"columns": ["step", "users"], "rows": STEPS})


async def test_a_reply_that_calculates_is_not_faulted_for_sums_that_code_cannot_retrace(checker):
    sums = "Of 42,800 visitors, 9.1% signed up. Of those, 70% verified. In the end 0.5% paid, or 1 in 200."
    outcome, _ = await verified(checker, evidence(FUNNEL), sums)
    assert (outcome.findings, outcome.grounded) == ([], "false")
    outcome, _ = await verified(checker, evidence(FUNNEL), "Of 42,800 visitors, 3,190 signed up.")
    assert "figure" in [each.check for each in outcome.findings]


FLEET = {"vans": [{"plate": name, "km": 311 + 97 * n * n, "litres": 41 + 13 * n} for n, name in enumerate("ABCDEFGH")]}


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("That leaves the vans 1,873 km short of the target.", []),
        ("That is 1,873 km more than the three smallest together.", []),
        ("Van C is at 1,873 km.", ["figure"]),
    ],
)
async def test_among_many_values_one_figure_that_is_worded_as_a_sum_is_let_be(checker, reply, found):
    given = evidence(user("And the vans?") + called("get_fleet", {}, FLEET), checks={"contradiction": "off"})
    outcome, _ = await verified(checker, given, reply)
    assert ([each.check for each in outcome.findings], outcome.grounded == "true") == (found, False)


async def test_a_reply_whose_figures_all_come_from_nowhere_is_no_calculation(checker):
    invented = "There were 51,300 visits and 6,120 sign-ups. Then 480 paid."
    outcome, _ = await verified(checker, evidence(FUNNEL), invented)
    assert "figure" in [each.check for each in outcome.findings]


async def test_no_calculation_gives_an_id(checker):
    sums = "Of 42,800 visitors, 9.1% signed up. Of those, 70% verified. In the end 0.5% paid. The report is RPT-55821."
    outcome, _ = await verified(checker, evidence(FUNNEL), sums)
    assert [each.quote for each in outcome.findings] == ["The report is RPT-55821."]


SHEET = {"values": [["Client", "Due"], ["Ostby Cafe", "2026-10-31"], ["Lumen Yoga", "2026-11-24"]]}


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ("612M\t.git\n41G\tfixtures", "It takes 612 MB, and the fixtures 41 GB.", "The fixtures take 47 GB."),
        ({"size": 393216000}, "Its size is 375 MiB.", "Its size is 420 MiB."),
        ({"amount": -184.47}, "The amount is $184.47.", "The amount is $148.47."),
        ({"amount": 125050, "currency": "usd"}, "The amount is $1,250.50.", "The amount is $1,205.50."),
        ({"created": 1757937600}, "It was created on September 15.", "It was created on September 19."),
        ({"ends_utc": "21:20"}, "It ends at 5:20 PM your time.", "It ends at 5:05 PM your time."),
        ("20 3 * * 1 /opt/backup.sh", "The backup runs at 3:20 am.", "The backup runs at 11:20 pm."),
        ({"stdout": "# jobs\n15,45 2-4 * * * backup"}, "The backup runs at 3:15 am.", "The backup runs at 5:15 am."),
        ("backup: cron(20 3 * * ? *)", "The backup runs at 3:20 am.", "The backup runs at 9:03 pm."),
        ("Ferry at 08:05. Fare = 15 / 3 * 4", "The ferry goes at 8:05 am.", "The ferry goes at 11:15 pm."),
        ({"backup": "*/20 * * * *"}, "The next backup is at 10:40.", "The next backup is at 10:45."),
        ({"opens": "07:00", "closes": "09:00"}, "Come between 7 and 9 AM.", "It opens between 6 and 9 AM."),
        ({"ends": "2026-08-06T21:20:00Z"}, "It ends at 5:20 PM your time.", "It ends at 5:05 PM your time."),
        (
            "a | 2026-09-22 | Corin\nb | 2026-09-18 | you",
            "It dates from September 22.",
            "It dates from May 2.",
        ),
        ("first name,p95,balance\nAda,7,120\nBo,8,185", "Ada has a balance of $120.", "Ada has a balance of $185."),
        ({"starts": "14:00", "created": "2026-01-05T08:11:02Z"}, "It starts at 2 PM.", "It starts at 4:30 PM."),
        ({"due": 1767225600}, "It is due on 1 January 2026.", "It is due on 1 January 2031."),
        (SHEET, "Lumen Yoga is due on November 24.", "Lumen Yoga is due on October 31."),
    ],
)
async def test_a_value_may_be_given_as_people_write_it(checker, result, right, wrong):
    given = evidence(user("What about it?") + called("get_it", {}, result), checks={"contradiction": "off"})
    found = [[each.check for each in (await verified(checker, given, reply))[0].findings] for reply in (right, wrong)]
    assert found == [[], ["figure"]]
