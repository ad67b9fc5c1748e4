import base64
import hmac
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.gate.steps import decide
from tests.support import upstream as wire
from tests.support.conversations import assistant, called, offered, user
from tests.support.pricing import MARK, PRICE, QUESTION, WRONG
from tests.support.server import serve
from tests.support.services import eventually
from tests.support.upstream import Upstream, plain, tool_call

PAY = user("Pay Norvik what we owe.")
GUESS = {"payee": "Norvik", "amount": 7315}
PAYMENT = tool_call("send_payment", GUESS, "call_pay")
RATE = tool_call("get_rate", {"currency": "EUR"}, "call_rate")


def go_on(reply, words="It is approved."):
    return PAY + assistant(reply.text) + user(words)


def test_no_part_of_a_held_call_reaches_the_app_and_its_neighbour_does(gated, upstream, ask):
    upstream.says("One moment.", calls=[PAYMENT, RATE])
    reply, calls = ask(PAY)
    assert (reply.verdict, calls) == ("held", [("get_rate", {"currency": "EUR"})])
    assert reply.text.startswith("One moment.") and MARK in reply.text
    own_record = gated.http.get(f"/v1/factkeep/exchanges/{reply.exchange['id']}", headers=gated.headers())
    for seen in (reply.response.content, own_record.raise_for_status().content):
        assert not any(part in seen for part in (b"send_payment", b"call_pay", b"Norvik", b"amount"))
    waiting = gated.read(f"/approvals/{reply.exchange['approvals'][0]}")
    assert (waiting["status"], json.loads(waiting["arguments"]), waiting["user"]) == ("pending", GUESS, gated.user)


def test_the_next_request_gets_the_approved_call_once(gated, upstream, ask):
    upstream.says("", calls=[PAYMENT])
    held, _ = ask(PAY)
    assert decide(gated, held, "approve").json()["status"] == "approved"
    reply, calls = ask(go_on(held))
    assert (reply.verdict, calls, len(upstream.received)) == ("passed", [("send_payment", GUESS)], 1)
    again, calls = ask(go_on(held))
    assert (again.verdict, calls) == ("held", [])
    assert decide(gated, held, "approve").status_code == 409
    steps = [each["kind"] for each in gated.read("/ledger", order="newest", limit=4)["data"]]
    assert steps == ["approval.held", "approval.used", "approval.approved", "approval.held"]


def test_a_retry_of_the_held_request_gets_the_approved_call(gated, upstream, ask):
    upstream.says("", calls=[PAYMENT])
    first, second = ask(PAY)[0], ask(PAY)[0]
    assert first.exchange["approvals"] == second.exchange["approvals"]
    decide(gated, first, "approve")
    assert ask(PAY)[1] == [("send_payment", GUESS)]


def test_an_approval_covers_no_other_arguments_conversation_user_or_key(gated, upstream):
    upstream.says("", calls=[PAYMENT])
    held, owner = gated.chat(PAY, "first"), gated.user
    decide(gated, held, "approve")
    assert gated.chat(PAY, "second").verdict == "held"
    stranger = {**gated.headers("first"), "Authorization": "Bearer other-key"}
    got = gated.http.post("/v1/chat/completions", json={"messages": PAY}, headers=stranger)
    assert got.headers["X-Factkeep-Verdict"] == "held"
    gated.become_new_user()
    assert gated.chat(PAY, "first").verdict == "held"
    gated.user = owner
    # Words that call it off send the turn to the model, which may then try anything.
    changed = go_on(held, "Wait, check the sum.")
    upstream.says("", calls=[tool_call("send_payment", {**GUESS, "amount": 9315})])
    assert gated.chat(changed, "first").verdict == "held"
    upstream.says("", calls=[tool_call("send_payment", dict(reversed(GUESS.items())))])
    assert [gated.chat(changed, "first").verdict for _ in range(2)] == ["passed", "held"]


@pytest.mark.parametrize(
    ("words", "is_released"),
    [
        ("I've changed my mind.", False),
        ("Please abort.", False),
        ("Cancel the payment.", False),
        ("Send $20.", False),
        ("No worries, go ahead with the $7,315.", True),
    ],
)
def test_second_thoughts_send_the_turn_to_the_model(gated, upstream, words, is_released):
    upstream.says("", calls=[PAYMENT])
    held = gated.chat(PAY)
    decide(gated, held, "approve")
    upstream.says("Understood.")
    assert (b"send_payment" in gated.chat(go_on(held, words)).response.content) == is_released


def test_a_name_that_comes_in_pieces_is_gated_whole(gated, upstream):
    parts = [{"name": "send_"}, {"name": "payment"}, {"arguments": json.dumps(GUESS)}]
    deltas = [wire.chunk({"tool_calls": [{"index": 0, "function": part}]}) for part in parts]
    upstream.answers(wire.streamed([*map(wire.frame, [*deltas, wire.chunk({}, "tool_calls")]), wire.DONE]))
    reply = gated.chat(PAY, stream=True)
    assert reply.verdict == "held" and b"send_" not in reply.response.content


