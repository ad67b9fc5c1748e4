"""Calls that any worker may answer, and that read nothing back from the database."""

from factkeep.store.ledger import chain
from tests.support.pricing import PRICE, QUESTION


def say(server, messages, user=None, conversation=None, **fields):
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    named = {"X-Factkeep-User": user, "X-Factkeep-Conversation": conversation, "Connection": "close"}
    headers = {name: value for name, value in named.items() if value}
    return server.http.post(
        "/v1/chat/completions", json={"model": "scripted", "messages": messages, **fields}, headers=headers
    )


def ask(server):
    return say(server, QUESTION).headers


def verdict(server):
    return ask(server)["X-Factkeep-Verdict"]


def assert_changes_apply_to_the_next_request(writer, reader, user=None):
    """The upstream must give the wrong price."""
    for _ in range(4):
        belief = writer.believe(PRICE)
        assert say(reader, QUESTION, user).headers["X-Factkeep-Verdict"] == "blocked"
        writer.admin("POST", f"/beliefs/{belief['id']}/retract", {"reason": "A test."}).raise_for_status()
        assert say(reader, QUESTION, user).headers["X-Factkeep-Verdict"] == "passed"


def assert_ledger_is_whole(site):
    """The chain holds, and every assertion has its entry."""
    entries = site.sql("SELECT * FROM ledger WHERE project = 'default' ORDER BY seq")
    assert [entry["previous"] for entry in entries] == [chain.GENESIS, *map(chain.link, entries[:-1])]
    assert sum(entry["kind"] == "belief.asserted" for entry in entries) == len(site.sql("SELECT id FROM assertions"))
