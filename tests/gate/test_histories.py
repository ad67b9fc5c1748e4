"""What providers want back with a call: its reasoning and its signature."""

import pytest

from tests.gate.steps import decide, gathered
from tests.support import responses
from tests.support import upstream as wire
from tests.support.conversations import assistant, user
from tests.support.server import events
from tests.support.upstream import tool_call

PAY = user("Pay Norvik what we owe.")
PAYMENT, RATE = tool_call("send_payment", {"amount": 7315}, "call_pay"), tool_call("get_rate", {}, "call_rate")
SIGNED = {"extra_content": {"google": {"thought_signature": "SIG"}}}
SEALED = {"type": "reasoning.encrypted", "data": "SEALED", "id": "call_pay", "index": 1}


def answer(stream, calls):
    thought = {"type": "reasoning.text", "index": 0}
    if not stream:
        details = [{**thought, "text": "I should pay.", "signature": "S"}, SEALED]
        fields = {"reasoning_content": "I should pay.", "reasoning_details": details, "tool_calls": calls}
        return wire.plain(wire.completion(None, "tool_calls", **fields))
    deltas = [
        {
            "role": "assistant",
            "reasoning_content": "I should ",
            "reasoning_details": [{**thought, "text": "I should "}],
        },
        {"reasoning_content": "pay.", "reasoning_details": [{**thought, "text": "pay.", "signature": "S"}]},
    ]
    for at, call in enumerate(calls):
        opening = {**call, "index": at, "function": {"name": call["function"]["name"]}}
        deltas.append({"tool_calls": [opening], **({} if at else {"reasoning_details": [SEALED]})})
        deltas.append({"tool_calls": [{"index": at, "function": {"arguments": call["function"]["arguments"]}}]})
    return wire.streamed([*map(wire.frame, [*map(wire.chunk, deltas), wire.chunk({}, "tool_calls")]), wire.DONE])


@pytest.mark.parametrize("stream", [False, True])
def test_a_released_call_has_its_replys_reasoning_and_signature(gated, upstream, stream):
    upstream.answers(answer(stream, [{**RATE, **SIGNED}, PAYMENT]))
    decide(gated, gated.chat(PAY, "c", stream=stream), "approve").raise_for_status()
    released = gated.chat(PAY + assistant("Held.") + user("Go on."), "c", stream=stream)
    (call,) = gathered(released, stream, "tool_calls")
    assert (call["function"], call["extra_content"]) == (PAYMENT["function"], SIGNED["extra_content"])
    assert "".join(gathered(released, stream, "reasoning_content")) == "I should pay."
    thought = {"type": "reasoning.text", "index": 0, "text": "I should pay.", "signature": "S"}
    assert gathered(released, stream, "reasoning_details") == [thought, {**SEALED, "id": call["id"]}]


@pytest.mark.parametrize("stream", [False, True])
def test_the_first_call_that_remains_takes_over_a_held_calls_signature(gated, upstream, stream):
    upstream.answers(answer(stream, [{**PAYMENT, **SIGNED}, RATE, {**RATE, "id": "call_last"}]))
    held = gated.chat(PAY, stream=stream)
    signed = [piece for piece in gathered(held, stream, "tool_calls") if "extra_content" in piece]
    assert [(piece["id"], piece["extra_content"]) for piece in signed] == [("call_rate", SIGNED["extra_content"])]
    assert gathered(held, stream, "reasoning_details")[-1] == {**SEALED, "id": "call_rate"}


@pytest.mark.parametrize("stream", [False, True])
def test_a_response_keeps_both_and_no_id_of_ours_goes_upstream(gated, upstream, stream):
    thought = {**responses.reasoning("Pay."), "encrypted_content": "SEALED"}
    upstream.answers(wire.outputs(thought, {**responses.call_item(PAYMENT), **SIGNED}, responses.call_item(RATE)))
    held = gated.respond(PAY, "c", stream=stream)
    assert [item.get("extra_content") for item in held.body["output"] if "call_id" in item] == [SIGNED["extra_content"]]
    decide(gated, held, "approve").raise_for_status()
    released = gated.respond(PAY, "c", stream=stream)
    for reply in (held, released) if stream else ():
        responses.assert_well_formed(events(reply.response.content))
    output = released.body["output"]
    upstream.says("Paid.")
    gated.respond(
        [*PAY, *output, {"type": "function_call_output", "call_id": output[1]["call_id"], "output": "ok"}], "c"
    )
    _, sent_thought, sent_call, _ = upstream.received[-1].body["input"]
    assert sent_thought == {name: value for name, value in thought.items() if name != "id"}
    assert "id" not in sent_call and sent_call["extra_content"] == SIGNED["extra_content"]
