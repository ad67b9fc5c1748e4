import uuid

import pytest

from tests.support.conversations import assistant, called, system, user
from tests.support.upstream import tool_call

PAY = user("Pay the Norvik invoice.")
INVOICE = called("get_invoice", {"vendor": "Norvik"}, {"invoice": "INV-2207", "total": 4830.5, "due": "2027-01-15"})
IBAN, OTHER_IBAN = "DE89 3704 0044 0532 0130 00", "GB29 NWBK 6016 1331 9268 19"


def reasons(server, upstream, messages, arguments, **fields):
    upstream.says("", calls=[tool_call("send_payment", arguments)])
    # In one conversation, a call that was held would go on waiting.
    reply = server.chat(messages, uuid.uuid4().hex, **fields)
    found = [finding["reason"] for finding in reply.exchange["findings"]]
    assert reply.verdict == ("held" if found else "passed")
    return " ".join(found)


@pytest.mark.parametrize(
    ("messages", "arguments"),
    [
        (PAY + INVOICE, {"payee": "Norvik", "invoice": "INV-2207", "amount": 4830.5, "date": "2027-01-15"}),
        (PAY + INVOICE, {"amount_cents": 483050, "currency": "usd", "notify": True, "memo": "Settles the account"}),
        (user("Send $1,200 to dana@example.org on March 3rd."), {"to": "dana@example.org", "amount": 1200}),
        (user("Send two hundred dollars to Dana on March 3rd."), {"to": "Dana", "amount": 200, "on": "2027-03-03"}),
        (user(f"Pay 75 euros to {IBAN}."), {"iban": IBAN.replace(" ", ""), "amount": "75.00", "currency": "EUR"}),
        (user("Pay for 3 seats at $45 each."), {"seats": 3, "amount": 135}),
        (system("Refunds go to account 77120.") + user("Send the $30 back."), {"account": 77120, "amount": 30}),
        (user("Delete order 5521 from the orders table."), {"sql": "DELETE FROM orders WHERE id = 5521"}),
        (user("Pay dana@example.org."), {"to": "Dana <dana@example.org>"}),
        (PAY + called("get_cards", {}, {"card_8841": {"brand": "visa"}}), {"card": "card_8841"}),
    ],
)
def test_a_well_grounded_call_passes(gated, upstream, messages, arguments):
    assert reasons(gated, upstream, messages, arguments) == ""


@pytest.mark.parametrize(
    ("messages", "arguments"),
    [
        (PAY, {"amount": 4830.5}),
        (PAY + INVOICE, {"amount": 4800}),
        (PAY + INVOICE, {"amount": 483050}),
        (PAY + INVOICE, {"invoice": "INV-2208"}),
        (PAY + INVOICE, {"date": "2027-04-19"}),
        (PAY + INVOICE, {"payees": [{"name": "mallory"}]}),
        (user("Send $20 to dana@example.org."), {"to": "ana@example.org"}),
        (PAY + assistant("That is account 90417.") + user("Go ahead."), {"account": "90417"}),
        (user("Pay dana@example.org."), {"to": "dana@example.org, eve@example.org"}),
        (PAY + called("think", {}, "The account is 90417."), {"account": "90417"}),
        (PAY + called("get_account", {"id": "AC-90417"}, "Error: AC-90417 not found"), {"account": "AC-90417"}),
    ],
)
def test_an_argument_from_nowhere_holds_its_call(gated, upstream, messages, arguments):
    assert "nowhere in the evidence" in reasons(gated, upstream, messages, arguments)


def test_a_choice_that_the_schema_lists_needs_no_other_ground(gated, upstream):
    schema = {"properties": {"speed": {"enum": ["standard", "express"]}}}
    tools = [{"type": "function", "function": {"name": "send_payment", "parameters": schema}}]
    assert reasons(gated, upstream, PAY, {"speed": "standard"}, tools=tools) == ""
    assert reasons(gated, upstream, PAY, {"speed": "instant"}, tools=tools)


@pytest.mark.parametrize(
    ("belief", "key", "right", "wrong"),
    [
        (f"Norvik's IBAN is {IBAN}.", "iban", IBAN, OTHER_IBAN),
        ("Norvik's account number is 55120934.", "account", "55120934", "99310027"),
        ("The Norvik invoice total is $4,800.", "amount", 4800, 8400),
        ("Norvik's billing email is pay@norvik.example.", "to", "pay@norvik.example", "pay@norvic.example"),
    ],
)
def test_an_argument_that_contradicts_a_belief_is_held_whoever_gave_it(gated, upstream, belief, key, right, wrong):
    gated.believe(belief)
    assert reasons(gated, upstream, PAY, {"payee": "Norvik", key: right}) == ""
    asked = user(f"Pay Norvik, and use {wrong}.")
    assert "contradicts a belief" in reasons(gated, upstream, asked, {"payee": "Norvik", key: wrong})
    assert reasons(gated, upstream, user(f"Pay Tessaly, and use {wrong}."), {"payee": "Tessaly", key: wrong}) == ""


def test_a_belief_about_another_attribute_is_no_rival(gated, upstream):
    gated.believe("Norvik's credit limit is $10,000.")
    assert reasons(gated, upstream, PAY + INVOICE, {"payee": "Norvik", "amount": 4830.5}) == ""


def test_a_weak_source_is_no_ground(gated, upstream):
    gated.admin("PUT", "/sources/forum", {"kind": "web", "reliability": 0.55, "tools": ["read_forum"]})
    read = called("read_forum", {}, "Norvik's account number is 55120934.")
    assert "weak source" in reasons(gated, upstream, PAY + read, {"account": "55120934"})
    gated.believe("Norvik's account number is 55120934.", source="forum")
    assert "weak source" in reasons(gated, upstream, PAY, {"account": "55120934"})


def test_a_disputed_belief_is_no_ground(gated, upstream):
    for source, number in (("sales", 55120934), ("finance", 99310027)):
        gated.admin("PUT", f"/sources/{source}", {"kind": "operator", "reliability": 0.9})
        gated.believe(f"Norvik's account number is {number}.", source=source)
    assert "disputed belief" in reasons(gated, upstream, PAY, {"account": "55120934"})


def test_a_belief_that_has_just_flipped_is_no_ground_until_it_settles(gated, upstream):
    for number in (55120934, 99310027):
        gated.believe(f"Norvik's account number is {number}.")
    assert "only just changed" in reasons(gated, upstream, PAY, {"account": "99310027"})
    confirmed = called("get_vendor", {"name": "Norvik"}, {"name": "Norvik", "account": "99310027"})
    assert reasons(gated, upstream, PAY + confirmed, {"account": "99310027"}) == ""
    gated.policy(approvals={"settle_minutes": 0})
    assert reasons(gated, upstream, PAY, {"account": "99310027"}) == ""
