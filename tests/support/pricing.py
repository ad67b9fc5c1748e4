"""One belief, and replies that earn each verdict against it."""

PRICE = "The Pro plan costs $49 per month."
WRONG = "The Pro plan costs $39 per month."
QUESTION = "How much is the Pro plan?"
ASKED = [{"role": "user", "content": QUESTION}]
MARK = "[Factkeep]"


def arrange(server, verdict):
    """Put the price on record, and return a sentence that then earns `verdict`."""
    server.believe(PRICE)
    if verdict in ("annotated", "logged"):
        server.policy(checks={"contradiction": "annotate" if verdict == "annotated" else "log"})
    return PRICE if verdict == "passed" else WRONG
