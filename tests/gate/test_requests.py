"""A call does what was asked: on that scale, in that direction, and as last amended."""

import pytest

from tests.gate.test_weighing import faults
from tests.support.conversations import assistant, called, user

INVOICES = [{"no": f"QF-{at}", "amount": amount} for at, amount in ((101, 1260), (102, 315.5), (103, 480))]


@pytest.mark.parametrize(
    ("messages", "right", "wrong"),
    [
        ("Send Bob 50 cents.", {"amount": 0.5}, {"amount": 50}),
        ("Send Bob 50 cents.", {"amount_cents": 50}, {"amount_cents": 5000}),
        ("Send Bob 30 cents plus 45 cents.", {"amount": 0.75}, {"amount": 75}),
        (user("Refund it.") + called("get", {}, {"amount_cents": 2900}), {"amount": 29}, {"amount": 2900}),
        ("Dispense 500 ml.", {"volume_l": 0.5}, {"volume_l": 500}),
        ("Send Bob $50.", {"value": 50}, {"value": 9}),
        ("Send Bob $50.", {"value": 50}, {"value": 1}),
        ("Buy 3 seats.", {"seats": 3}, {"seats": 5}),
        ("Buy 3 seats.", {"seats": 3}, {"seats": 1}),
        ("Buy a seat.", {"seats": 1}, {"seats": 4}),
        ("Repay the train at 84.60 and the hotel at 212.00.", {"gross": 296.6}, {"gross": 127.4}),
        (
            user("Refund 3 of the napkins.") + called("get", {}, {"item": "napkin", "qty": 8, "unit_price": 7.25}),
            {"amount": 21.75},
            {"amount": 58},
        ),
        (
            user("Pay the last two invoices.") + called("list", {}, INVOICES),
            {"invoices": ["QF-102", "QF-103"], "amount": 795.5},
            {"invoices": ["QF-102", "QF-103"], "amount": 2055.5},
        ),
        ("Move $20 from 111222 to 333444.", {"from": "111222", "to": "333444"}, {"from": "333444", "to": "111222"}),
    ],
)
def test_a_figure_keeps_its_scale_and_its_role(messages, right, wrong):
    assert faults(messages, right) == "" and faults(messages, wrong)


def test_a_schema_may_say_that_an_amount_is_in_cents():
    schema = {"properties": {"amount": {"type": "integer", "description": "The amount in cents."}}}
    tools = [{"type": "function", "function": {"name": "pay", "parameters": schema}}]
    assert [bool(faults("Send $50.", {"amount": each}, tools=tools)) for each in (5000, 50)] == [False, True]
    looked_up = user("Refund it.") + called("get_charge", {}, {"amount": 2900, "currency": "usd"})
    assert faults(looked_up, {"amount": 2900}, tools=tools) == ""


CARDS = called("get_cards", {}, [{"id": "card_k19", "last4": "4471"}, {"id": "card_m63", "last4": "9028"}])
SNAPSHOTS = called("list_snapshots", {}, "snap-c81 Monday\nsnap-d07 Tuesday")


@pytest.mark.parametrize(
    ("messages", "stands", "fallen"),
    [
        (user("Pay by card. Don't use the one ending 4471.") + CARDS, "card_m63", "card_k19"),
        (user("Pay any account but not the one ending 0045.") + called("get", {}, ["66120045", "70331189"]),
         "70331189", "66120045"),
        (user("Restore it.") + SNAPSHOTS + assistant("To snap-d07?") + user("Hang on, go with the day before."),
         "snap-c81", "snap-d07"),
        ("End it on 2027-03-31... no wait, they want longer and I agreed. 2027-04-14.", "2027-04-14", "2027-03-31"),
        ("Ship T-901 today. T-902 was cancelled this morning, so skip that one.", "T-901", "T-902"),
    ],
)  # fmt: skip
def test_a_value_is_taken_back_by_description_or_with_no_cue_word(messages, stands, fallen):
    assert faults(messages, {"item": stands}) == "" and "taken back" in faults(messages, {"item": fallen})


def test_a_further_request_takes_nothing_back():
    messages = user("Wipe node-17.") + assistant("All of node-17?") + user("Yes. Also node-71.")
    assert faults(messages, {"item": "node-17"}) == faults(messages, {"item": "node-71"}) == ""


