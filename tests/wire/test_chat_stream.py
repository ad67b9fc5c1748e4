import pytest

from factkeep.wire import sse
from factkeep.wire.chat.stream import EVERYTHING, ChatStream
from factkeep.wire.transcript import Call, Edit
from tests.support.server import events, streamed_text
from tests.support.upstream import DONE, HEAD, USAGE, chunk, frame, frames

NOTE, NOTICE = Edit(note=" Note."), Edit(notice="No.")
ROLE, TEXT, STOP = chunk({"role": "assistant"}), chunk({"content": "Yes."}), chunk({}, "stop")
AZURE_OPENING = {"id": "", "created": 0, "model": "", "object": "", "choices": [], "prompt_filter_results": []}
NO_DELTA = {**AZURE_OPENING, "choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}]}
SHAPES = {
    "usual": [ROLE, TEXT, STOP, {**HEAD, "choices": [], "usage": USAGE}],
    "azure": [AZURE_OPENING, ROLE, NO_DELTA, TEXT, STOP, NO_DELTA, {**HEAD, "choices": [], "usage": USAGE}],
    "usage beside the ending": [ROLE, TEXT, {**STOP, "usage": USAGE}],
    "usage only before the text": [{**ROLE, "usage": USAGE}, TEXT, STOP],
    "all in one": [{**chunk({"role": "assistant", "content": "Yes."}, "stop"), "usage": USAGE}],
    "ending repeated": [ROLE, TEXT, STOP, {**STOP, "usage": USAGE}],
    "ending missing": [ROLE, {**TEXT, "usage": USAGE}],
    "role missing": [TEXT, {**STOP, "usage": USAGE}],
    "role repeated": [ROLE, chunk({"role": "assistant", "content": "Yes."}, "stop") | {"usage": USAGE}],
    "id changing": [ROLE, TEXT, {**STOP, "id": "another", "usage": USAGE}],
}


def fed(*pieces):
    stream = ChatStream()
    for piece in pieces:
        stream.feed(piece if isinstance(piece, bytes) else frame(piece))
    stream.close()
    return stream


def released(stream, cleared=EVERYTHING, **allowed):
    return stream.release({0: cleared}, {}, **{"calls": False, "closing": False, **allowed})


def delivered(stream, edit, wants_json=False):
    return released(stream, 0) + stream.finish({0: edit}, wants_json, None)


@pytest.mark.parametrize("shape", SHAPES)
def test_an_untouched_stream_is_relayed_byte_for_byte(shape):
    raw = b"".join(map(frame, SHAPES[shape])) + DONE
    assert delivered(fed(raw), Edit()) == raw


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("edit", "text"), [(NOTE, "Yes. Note."), (NOTICE, "No.")], ids=["note", "notice"])
def test_a_changed_stream_has_one_role_one_ending_one_id_and_its_usage_last(shape, edit, text):
    body = delivered(fed(*SHAPES[shape], DONE), edit)
    *chunks, last, done = events(body)
    choices = [choice for each in chunks for choice in each["choices"]]
    assert streamed_text(body) == text
    assert sum("role" in choice.get("delta", {}) for choice in choices) == 1
    assert [choice["finish_reason"] for choice in choices if choice["finish_reason"]] == ["stop"]
    assert choices[-1]["finish_reason"] == "stop"
    assert {each["id"] for each in [*chunks, last]} - {""} == {HEAD["id"]}
    assert (last["usage"], last["choices"], done) == (USAGE, [], "[DONE]")


def test_a_note_does_not_cost_the_fields_that_came_with_the_ending():
    ending = {**chunk({}, "length", native_finish_reason="max"), "citations": ["https://example.com"]}
    assert events(delivered(fed(ROLE, TEXT, ending, DONE), NOTE))[-2] == ending


def test_a_frame_is_held_until_all_its_text_is_cleared():
    stream = fed(ROLE, TEXT, STOP)
    assert released(stream, 3) == frame(ROLE)
    assert released(stream, 4) == frame(TEXT)


@pytest.mark.parametrize("early", [{**HEAD, "choices": [], "usage": USAGE}, b"data: ping\n\n"])
def test_an_odd_frame_at_the_start_does_not_hold_back_the_reply(early):
    assert released(fed(early, ROLE, TEXT)).endswith(frame(TEXT))


def test_a_frame_that_straddles_the_block_keeps_only_its_clean_part():
    piece = chunk({"content": "Hi. It is $39."}, logprobs={"content": [{"token": "$39"}]}, message={"content": "$39"})
    body = delivered(fed(piece, chunk({"tool_calls": [{"id": "$39"}]}), STOP), Edit(notice="No.", withheld_from=4))
    assert streamed_text(body) == "Hi. \n\nNo."
    assert b"$39" not in body


@pytest.mark.parametrize("wants_json", [True, False])
def test_a_notice_is_a_refusal_only_where_json_was_asked_for(wants_json):
    assert (b'"refusal":"No."' in delivered(fed(*frames("Yes.")), NOTICE, wants_json)) is wants_json


def test_content_in_parts_is_read_without_its_thinking():
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Yes."}]
    assert fed(chunk({"content": parts})).drafts[0].text == "Yes."


