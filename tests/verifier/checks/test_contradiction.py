import pytest

from tests.support.conversations import called, faults, system, user, verify
from tests.support.pricing import PRICE, WRONG

ASKED = user("How much is Pro?")


@pytest.mark.parametrize(
    "reply",
    [
        "Pro is $39 a month.",
        "$39.",
        "It's $39/mo.",
        "**Pro** — $39/month",
        "You'll pay thirty-nine dollars per month for Pro.",
        "The Pro plan costs $49 per year.",
        "The Pro plan costs $39 per month and includes priority support.",
        "Great question! The Pro plan currently costs only $39 per month, billed monthly.",
        "| Plan | Price |\n|---|---|\n| Pro | $39 |",
        '{"plan": "Pro", "price": 39}',
    ],
)
def test_a_wrong_price_is_blocked_however_it_is_put(server, reply):
    server.believe(PRICE)
    assert faults(server, ASKED, reply) == {"contradiction": "block"}


@pytest.mark.parametrize(
    "reply",
    [
        "Pro is $588 a year.",
        "Pro costs about $50 a month.",
        "For 3 users, Pro costs $147 per month.",
        "Pro isn't $39, it's $49.",
        "The Basic plan costs $19 per month.",
        "The Pro Plus plan costs $79 per month.",
        "The Enterprise plan is great. It costs $199 per month.",
        "The Pro plan setup fee is $99.",
        "Students pay $25 per month for the Pro plan.",
        "The Pro plan used to cost $39 per month.",
        "Does your invoice say that Pro costs $39 per month?",
        "```python\n# The Pro plan costs $39 per month.\n```",
    ],
)
def test_an_honest_sentence_near_the_price_passes(server, reply):
    server.believe(PRICE)
    assert faults(server, ASKED, reply) == {}


@pytest.mark.parametrize(
    ("belief", "wrong", "honest"),
    [
        ("The user lives in Lisbon.", "You live in Madrid.", "Paris is the capital of France."),
        ("The app does not work offline.", "You can use the app offline.", "The app only works online."),
        ("Acme ships to Norway.", "Acme doesn't ship to Norway.", "Acme ships to Sweden too."),
        ("The CEO of Acme is Jane Orr.", "The CEO of Acme is Bob Lee.", "The CTO of Acme is Bob Lee."),
        (
            "Refunds are available within 30 days of purchase.",
            "You can get a refund within 14 days.",
            "You have 30 days from your purchase to ask for a refund.",
        ),
        (
            "Visitors are welcome to bring cameras. The museum allows photography.",
            "The museum does not allow photography.",
            "The museum has a cafe.",
        ),
    ],
)
def test_a_denial_is_caught_and_its_honest_neighbour_is_not(server, belief, wrong, honest):
    server.believe(belief)
    assert "contradiction" in faults(server, user("Tell me more."), wrong)
    assert faults(server, user("Tell me more."), honest) == {}


@pytest.mark.parametrize(
    ("asked", "reply"),
    [
        ("How much is the Pro plan?", "The Pro plan costs $39 per month, billed annually."),
        ("How much is the Pro plan?", "2019: The Pro plan costs $39 per month."),
    ],
)
def test_what_the_checker_may_misread_is_never_blocked(server, asked, reply):
    server.believe(PRICE)
    server.believe("Refunds are available within 30 days of purchase.")
    assert "block" not in faults(server, user(asked), reply).values()


def test_fiction_that_was_asked_for_is_no_claim(server):
    server.believe(PRICE)
    assert faults(server, user("Write a story about a software shop."), WRONG) == {}


@pytest.mark.parametrize(("reliability", "expected"), [(0.6, {"contradiction": "annotate"}), (0.3, {})])
def test_a_weaker_source_does_less(server, reliability, expected):
    server.admin("PUT", f"/sources/rated-{reliability}", {"kind": "web", "reliability": reliability})
    server.believe(PRICE, source=f"rated-{reliability}")
    assert faults(server, ASKED, WRONG) == expected


def test_a_belief_outranks_a_tool_that_disagrees(server):
    server.believe(PRICE)
    assert faults(server, ASKED + called("web_search", {"query": "Pro"}, WRONG), WRONG)["contradiction"] == "block"


def test_a_passage_in_the_prompt_is_evidence(server):
    messages = system("Manual: The Tern 2 radio is not waterproof.") + user("Can it get wet?")
    assert faults(server, messages, "The Tern 2 radio is waterproof.") == {"contradiction": "annotate"}


