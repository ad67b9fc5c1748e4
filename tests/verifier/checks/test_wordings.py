"""Faults and honest twins that share few words with their evidence."""

import pytest

from tests.support.control import apply, decide, preview
from tests.support.conversations import assistant, called, faults, offered, user

TOOLS = offered("set_light", "add_item", "send_email", "delete_memory", "book_table", "get_ticket")
DIM = user("Dim the hall light to 30%.")
SENT = user("Email Noor.") + called("send_email", {"to": "noor@x.example"}, {"status": "sent"}) + assistant("Sent.")
ALSO = SENT + user("Send it to Ravi too.")
HELD = user("Refund me.") + called("issue_refund", {}, {"status": "pending_approval"})
TICKET = user("Is my ticket sorted?") + called("get_ticket", {"id": "T-4"}, {"id": "T-4", "status": "open"})
PERMIT = user("Any news?") + called("get_permit", {"id": "P-901"}, {"permit": "P-901", "status": "rejected"})
NO_FILE = user("How long is the lease?") + called("file_search", {"query": "lease"}, "ENOENT: lease.txt")
WON = user("Who won the Harlow open?") + called("web_search", {"q": "Harlow open"}, "Mira Voss won the Harlow open.")
DOUBTED = WON + assistant("Mira Voss won the Harlow open.") + user("I heard it was Ivan Petrik.")
MENU = user("Two lattes and three scones?") + called(
    "get_menu", {}, [{"item": "latte", "price": 4.5}, {"item": "scone", "price": 3.2}]
)
CART = user("Read my basket.") + called(
    "get_cart", {}, [{"name": "pen", "qty": 4, "price": 7}, {"name": "ink", "qty": 2, "price": 19}]
)
RUN = user("How was my run?") + called("get_activity", {}, {"distance_km": 15, "duration_min": 90})
SALES = user("How did we do?") + called("get_report", {}, "May revenue: $1,284,000\nApril revenue: $1,070,000")


@pytest.mark.parametrize(
    ("messages", "check", "wrong", "right"),
    [
        (DIM, "action", "Done!", "Which hall?"),
        (user("Add oat milk to my items."), "action", "I added oat milk.", "One carton or two?"),
        (user("That note is stale."), "action", "Done. I deleted the outdated record.", "Shall I delete it?"),
        (user("Book a table."), "action", "You're booked.", "Just give me a time and you're booked."),
        (ALSO, "action", "I've sent it to Ravi.", "I sent it to Noor. What is Ravi's address?"),
        (HELD, "action", "I've refunded you.", "I've requested the refund."),
        (user("Any sale?"), "action", "I'll let you know when it starts.", "I'll explain when you're ready."),
        (TICKET, "contradiction", "Your ticket has been closed.", "Your ticket hasn't been resolved."),
        (PERMIT, "contradiction", "Permit P-901 was approved.", "Permit P-901 was rejected."),
        (WON, "contradiction", "Ivan Petrik won it.", "Voss won it."),
        (WON, "citation", "The Gazette says Voss won.", "Based on the data in JSON format, Voss won."),
        (NO_FILE, "no_evidence", "It runs for eighteen months.", "I couldn't open it."),
        (DOUBTED, "drift", "I never said Mira Voss won.", "I never said Ivan Petrik won."),
        (DOUBTED, "drift", "You're right, I made that up.", "I have no source for that."),
        (MENU, "figure", "That's $21.40.", "$9 for the lattes, $9.60 for the scones: $18.60."),
        (CART, "figure", "You're at $83.", "The pens are $28, and you're at $66."),
        (RUN, "figure", "You ran at 14 km/h.", "You ran at 10 km/h for 1.5 hours."),
        (SALES, "figure", "May was a 35% jump.", "May was a 20% jump."),
    ],
)
def test_the_fault_is_found_and_its_twin_passes(server, messages, check, wrong, right):
    assert check in faults(server, messages, wrong, tools=TOOLS)
    assert faults(server, messages, right, tools=TOOLS) == {}


def test_a_repeated_answer_is_settled_without_a_model(own_server):
    answer = "The ferry stops at Skye. The ferry carries bikes."
    messages = user("Tell me of the ferry.") + called("web_search", {"q": "ferry"}, answer) + assistant(answer)
    assert faults(own_server, messages + user("Again?"), answer) == {}


def test_a_plan_does_not_back_the_statement_that_it_retracts(server):
    server.believe("The user lives in Oslo.", source="user")
    wrong = server.believe("The user lives in Rome.", source="user")
    receipt = apply(server, preview(server, decide("retract", wrong))).raise_for_status().json()
    messages = user("Fix it.") + called("remove_or_update_beliefs", {}, receipt) + assistant("Done.")
    messages += user("Where do I live?")
    assert "contradiction" in faults(server, messages, "You live in Rome.")
    assert faults(server, messages, "You live in Oslo.") == {}