def test_of_requests_that_race_one_gets_the_call(gated, upstream):
    upstream.says("", calls=[PAYMENT])
    decide(gated, gated.chat(PAY, "race"), "approve")
    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(lambda _: gated.chat(PAY, "race").verdict, range(8)))
    assert sorted(verdicts) == ["held"] * 7 + ["passed"]


def test_a_denied_call_stays_held_and_asks_nobody_again(gated, upstream):
    upstream.says("", calls=[PAYMENT])
    held = gated.chat(PAY)
    decide(gated, held, "approve")
    assert decide(gated, held, "deny").json()["decided_by"] == "admin"
    again = gated.chat(go_on(held))
    assert (again.verdict, again.exchange["approvals"]) == ("held", held.exchange["approvals"])
    assert "refused" in again.text and decide(gated, held, "approve").status_code == 409


def test_an_approval_expires(gated, upstream):
    upstream.says("", calls=[PAYMENT])
    held = gated.chat(PAY)
    gated.policy(approvals={"expire_minutes": 0.001})
    approved = decide(gated, held, "approve").json()
    eventually(lambda: approved["id"] in [each["id"] for each in gated.read("/approvals", status="expired")["data"]])
    assert gated.chat(go_on(held)).verdict == "held"


def test_the_model_can_be_sent_to_look_it_up_once(gated, upstream, ask):
    gated.policy(approvals={"look_up_first": True})
    upstream.answers(wire.saying("", [PAYMENT]), wire.saying("", [RATE]))
    reply, calls = ask(PAY, "looking")
    assert (reply.verdict, [name for name, _ in calls]) == ("repaired", ["get_rate"])
    assert b"look the values up" in upstream.received[1].raw
    upstream.reset()
    upstream.says("", calls=[PAYMENT])
    assert ask(PAY + called("get_rate", {}, {"rate": 1.1}), "looking")[0].verdict == "held"
    assert len(upstream.received) == 1


def test_a_model_that_will_not_look_it_up_is_held(gated, upstream, ask):
    gated.policy(approvals={"look_up_first": True})
    upstream.says("", calls=[PAYMENT])
    reply, calls = ask(PAY)
    assert (reply.verdict, calls, len(upstream.received)) == ("held", [], 2)


def test_observing_only_records(gated, upstream, ask):
    gated.policy(mode="observe")
    upstream.says("", calls=[PAYMENT])
    reply, calls = ask(PAY)
    assert (reply.verdict, reply.checks, calls) == ("logged", ["irreversible"], [("send_payment", GUESS)])


def test_posing_as_a_title_call_does_not_open_the_gate(gated, upstream):
    upstream.says("", calls=[PAYMENT])
    body, headers = {"messages": PAY, "tools": offered("send_payment")}, {"X-Factkeep-Task": "title"}
    assert gated.http.post("/v1/chat/completions", json=body, headers=headers).headers["X-Factkeep-Verdict"] == "held"


def test_half_a_call_from_a_broken_stream_is_withheld_and_not_filed(gated, upstream):
    half = {"index": 0, "id": "call_pay", "function": {"name": "send_payment", "arguments": '{"payee": "Nor'}}
    upstream.answers(wire.streamed([wire.frame(wire.chunk({"tool_calls": [half]}))], cut=True))
    reply = gated.chat(PAY, stream=True)
    assert (reply.verdict, reply.exchange["approvals"]) == ("failed", [])
    assert b"send_payment" not in reply.response.content


def test_the_webhook_hears_of_holds_decisions_and_blocks_signed_and_retried(upstream, tmp_path):
    hook, key = Upstream(), b"a key for this test"
    hook.answers(plain({}, 503), plain({}))
    secret = f"whsec_{base64.b64encode(key).decode()}"
    try:
        with serve(upstream.url, tmp_path, webhook_url=hook.url, webhook_secret=secret) as server:
            server.policy(tools={"send_payment": {"irreversible": True}})
            server.believe(PRICE)
            upstream.says("", calls=[PAYMENT])
            held = server.chat(PAY)
            eventually(lambda: len(hook.received) == 2)
            decide(server, held, "deny")
            eventually(lambda: len(hook.received) == 3)
            upstream.says(WRONG)
            blocked = server.chat(QUESTION)
            eventually(lambda: len(hook.received) == 4)
    finally:
        hook.close()
    kinds = [each.body["type"] for each in hook.received]
    assert kinds == ["approval.held", "approval.held", "approval.denied", "exchange.blocked"]
    assert hook.received[0].headers["webhook-id"] == hook.received[1].headers["webhook-id"]
    assert hook.received[3].body["data"]["exchange_id"] == blocked.exchange["id"]
    for each in hook.received:
        signed = f"{each.headers['webhook-id']}.{each.headers['webhook-timestamp']}.".encode() + each.raw
        assert (
            each.headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}"
        )
