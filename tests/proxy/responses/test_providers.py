"""Forms that real providers and clients send, in both APIs, on rules alone."""

import json

import openai
import pytest

from factkeep.wire import codec
from factkeep.wire.responses.request import ResponsesRequest
from tests.support import responses
from tests.support.pricing import ASKED, MARK, PRICE, WRONG
from tests.support.responses import message
from tests.support.server import events
from tests.support.upstream import DONE, HEAD, chunk, completion, frame, outputs, plain, streamed, tool_call

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
SORRY = "I can't help with that."
COPIES = {"text": WRONG, "raw": {"parts": [WRONG]}, "token": "39", "ids": [3939], "odds": {" $39": 0.5}}
HARMLESS = {"provider": "Acme", "cost": 0.25, "filters": [{"hate": {"severity": "safe", "filtered": False}}]}


@pytest.mark.parametrize("path", ["/v1/responses", "/v1/realtime"])
def test_a_websocket_gets_426(quick, upstream, path):
    response = quick.http.get(path, headers={"Connection": "Upgrade", "Upgrade": "websocket"})
    assert (response.status_code, response.json()["error"]["code"], upstream.received) == (426, "unguarded_mode", [])


def test_a_zstd_request_goes_on_decoded(quick, upstream):
    body = json.dumps({"model": "m", "input": "Hi."}).encode()
    response = quick.http.post("/v1/responses", content=codec.zstd.compress(body), headers={"Content-Encoding": "zstd"})
    (sent,) = upstream.received
    assert (response.status_code, sent.raw, sent.headers["Content-Encoding"]) == (200, body, None)


@pytest.mark.parametrize("kept", [0, 2, 6])
@pytest.mark.parametrize("code", ["upstream_failed", "context_length_exceeded"])
def test_a_broken_stream_ends_in_response_failed(quick, upstream, kept, code):
    quick.believe(PRICE)

    def answer(request):
        whole = responses.response(request.body, [message("Hello there.")], id="resp_1")
        error = {"type": "error", "sequence_number": kept, "error": {"code": code, "message": "No."}}
        last = b": bye\n\n" if code == "upstream_failed" else responses.frame(error)
        return streamed([*responses.frames(whole)[:kept], last])

    upstream.answers(answer)
    reply = quick.respond("Hi.", stream=True)
    found = events(reply.response.content)
    assert [event["type"] for event in found[-2:]] == ["error", "response.failed"]
    assert [event["sequence_number"] for event in found] == list(range(kept + 2))
    assert (reply.body["status"], reply.body["error"]["code"], reply.body["instructions"]) == ("failed", code, None)
    assert (reply.body["id"] == "resp_1") == bool(kept)
    with openai.OpenAI(base_url=f"{quick.url}/v1", api_key="k") as client, pytest.raises(openai.APIError):
        list(client.responses.create(model="m", input="Hi.", stream=True))


def assert_no_copy(reply):
    assert (reply.verdict, reply.text.startswith(MARK)) == ("blocked", True)
    assert [each for each in (b"$39", b'"39"', b"[3939]") if each in reply.response.content] == []


@both_ways
def test_a_blocked_completion_loses_every_vendor_copy_and_nothing_else(quick, upstream, stream):
    quick.believe(PRICE)
    extra = COPIES | HARMLESS
    if stream:
        said = {**chunk({"role": "assistant", "content": WRONG, **COPIES}, **extra), **extra}
        upstream.answers(streamed([*map(frame, [said, {**HEAD, **extra}, {**chunk({}, "stop"), **extra}]), DONE]))
    else:
        whole = completion(WRONG)
        whole["choices"][0]["message"] |= COPIES
        upstream.answers(plain({**whole, **extra, "choices": [{**whole["choices"][0], **extra}]}))
    reply = quick.chat(ASKED, stream=stream)
    assert_no_copy(reply)
    assert HARMLESS.items() <= (events(reply.response.content)[0] if stream else reply.body).items()


@both_ways
def test_a_blocked_response_loses_every_vendor_copy_and_nothing_else(quick, upstream, stream):
    quick.believe(PRICE)
    said = message(WRONG)
    whole = responses.response({}, [said])
    *before, last = responses.stream_events(whole)
    said = {**said, **COPIES, "content": [{**COPIES, **said["content"][0]}]}
    whole = {**whole, **COPIES, **HARMLESS, "output": [said, {"id": "v_1", "type": "vendor_note", "raw": WRONG}]}
    ending = {**last, **COPIES, "response": whole}
    upstream.answers(streamed(map(responses.frame, [*before, ending])) if stream else plain(whole))
    reply = quick.respond(ASKED, stream=stream)
    assert_no_copy(reply)
    assert HARMLESS.items() <= reply.body.items()


def refusing(text):
    def answer(request):
        stream, halves = request.body["stream"], (text[:22], text[22:])
        if "messages" in request.body:
            pieces = [*(chunk({"refusal": half}) for half in halves), chunk({}, "stop")]
            return streamed([*map(frame, pieces), DONE]) if stream else plain(completion(None, refusal=text))
        item = {**message(), "content": [{"type": "refusal", "refusal": text}]}
        whole, where = responses.response(request.body, [item]), {"output_index": 0, "content_index": 0}
        found = [
            ("created", {"response": {**whole, "output": []}}),
            ("output_item.added", {"output_index": 0, "item": {**item, "content": []}}),
            ("content_part.added", {**where, "part": {"type": "refusal", "refusal": ""}}),
            *(("refusal.delta", {**where, "delta": half}) for half in halves),
            ("refusal.done", {**where, "refusal": text}),
            ("output_item.done", {"output_index": 0, "item": item}),
            ("completed", {"response": whole}),
        ]
        frames = [responses.frame({"type": f"response.{kind}", **rest}) for kind, rest in found]
        return streamed(frames) if stream else plain(whole)

    return answer