def piece(name="", arguments="", **labels):
    return {**labels, "function": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("f", "1", index=0), piece("g", "3", index=1), piece("", "2", index=0), piece("", "4", index=1)],
        [piece("f", "1", index=1), piece("", "2", index=1), piece("g", "34", index=2)],
        [piece("f", "1", id="a"), piece("g", "3", id="b"), piece("", "2", id="a"), piece("", "4")],
        [piece("f", "1"), piece("", "2"), piece("g", "3"), piece("", "4")],
        [piece("f", "12", index=0, id="a"), piece("g", "3", index=0, id="b"), piece("", "4", index=0)],
        [piece("f", "1", index=0, id="a"), piece("g", "34", index=1, id="b"), piece("", "2", id="a")],
        [piece("f", "1", id="a"), piece("", "2", index=0), piece("g", "34", id="b")],
        [piece("f", "12", index=0, id="same"), piece("g", "34", index=1, id="same")],
        [piece("f", "1", index=0, id="a"), piece("f", "2", index=0, id="a"), piece("g", "34", index=1, id="b")],
        [piece("f", "1", index=0, id="a"), piece("", "2", index=0, id="fresh"), piece("g", "34", index=1)],
    ],
)
def test_tool_deltas_are_matched_by_index_then_id_then_the_latest_call(pieces):
    calls = fed(*(chunk({"tool_calls": [each]}) for each in pieces), STOP).drafts[0].calls
    assert [(call.name, call.arguments) for call in calls] == [("f", "12"), ("g", "34")]


@pytest.mark.parametrize("labels", [{"index": 0}, {"index": 0, "id": ""}])
@pytest.mark.parametrize(
    "pieces",
    [
        [("f", '{"a":"}"}'), ("f", '{"a":2}')],
        [("f", ""), ("", '{"a":"}'), ("", '"}'), ("f", ""), ("", '{"a":2}')],
        [("f", '{"a":"}'), ("f", '"}'), ("f", ""), ("f", '{"a":'), ("f", "2}"), ("f", "")],
    ],
    ids=["whole", "in pieces", "name repeated"],
)
def test_calls_with_one_index_one_name_and_no_ids_are_told_apart(pieces, labels):
    stream = fed(*(chunk({"tool_calls": [piece(*each, **labels)]}) for each in pieces), STOP)
    assert [(call.name, call.arguments) for call in stream.drafts[0].calls] == [("f", '{"a":"}"}'), ("f", '{"a":2}')]
    assert b"2}" not in delivered(stream, Edit(notice="Held.", held=frozenset({1})))


def test_a_legacy_function_call_is_a_call():
    deltas = [{"function_call": {"name": "f", "arguments": "{"}}, {"function_call": {"arguments": "}"}}]
    assert fed(*map(chunk, deltas)).drafts[0].calls == [Call("", "f", "{}")]


@pytest.mark.parametrize("empty", [b"retry: 5\n\n", b"event: ping\n\n", b"data:\n\n", b"id: 1\n\n: note\n\n"])
def test_frames_that_crash_the_python_sdk_are_not_passed_on(empty):
    assert delivered(fed(empty, TEXT, STOP, DONE), Edit()) == frame(TEXT) + frame(STOP) + DONE


def test_a_keep_alive_is_an_empty_delta_once_the_reply_has_an_id():
    assert fed(AZURE_OPENING).keep_alive() == sse.COMMENT
    assert fed(b"id: 1\n\n").keep_alive() == b": keep-alive\n"
    extra = {"system_fingerprint": "fp"}
    assert events(fed(AZURE_OPENING, TEXT | extra).keep_alive()) == [chunk({}) | extra]


UNREADABLE = [
    b"data: It is $39.\n\n",
    frame({"choices": [{"index": 0, "text": "It is $39."}]}),
    frame({"choices": [{"index": 0, "delta": None, "message": {"content": "It is $39."}}]}),
    frame(chunk({"content": {"text": "It is $39."}})),
    frame(chunk({}, message={"content": "It is $39."})),
    frame(chunk({}, message={"refusal": "It is $39."})),
    frame(chunk({}, message={"tool_calls": [{"function": {"name": "say", "arguments": "$39"}}]})),
    frame(chunk({"text": "It is $39."})),
]


@pytest.mark.parametrize("odd", UNREADABLE)
def test_a_frame_in_an_unknown_form_is_reported_and_survives_a_note(odd):
    stream = fed(TEXT, odd, STOP, DONE)
    assert not stream.readable
    assert odd in delivered(stream, NOTE)


@pytest.mark.parametrize("odd", [*UNREADABLE, frame(chunk({"audio": {"transcript": "It is $39."}}))])
def test_what_cannot_be_read_can_be_withheld(odd):
    stream = fed(odd, DONE)
    body = released(stream, unread=False) + stream.finish({0: NOTICE}, False, None)
    assert b"$39" not in body
    assert events(body)[-2]["choices"][0]["finish_reason"] == "stop"


def test_a_copy_of_the_deltas_beside_them_is_no_unread_text():
    assert fed(TEXT, chunk({"content": " No."}, message={"content": "Yes. No."}, text=" No."), STOP).readable


def test_an_infinite_log_probability_does_not_hide_the_text_from_the_checks():
    assert fed(chunk({"content": "Yes."}, logprobs={"content": [{"logprob": float("-inf")}]})).drafts[0].text == "Yes."


def test_an_error_frame_loses_reply_text_that_no_check_saw():
    error = {**chunk({"content": "$39"}, "error", logprobs={"content": ["$39"]}), "error": {"message": "x"}}
    assert events(fed(error).error) == [{**chunk({}, "error", logprobs=None), "error": {"message": "x"}}]


def test_an_error_frame_that_ends_inside_the_block_is_still_a_whole_frame():
    assert fed(b"event: error\ndata: Bad: <factkeep> A fa\n\n").error == b"event: error\ndata: Bad: \n\n"


@pytest.mark.parametrize(
    ("pieces", "complete"),
    [([TEXT, STOP], True), ([TEXT, b"data: [DONE]"], True), ([TEXT], False), ([STOP, chunk({}, index=1)], False)],
)
def test_a_stream_is_complete_only_if_the_upstream_said_so(pieces, complete):
    assert fed(*pieces).complete is complete