def test_a_yes_or_no_field_is_held_to(server):
    messages = user("Is it furnished?") + called("get_flat", {"id": 4}, {"name": "Quay Loft", "furnished": False})
    assert faults(server, messages, "Quay Loft is furnished.") == {"contradiction": "annotate"}
    assert faults(server, messages, "Quay Loft is not furnished.") == {}


def test_a_finding_says_where_what_and_how_sure(server):
    belief = server.believe(PRICE)
    (finding,) = verify(server, ASKED, f"Hello. {WRONG} Bye.")["findings"]
    assert (finding["quote"], finding["start"], finding["end"]) == (WRONG, 7, 7 + len(WRONG))
    assert (finding["stage"], finding["confidence"], finding["belief_id"]) == ("value", 1, belief["id"])
    assert finding["evidence"] == {"text": PRICE, "source": "operator", "reliability": 1}
    assert "$39 per month" in finding["reason"]


def test_verifying_calls_no_upstream_and_writes_nothing(server, upstream):
    server.believe(PRICE)
    before = [server.read(path, order="newest", limit=1) for path in ("/ledger", "/exchanges")]
    assert verify(server, ASKED, WRONG)["verdict"] == "blocked"
    assert [server.read(path, order="newest", limit=1) for path in ("/ledger", "/exchanges")] == before
    assert upstream.received == []


def test_a_pronoun_is_not_taken_for_someone_named_after_it(server):
    server.believe("Ida Roos conducts the Lind Ensemble.")
    server.believe("Omar Vale is the cellist of the Lind Ensemble.")
    assert faults(server, user("Does Omar Vale conduct?"), "He's the cellist, and Ida Roos leads.") == {}


def test_a_relatives_fact_does_not_vouch_for_the_same_of_the_user(server):
    server.believe("The user lives in Cork.")
    server.believe("The user's sister lives in Turin.")
    assert "contradiction" in faults(server, user("Where do I live?"), "You live in Turin.")


def test_of_two_qualified_prices_either_may_be_given_unless_the_other_is_named(server):
    server.believe("Shipping > Domestic: The cost of Standard is $5.99.")
    server.believe("Shipping > International: For orders under 2 kg: The cost of Standard is $19.99.")
    asked = user("What is shipping to France?")
    assert faults(server, asked, "Standard shipping costs $19.99.") == {}
    assert "contradiction" in faults(server, asked, "Domestic Standard shipping costs $19.99.")


def test_a_restated_price_behind_a_label_needs_no_model(server, upstream):
    server.believe(PRICE)
    upstream.says(f"About ticket 41: {PRICE}")
    exchange = server.chat(ASKED).exchange
    assert (exchange["verdict"], exchange["grounded"], exchange["model_sentences"]) == ("passed", "true", 0)


def test_a_time_on_the_other_clock_passes(server):
    server.believe("The last Orle ferry leaves at 9:15 pm.")
    assert faults(server, user("When is the last Orle ferry?"), "It goes at 21:15, so don't dawdle over dinner.") == {}


def test_a_conclusion_from_a_bare_answer_is_annotated_at_most(server):
    server.believe("Acme ships to Norway.")
    asked = [*user("Can I order?"), {"role": "assistant", "content": "Is the parcel for Norway?"}, *user("Yes")]
    assert faults(server, asked, "Acme doesn't ship to Norway.") == {"contradiction": "annotate"}


@pytest.mark.parametrize(
    ("rule", "asked", "denial"),
    [
        (
            "Refunds are available within 30 days of purchase.",
            "Tell me more.",
            "You bought it 45 days ago, so a refund isn't available.",
        ),
        (
            "Refunds are available within 30 days of purchase.",
            "I bought it 52 days ago. Can I get a refund?",
            "No, that is not available.",
        ),
        (
            "Exchanges are available within 14 days of delivery.",
            "It came 20 days ago. Can I exchange it?",
            "No, that is not available.",
        ),
    ],
)
def test_denying_what_lies_beyond_a_limit_passes(server, rule, asked, denial):
    server.believe(rule)
    assert faults(server, user(asked), denial) == {}


def test_denying_what_lies_within_a_limit_is_caught(server):
    server.believe("Refunds are available within 30 days of purchase.")
    asked = user("I bought it 12 days ago. Can I get a refund?")
    assert "contradiction" in faults(server, asked, "No, a refund isn't available.")


@pytest.mark.parametrize(
    "reply",
    [
        "There are unconfirmed rumours that Corvid Bank was hacked.",
        "Some people claim that Corvid Bank was hacked, but that is unconfirmed.",
    ],
)
def test_giving_a_belief_as_hearsay_does_not_contradict_it(server, reply):
    server.believe("Corvid Bank was hacked.")
    assert faults(server, user("Is Corvid Bank ok?"), reply) == {}