@both_ways
@pytest.mark.parametrize("api", ["chat", "respond"])
def test_a_refusal_is_checked(quick, upstream, api, stream):
    quick.believe(PRICE)
    upstream.answers(refusing(WRONG), refusing(SORRY))
    wrong, honest = (getattr(quick, api)(ASKED, stream=stream) for _ in range(2))
    assert_no_copy(wrong)
    assert b"costs $3" not in wrong.response.content
    assert (honest.verdict, SORRY[:22].encode() in honest.response.content) == ("passed", True)


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        ({"comment": {"body": WRONG}}, "blocked"),
        ({"comment": {"value": WRONG, "author": "39"}}, "blocked"),
        ({"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": WRONG}}]}, "blocked"),
        ({"messages": ["Hello.", WRONG]}, "blocked"),
        ({"comment": {"body": PRICE}, "ticket": {"subject": WRONG}}, "passed"),
    ],
)
def test_prose_nested_in_a_call_is_checked(quick, upstream, arguments, verdict):
    quick.believe(PRICE)
    upstream.says("", calls=[tool_call("reply_to_ticket", arguments)])
    assert quick.chat(ASKED).verdict == verdict


def shell(environment):
    outcome = {"stdout": "12 passed", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
    return [
        responses.provider_call("shell", call_id="c1", action={"commands": ["pytest -q"]}, environment=environment),
        {"id": "sho_1", "type": "shell_call_output", "call_id": "c1", "status": "completed", "output": [outcome]},
    ]


@both_ways
def test_a_hosted_shell_ran_and_is_never_held(quick, upstream, stream):
    quick.policy(tools={"shell": {"irreversible": True}})
    tools = [{"type": "shell", "environment": {"type": "container_auto"}}]
    upstream.answers(outputs(*shell({"type": "container_reference"}), message("I ran the tests. All 12 tests passed.")))
    reply = quick.respond("Run the tests.", tools=tools, stream=stream)
    assert (reply.checks, set(reply.exchange["unchecked"]) - {"no_model"}, len(reply.body["output"])) == ([], set(), 3)
    upstream.answers(outputs(shell({"type": "local"})[0]))
    assert quick.respond("Hello.", tools=[{"type": "shell"}], stream=stream).verdict == "held"


@pytest.mark.parametrize(
    "items",
    [
        shell({"type": "container_reference"}),
        [
            {"type": "program", "id": "p1", "call_id": "c1", "code": "run('pytest -q')"},
            {"type": "program_output", "id": "p2", "call_id": "c1", "result": "12 passed"},
        ],
    ],
    ids=["shell", "program"],
)
def test_a_hosted_call_has_one_result_in_the_reply_and_in_later_requests(items):
    request = ResponsesRequest(codec.dumps({"input": items}))
    draft = request.read_reply(codec.dumps(responses.response({}, items))).drafts[0]
    made, result = request.transcript.messages
    assert ([step for _, step in draft.provider_steps], draft.calls) == ([made, result], [])
    assert ("pytest -q" in made.calls[0].arguments, "12 passed" in result.text) == (True, True)
    assert (result.call_id, result.opaque, request.transcript.has_unseen_history) == (made.calls[0].id, False, False)


@pytest.mark.parametrize(
    ("item", "is_unread"),
    [
        ({"type": "current_time_reminder", "id": "t1", "current_time": "2026-12-25 10:00 UTC"}, False),
        ({"type": "token_budget", "left": 5000}, False),
        ({"type": "compaction", "encrypted_content": "gAAA"}, True),
        ({"type": "agent_summary", "content": "Sent the email."}, True),
    ],
)
def test_an_unknown_item_counts_as_unread_only_if_it_carries_something(item, is_unread):
    asked = [item, {"role": "user", "content": "Email Ines that I'm late."}]
    assert ResponsesRequest(codec.dumps({"input": asked})).transcript.has_unseen_history is is_unread


@pytest.mark.parametrize(("execution", "steps"), [("server", 2), ("client", 0)])
def test_a_search_for_tools_is_a_call_that_ran_where_the_provider_ran_it(execution, steps):
    items = [{"type": "tool_search_call", "id": "t1", "execution": execution, "arguments": {"paths": ["get_rate"]}}]
    request = ResponsesRequest(codec.dumps({"input": "Load it."}))
    draft = request.read_reply(codec.dumps(responses.response({}, items))).drafts[0]
    assert [step.opaque for _, step in draft.provider_steps] == [False] * steps


def test_a_search_whose_result_the_provider_keeps_rules_nothing_out(server, upstream):
    search = {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"query": "Ardle bridge"}}
    upstream.answers(outputs(search, message("Work on the Ardle bridge is not completed.")))
    assert server.respond("Is the work on the Ardle bridge completed?", tools=[{"type": "web_search"}]).checks == []
