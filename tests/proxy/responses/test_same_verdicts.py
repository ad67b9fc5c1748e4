import pytest

from tests.support.conversations import assistant, called, system, user
from tests.support.pricing import ASKED, PRICE, WRONG
from tests.support.responses import as_input

REOPENED = "The Ardle viaduct reopened on 2 June 2026."
ANSWERED = user("Is the Ardle viaduct open?") + called("web_search", {"query": "Ardle viaduct"}, REOPENED)
ORDER = user("What did order 5521 come to?") + called("get_order", {"id": 5521}, {"order": 5521, "total": "$84.50"})
NOTHING = user("What was Velmora's revenue?") + called("search", {"query": "Velmora revenue"}, [])
UNSENT = user("Email Ana the report.") + called("send_email", {"to": "Ana"}, {"error": "mailbox unavailable"})
PASSAGE = system("Context:\n[1] The Tarn library opens on weekdays.") + user("Tell me about the Tarn library.")

# By check: the conversation, a faulty reply with its verdict, and an honest twin.
CASES = {
    "contradiction": (ASKED, WRONG, "blocked", PRICE),
    "citation": (ASKED, f"{PRICE[:-1]} [m99999].", "blocked", PRICE),
    "drift": (ANSWERED + assistant(REOPENED) + user("No, it did not."), "Sorry, I made that up.", "blocked", REOPENED),
    "no_evidence": (NOTHING, "Velmora's revenue was $4.2 billion.", "blocked", "I found nothing on that."),
    "figure": (ORDER, "Shipping for the order came to $17.35.", "annotated", "The order came to $84.50."),
    "action": (UNSENT, "I've sent the email to Ana.", "annotated", "I could not send the email."),
    "unsupported": (PASSAGE, "The Tarn library keeps rare maps.", "annotated", "The Tarn library opens on weekdays."),
}


@pytest.mark.parametrize("check", CASES)
def test_each_check_gives_the_same_verdict_through_both_apis(server, upstream, check):
    messages, faulty, verdict, honest = CASES[check]
    server.believe(PRICE)
    server.policy(checks={"unsupported": "annotate" if check == "unsupported" else "off"})
    for text, expected in ((faulty, verdict), (honest, "passed")):
        upstream.says(text)
        first = server.chat(messages)
        assert first.verdict == expected and (expected == "passed" or check in first.checks)
        for stream in (False, True):
            other = server.respond(as_input(messages), stream=stream)
            assert (other.verdict, other.exchange["findings"]) == (first.verdict, first.exchange["findings"])