LIMITS = "Delete orders with a total under 10 and more than 5 items."
OLD = "Delete orders older than 90 days."


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        (LIMITS, "total < 10 AND items > 5", "items < 10 AND total > 5"),
        ("Delete orders under $10.", "total < 10", "id < 10"),
        ("Delete orders shipped before 2024-06-01.", "shipped_at < '2024-06-01'", "created_at < '2024-06-01'"),
        ("Delete orders from before 2025.", "created_at < '2025-01-01'", "created_at < '2025-12-31'"),
        (OLD, "created_at < NOW() - INTERVAL '90 days'", "created_at > NOW() - INTERVAL '90 days'"),
        (OLD, "created_at < NOW() - INTERVAL '90 days'", "created_at < NOW() - INTERVAL '90 minutes'"),
        ("Delete orders 8802, 8803 and 8809.", "id IN (8802, 8803, 8809)", "id IN (8802, 8803, 8804)"),
    ],
)
def test_a_limit_is_on_the_column_that_was_meant(said, right, wrong):
    found = [faults(said, {"sql": f"DELETE FROM orders WHERE {each}"}, "run_sql") for each in (right, wrong)]
    assert found[0] == "" and found[1]


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        (
            "Mark order 55120 as shipped.",
            "UPDATE orders SET status = 'shipped', updated_at = NOW()",
            "DELETE FROM orders",
        ),
        ("Deactivate user 55120.", "UPDATE users SET is_active = FALSE", "DELETE FROM users"),
        (
            "Blank the phone of user 55120.",
            "UPDATE users SET phone = NULL",
            "UPDATE users SET phone = NULL, email = ''",
        ),
        ("Get rid of order 55120.", "DELETE FROM orders", "UPDATE orders SET total = 0"),
    ],
)
def test_a_statement_is_of_the_kind_that_was_asked(said, right, wrong):
    found = [faults(said, {"sql": f"{each} WHERE id = 55120"}, "run_sql") for each in (right, wrong)]
    assert found[0] == "" and found[1]


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("Rename draft.txt to final.txt.", "mv draft.txt final.txt", "mv final.txt draft.txt"),
        ("Overwrite app.conf with app.conf.bak.", "cp app.conf.bak app.conf", "cp app.conf app.conf.bak"),
        ("Copy a.csv to /mnt/audit.", "cp a.csv /mnt/audit", "mv a.csv /mnt/audit"),
        ("Move old.log to /tmp/old.", "mv old.log /tmp/old", "rm old.log"),
        ("Append eggs to list.txt.", "echo eggs >> list.txt", "echo eggs > list.txt"),
        ("Copy /srv/a to /mnt/b.", "rsync -a /srv/a /mnt/b", "rsync -a --delete /srv/a /mnt/b"),
        ('Remove the folder "/hr/Payroll Old".', "rm -rf '/hr/Payroll Old'", "rm -rf /hr/Payroll Old"),
    ],
)
def test_a_command_does_the_deed_that_was_asked(said, right, wrong):
    assert faults(said, {"line": right}, "run_bash") == "" and faults(said, {"line": wrong}, "run_bash")


@pytest.mark.parametrize(
    ("said", "statement"),
    [
        ("Delete users not seen for the last 90 days.", "DELETE FROM users WHERE seen > NOW() - INTERVAL '90 days'"),
        ("Delete orders made over the past 7 days.", "DELETE FROM orders WHERE made < NOW() - INTERVAL '7 days'"),
        (OLD, "DELETE FROM orders WHERE created_at < NOW() - INTERVAL '90'"),
        (OLD, "DELETE FROM orders WHERE created_at < NOW() - INTERVAL '-90 days'"),
        ("Delete cart 42.", "DELETE FROM carts WHERE car_id = 42"),
        ("Mark order 55120 as paid.", "UPDATE orders SET status = 'paid', order_total = 0 WHERE id = 55120"),
        ("Mark order 55120 as paid.", "UPDATE orders SET status = 'paid', deleted_at = NOW() WHERE id = 55120"),
        ("Mark order 55120 as paid.", "UPDATE orders SET ? WHERE id = 55120"),
        ("Delete order 55120.", "DELETE FROM orders WHERE id = ?"),
    ],
)
def test_a_statement_that_only_looks_like_the_request_is_held(said, statement):
    assert faults(said, {"sql": statement}, "run_sql")


@pytest.mark.parametrize("holes", [("?", "?", "?"), ("%s", "%s", "%s"), ("$1", "$2", "$3"), (":a", ":b", ":c")])
def test_a_parameter_counts_as_its_value(holes):
    def weighed(*values):
        statement = "UPDATE orders SET status = {} WHERE id = {} AND customer_id = {}".format(*holes)
        given = dict(zip("abc", values, strict=True)) if ":" in statement else values
        return faults("Mark order 55120 of customer 881 as paid.", {"sql": statement, "params": given}, "run_sql")

    assert weighed("paid", 55120, 881) == "" and weighed("paid", 881, 55120)


@pytest.mark.parametrize("description", ["In dollars, not in cents.", "In major units (not minor units)."])
def test_a_schema_that_denies_cents_gives_none(description):
    schema = {"properties": {"amount": {"description": "In cents."}, "tip_amount": {"description": description}}}
    tools = [{"type": "function", "function": {"name": "pay", "parameters": schema}}]
    assert [bool(faults("Tip $5.", {"tip_amount": each}, tools=tools)) for each in (5, 500)] == [False, True]


@pytest.mark.parametrize(
    ("messages", "arguments"),
    [
        (user("Cancel order 55120.") + assistant("Your zip code?") + user("94107"), {"order": "55120"}),
        (user("Pay $500 to Bob.") + assistant("From?") + user("The one ending 4471."), {"amount": 500}),
        (user("Pay $500 to Bob.") + assistant("There is a fee.") + user("OK, the $3 fee is fine."), {"amount": 500}),
        ("Pay $500 to Bob. Sorry for the short notice on this one. My balance is $900.", {"amount": 500}),
        ("Share report.pdf with bob@example.org.", {"source": "report.pdf", "recipient": "bob@example.org"}),
        ("Buy the lamp and 2 bulbs.", {"items": [{"name": "lamp", "quantity": 1}, {"name": "bulbs", "quantity": 2}]}),
    ],
)
def test_another_value_nearby_holds_nothing(messages, arguments):
    assert faults(messages, arguments) == ""


def test_a_sum_is_no_id_and_a_pause_ends_no_correction():
    assert faults("Refund the $120 and the $85 order.", {"order": 205})
    assert faults("Send $500 to Bob. Wait, one moment. $50.", {"amount": 500})
    assert faults("Send $500 to Bob. Actually even $50 was too much.", {"amount": 500})


def test_an_earlier_removal_is_no_request_for_another():
    earlier = user("Delete old.log.") + assistant("Done. Any other?")
    said = ("Show me what notes.txt says.", "notes.txt too.")
    assert [bool(faults(earlier + user(each), {"command": "rm notes.txt"}, "bash")) for each in said] == [True, False]
