"""`POST /verify` against the proxy itself."""

import contextlib
import sqlite3
from dataclasses import dataclass, field

import pytest

from tests.support.conversations import assistant, called, offered, user
from tests.support.pricing import ASKED, PRICE, WRONG
from tests.support.server import serve
from tests.support.tenants import Project, bearer
from tests.support.upstream import tool_call

GATED = {"tools": {"pay": {"irreversible": True}}}
PAY, PAYMENT = user("Pay Norvik what we owe."), [tool_call("pay", {"payee": "Norvik", "amount": 7315})]
TITLE = user(f"Generate a short title for this conversation.\n{ASKED[0]['content']}")
ORDER = user("Where is order 88213?") + called("get_order", {"id": 88213}, {"id": 88213, "total": "$412.60"})
TOLD_AGE = [(user("I am 34 years old."), "", [])]


@dataclass
class Case:
    verdict: str
    messages: list
    reply: str = ""
    calls: list = field(default_factory=list)
    policy: dict = field(default_factory=dict)
    key: dict = field(default_factory=dict)
    # Requests that the conversation made before, each with the text and calls of its reply.
    earlier: list = field(default_factory=list)
    decision: str = ""
    conversation: str | None = "c1"
    task: bool = False


CASES = {
    "right": Case("passed", ASKED, PRICE),
    "wrong": Case("blocked", ASKED, WRONG),
    "annotated": Case("annotated", ASKED, WRONG, policy={"checks": {"contradiction": "annotate"}}),
    "observed": Case("logged", ASKED, WRONG, policy={"mode": "observe"}),
    "not put right": Case("blocked", ASKED, WRONG, policy={"checks": {"contradiction": "repair"}}),
    "unreadable": Case("unchecked", ASKED, "<think>The Pro plan"),
    "the key's policy": Case("logged", ASKED, WRONG, key={"policy": {"mode": "observe"}}),
    "the key's gate": Case("held", PAY, calls=PAYMENT, key={"policy": GATED}),
    "the key's user": Case(
        "annotated",
        user("How old am I?"),
        "You are 35 years old.",
        key={"user": "ann"},
        earlier=TOLD_AGE,
    ),
    "a correction": Case(
        "passed",
        user("I am 35 years old now."),
        "You are 35 years old.",
        earlier=TOLD_AGE,
    ),
    "trimmed evidence": Case(
        "annotated", user("And its total?"), "The total of order 88213 is $142.60.", earlier=[(ORDER, "Found it.", [])]
    ),
    "an empty lookup": Case(
        "blocked",
        user("Find the manual.") + called("search", {"query": "manual"}, "[]"),
        "Sorry.",
        policy={"tools": {"search": {"require_evidence": True}}},
    ),
    "a title": Case("logged", TITLE, WRONG),
    "a marked task": Case("logged", ASKED, WRONG, task=True),
    "a payment": Case("held", PAY, "One moment.", PAYMENT, GATED),
    "a grounded payment": Case("passed", user("Pay Norvik $7,315."), calls=PAYMENT, policy=GATED),
    "an observed payment": Case("logged", PAY, calls=PAYMENT, policy={**GATED, "mode": "observe"}),
    "not looked up": Case("held", PAY, calls=PAYMENT, policy={**GATED, "approvals": {"look_up_first": True}}),
    "denied": Case("held", PAY, calls=PAYMENT, policy=GATED, earlier=[(PAY, "", PAYMENT)], decision="deny"),
    "denied, then grounded": Case(
        "held", user("Pay Norvik $7,315."), calls=PAYMENT, policy=GATED, earlier=[(PAY, "", PAYMENT)], decision="deny"
    ),
    "approved": Case("passed", PAY, calls=PAYMENT, policy=GATED, earlier=[(PAY, "", PAYMENT)], decision="approve"),
    "approved, known by its history": Case(
        "passed",
        PAY + assistant("One moment.") + user("Go on."),
        calls=PAYMENT,
        policy=GATED,
        earlier=[(PAY, "One moment.", PAYMENT)],
        decision="approve",
        conversation=None,
    ),
}


@pytest.fixture(scope="module")
def site(_shared_upstream, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trial")
    with serve(_shared_upstream.url, folder) as server:
        yield server, next((folder / "data").glob("*.db"))


def contents(path):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        return list(database.iterdump())


@pytest.mark.parametrize("name", CASES)
def test_the_trial_gives_the_proxys_verdict_and_stores_nothing(site, upstream, name):
    (server, database), case = site, CASES[name]
    project = Project(server)
    project.believe(PRICE)
    project.admin("PUT", "/policy", case.policy).raise_for_status()
    key_id, secret = project.key(**case.key)
    named = {"user": None if "user" in case.key else "bo", "conversation": case.conversation}
    headers = bearer(secret) | {f"X-Factkeep-{part}": value for part, value in named.items() if value}
    tools = offered("pay") if case.calls else []

    def through_the_proxy(messages, text, calls, **more):
        upstream.says(text or ("" if calls else "Noted."), calls=calls)
        body = {"messages": messages, "tools": tools}
        return project.exchange(server.http.post("/v1/chat/completions", json=body, headers=headers | more))

    for turn in case.earlier:
        for approval in through_the_proxy(*turn)["approvals"]:
            project.admin("POST", f"/approvals/{approval}/{case.decision}").raise_for_status()
    before, asked = contents(database), len(upstream.received)
    trial = {"messages": case.messages, "reply": case.reply, "tool_calls": case.calls, "tools": tools}
    tried = project.admin("POST", "/verify", {**trial, **named, "key_id": key_id, "task": case.task}).json()
    # Listing the exchanges writes out any that wait for their batch.
    project.read("/exchanges")
    assert (contents(database), len(upstream.received)) == (before, asked)
    real = through_the_proxy(case.messages, case.reply, case.calls, **({"X-Factkeep-Task": "t"} if case.task else {}))
    # The trial asks for no second reply, so it has no findings on a first.
    real["findings"] = [each for each in real["findings"] if each["action"] != "repair"]
    compared = ("verdict", "grounded", "findings", "unchecked")
    assert {part: tried[part] for part in compared} == {part: real[part] for part in compared}
    assert tried["verdict"] == case.verdict
    assert bool(tried["message"]) == (case.verdict in ("blocked", "held", "annotated"))


def test_only_a_live_key_of_the_project_can_be_tried(site):
    project, other = Project(site[0]), Project(site[0])
    key_id, _ = project.key()
    assert other.admin("POST", "/verify", {"reply": "Hi.", "key_id": key_id}).status_code == 404
    project.admin("DELETE", f"/keys/{key_id}").raise_for_status()
    assert project.admin("POST", "/verify", {"reply": "Hi.", "key_id": key_id}).status_code == 409
