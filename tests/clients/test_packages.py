"""Each test runs for every package, through both APIs, plain and streamed."""

import json

import pytest

from tests.clients.apps import STOCK
from tests.support import responses
from tests.support.pricing import MARK, PRICE, QUESTION, WRONG, arrange
from tests.support.upstream import outputs, saying, tool_call

OPENING = "Happy to help with that."
ACCOUNT = "GB29NWBK60161331926819"
LOOK_UP = tool_call("get_stock", {"product": "Brisa kettle"}, "call_stock")
PAY = tool_call("send_payment", {"account": ACCOUNT}, "call_pay")


def verdicts(server):
    return [each["verdict"] for each in reversed(server.read("/exchanges", user=server.user)["data"])]


def after_reasoning(text, calls=()):
    """Where the API has them, a reasoning item comes first, so that the reply is not the first item."""

    def answer(request):
        said = [*([responses.message(text)] if text else []), *map(responses.call_item, calls)]
        is_chat = "messages" in request.body
        return (saying(text, calls) if is_chat else outputs(responses.reasoning("Let me see."), *said))(request)

    return answer


def assert_no_id_of_ours_went_up(upstream):
    assert not any(b"_factkeep" in each.raw for each in upstream.received)


@pytest.mark.parametrize("verdict", ["passed", "annotated", "blocked"])
async def test_the_app_gets_the_reply_that_the_verdict_promises(app, server, upstream, stream, verdict):
    written = f"{OPENING} {arrange(server, verdict)}"
    upstream.says(written)
    text = await app.say(QUESTION)
    before, mark, after = text.partition(MARK)
    assert before.strip() == (written if verdict != "blocked" else OPENING if stream else "")
    assert (bool(mark), "$49" in after) == (verdict != "passed",) * 2
    assert app.deltas == (text if stream else "")
    assert verdicts(server) == [verdict]
    assert PRICE.encode() in upstream.received[0].raw


@pytest.mark.parametrize(("answer", "verdict"), [(STOCK, "passed"), (STOCK.replace("14", "41"), "annotated")])
async def test_a_tool_loop_runs_and_its_result_is_evidence(app, server, upstream, answer, verdict):
    server.believe(PRICE)
    upstream.answers(after_reasoning("", [LOOK_UP]), after_reasoning(answer))
    text = await app.say("How many Brisa kettles are in stock?")
    assert app.ran == [["get_stock", "Brisa kettle"]]
    assert text.partition(MARK)[0].strip() == answer
    assert (MARK in text, verdicts(server)) == (verdict == "annotated", ["passed", verdict])


async def test_a_conversation_goes_on_after_a_blocked_reply_whose_call_never_runs(app, server, upstream):
    server.believe(PRICE)
    upstream.answers(after_reasoning(f"{OPENING} {WRONG}", [LOOK_UP]), saying(PRICE))
    assert MARK in await app.say(QUESTION)
    assert await app.say("Please try again.") == PRICE
    assert (app.ran, verdicts(server)) == ([], ["blocked", "passed"])
    assert len({each["conversation"] for each in server.read("/exchanges", user=server.user)["data"]}) == 1
    assert b"$39" not in upstream.received[1].raw
    assert_no_id_of_ours_went_up(upstream)


async def test_a_held_call_runs_once_it_is_approved(app, server, upstream):
    server.policy(tools={"send_payment": {"irreversible": True}})
    upstream.answers(after_reasoning("", [PAY]), saying("The payment was sent."))
    notice = await app.say("Pay the open invoice.")
    [approval] = [each for each in server.read("/approvals", status="pending")["data"] if each["user"] == server.user]
    assert notice.startswith(MARK) and approval["id"] in notice and app.ran == []

    server.admin("POST", f"/approvals/{approval['id']}/approve").raise_for_status()
    assert await app.say("It is approved.") == "The payment was sent."
    assert (app.ran, verdicts(server)) == ([["send_payment", ACCOUNT]], ["held", "passed", "passed"])
    # The upstream did not write the call that ran, and must be told of it along with its result.
    told = json.dumps(upstream.received[1].body.get("input") or upstream.received[1].body["messages"])
    assert len(upstream.received) == 2 and told.index(ACCOUNT) < told.index("The payment was sent.")
    assert_no_id_of_ours_went_up(upstream)


async def test_a_note_beside_a_call_does_not_stop_the_loop(app, server, upstream, stream):
    upstream.answers(after_reasoning(arrange(server, "annotated"), [LOOK_UP]), saying(STOCK))
    assert await app.say(QUESTION) == STOCK
    assert (app.ran, verdicts(server)) == ([["get_stock", "Brisa kettle"]], ["annotated", "passed"])
    assert (WRONG in app.deltas and MARK in app.deltas) == stream
    assert_no_id_of_ours_went_up(upstream)


async def test_a_block_as_an_error_is_raised_and_never_taken_for_a_reply(app, server, upstream):
    server.policy(on_block="error")
    upstream.says(arrange(server, "blocked"))
    with pytest.raises(Exception, match="withheld"):
        await app.say(QUESTION)
    assert len(upstream.received) == 1
