import json

import pytest

from factkeep.wire.chat.reply import ChatReply
from factkeep.wire.copies import without_echo
from factkeep.wire.transcript import Edit
from tests.support.upstream import completion, tool_call

BLOCKED = Edit(notice="No.", quote="It is $39.")
THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}


def reply(body):
    return ChatReply(json.dumps(body).encode())


def edited(body, edit, wants_json=False):
    return json.loads(reply(body).edited({0: edit}, wants_json))["choices"][0]


def test_content_in_parts_is_read_without_its_thinking_and_keeps_its_parts_under_a_note():
    parts = [THINKING, {"type": "text", "text": "Yes."}]
    assert reply(completion(parts)).drafts[0].text == "Yes."
    assert edited(completion(parts), Edit(note=" N"))["message"]["content"] == [*parts, {"type": "text", "text": " N"}]


def test_a_cut_may_cross_parts():
    parts = [{"type": "text", "text": "ab[m1"}, ["odd"], {"type": "text", "text": "01]cd"}]
    content = edited(completion(parts), Edit(cuts=((2, 8),)))["message"]["content"]
    assert content == [{"type": "text", "text": "ab"}, ["odd"], {"type": "text", "text": "cd"}]


def test_a_notice_leaves_nothing_that_spells_out_the_withheld_text():
    body = completion(
        "It is $39.", reasoning="Say: It is $39.", reasoning_content="Hm.", tool_calls=[tool_call("f", {})]
    )
    body["choices"][0] |= {"logprobs": {"content": [{"token": "$39"}]}, "token_ids": [39]}
    assert edited(body, BLOCKED) == {
        "index": 0,
        "message": {"role": "assistant", "content": "No.", "reasoning_content": "Hm."},
        "finish_reason": "stop",
        "logprobs": None,
        "token_ids": None,
    }


def test_an_infinite_log_probability_does_not_hide_the_text_from_the_checks():
    body = completion("Yes.")
    body["choices"][0]["logprobs"] = {"content": [{"logprob": float("-inf")}]}
    assert reply(body).drafts[0].text == "Yes."


@pytest.mark.parametrize("body", [[], {}, {"choices": [{"text": "x"}]}, completion({"text": "x"})])
def test_a_reply_in_an_unknown_form_is_not_taken_for_an_empty_one(body):
    assert not reply(body).readable


@pytest.mark.parametrize(
    ("body", "failed"),
    [
        ({"error": {"message": "x"}}, True),
        ({**completion(""), "error": {"message": "x"}}, True),
        ({"choices": [{"message": {"content": ""}, "error": {"message": "x"}}]}, True),
        ({**completion("Half a reply"), "error": {"message": "x"}}, False),
        ({**completion(""), "error": None}, False),
    ],
)
def test_an_error_under_http_200_is_a_failure_unless_it_brings_text_to_check(body, failed):
    assert reply(body).failed is failed


@pytest.mark.parametrize(
    "echo",
    [
        rb"<factkeep>\nA \"fact\".\n</factkeep>",
        rb"\u003cfactkeep\u003eA fact.\u003c/factkeep\u003e",
        rb"\u003Cfactkeep\u003EA fact.\u003C\/factkeep\u003E",
        rb"<factkeep>\nA fa...",
    ],
)
def test_an_error_that_quotes_the_request_loses_the_block_and_stays_json(echo):
    assert json.loads(without_echo(b'{"message": "Bad: %s", "code": 1}' % echo)) == {"message": "Bad: ", "code": 1}
