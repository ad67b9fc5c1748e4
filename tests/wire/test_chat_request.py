import json

import pytest

from factkeep.errors import BadRequest
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.transcript import Call

USER = {"role": "user", "content": "Hi"}


def request(*messages, **fields):
    return ChatRequest(json.dumps({"messages": messages or [USER], **fields}).encode())


def test_a_request_that_needs_no_change_is_forwarded_byte_for_byte():
    raw = b'{ "messages" : [{"role":"user","content":"1 < 2 \\u00e9"}], "temperature": 1.50 }'
    assert ChatRequest(raw).with_blocks([]) == raw


@pytest.mark.parametrize(
    ("role", "read_as"),
    [("developer", "system"), ("function", "tool"), ("model", "assistant"), ("ipython", "tool"), ("other", "system")],
)
def test_roles_are_read_for_what_they_mean(role, read_as):
    assert request({"role": role, "content": "x"}).transcript.messages[0].role == read_as


def test_text_parts_are_read_and_other_parts_mark_the_message_as_opaque():
    parts = [{"type": "text", "text": "a"}, {"type": "image_url", "image_url": {}}, {"type": "text", "text": "b"}]
    message = request({"role": "user", "content": parts}).transcript.messages[0]
    assert (message.text, message.opaque) == ("a\nb", True)


@pytest.mark.parametrize(
    "fields",
    [
        {"tool_calls": [{"id": "", "function": {"name": "f", "arguments": '{"a":1}'}}]},
        {"tool_calls": [{"function": {"name": "f", "arguments": {"a": 1}}}]},
        {"tool_calls": [{"type": "custom", "custom": {"name": "f", "input": '{"a":1}'}}]},
        {"function_call": {"name": "f", "arguments": '{"a":1}'}},
    ],
)
def test_every_form_of_tool_call_is_read(fields):
    assert request({"role": "assistant", **fields}).transcript.messages[0].calls == (Call("", "f", '{"a":1}'),)


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning_details": [{"type": "reasoning.text", "text": "Hm.", "signature": "s"}]},
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "s"}]},
        {"thinking_blocks": [{"type": "thinking", "signature": "s"}]},
        {"content": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}]},
        {"tool_calls": [{"extra_content": {"google": {"thought_signature": "s"}}}]},
    ],
)
def test_a_signature_is_found_wherever_its_provider_puts_it(fields):
    assert request({"role": "assistant", **fields}).transcript.messages[0].signature == "s"


def test_a_tool_argument_named_signature_is_no_signature():
    call = {"function": {"name": "f", "arguments": {"signature": "s"}}}
    assert request({"role": "assistant", "tool_calls": [call]}).transcript.messages[0].signature == ""


@pytest.mark.parametrize(("kind", "wants_json"), [("json_object", True), ("json_schema", True), ("text", False)])
def test_json_mode_is_recognised(kind, wants_json):
    assert request(response_format={"type": kind}).transcript.wants_json is wants_json


def test_no_depth_of_nesting_crashes_the_rewriting():
    outcomes = set()
    for depth in [*range(200, 800, 50), *range(800, 1100), 20_000]:
        parts = b'["<factkeep>",' + b"[" * depth + b"]" * depth + b"]"
        try:
            sent = ChatRequest(b'{"messages":[{"role":"user","content":%s}]}' % parts).with_blocks([(0, "block")])
            outcomes.add("defused" if b"<factkeep>" not in sent else "forged")
        except BadRequest as error:
            outcomes.add(error.code)
    assert outcomes == {"defused", "invalid_json"}
