"""Providers that bend the format, and JSON with the wrong type in any field."""

import copy
import json
from random import Random

import pytest

from tests.support import responses
from tests.support.pricing import MARK, PRICE, QUESTION, WRONG, arrange
from tests.support.responses import assert_well_formed, call_item, message, provider_call, reasoning
from tests.support.server import events
from tests.support.upstream import outputs, plain, streamed, tool_call

OPENING = "Happy to help with that."
PAY = call_item(tool_call("send_payment", {"account": "GB29NWBK60161331926819"}, "call_pay"))
RATE = call_item(tool_call("get_rate", {"currency": "EUR"}, "call_rate"))


def events_of(*items):
    return copy.deepcopy(responses.stream_events(responses.response({}, items), size=200))


def ask(server, upstream, found):
    upstream.answers(streamed(b"data: %s\n\n" % json.dumps(event).encode() for event in found))
    return server.respond(QUESTION, stream=True)


def one_index(found):
    return [{**event, "output_index": 0} if "output_index" in event else event for event in found]


def no_index(found):
    return [{name: value for name, value in event.items() if name != "output_index"} for event in found]


def changing_ids(found):
    renamed = json.loads(json.dumps(found))
    for at, event in enumerate(renamed):
        event.update({"item_id": f"id_{at}"} if "item_id" in event else {})
        event.get("item", {}).update(id=f"id_{at}")
    return renamed


def ending_with(kept):
    def bend(found):
        response = found[-1]["response"]
        return [*found[:-1], {**found[-1], "response": {**response, "output": response["output"][kept]}}]

    return bend


def renamed_deltas(found):
    return json.loads(json.dumps(found).replace("output_text.delta", "content_part.delta"))


def snapshots(found):
    progress = {"type": "response.in_progress", "response": {**found[-1]["response"], "status": "in_progress"}}
    return [*found[:-1], progress, found[-1]]


def unknown_events(found):
    return [found[0], {"type": "vendor.preview", "output": found[-1]["response"]["output"]}, *found[1:]]


BENDS = {
    "one index": one_index,
    "no index": no_index,
    "changing ids": changing_ids,
    "only the last item at the end": ending_with(slice(-1, None)),
    "one index and no items at the end": lambda found: ending_with(slice(0))(one_index(found)),
    "renamed deltas": renamed_deltas,
    "snapshots": snapshots,
    "unknown events": unknown_events,
    "nothing announced": lambda found: [event for event in found if not event["type"].endswith(".added")],
}
bent = pytest.mark.parametrize("bend", BENDS.values(), ids=BENDS)


@bent
@pytest.mark.parametrize("verdict", ["passed", "annotated", "blocked"])
def test_text_in_a_bent_stream_is_checked_and_kept_whole(quick, upstream, bend, verdict):
    said = f"{OPENING} {arrange(quick, verdict)}"
    found = bend(events_of(reasoning("Think."), message(said), RATE))
    reply = ask(quick, upstream, found)
    assert reply.verdict == verdict
    assert (b"$39" in reply.response.content) == (verdict == "annotated")
    if verdict == "passed":
        assert events(reply.response.content) == found
    else:
        assert reply.text.partition(MARK)[0].strip() == (said if verdict == "annotated" else OPENING)
        calls = [item["arguments"] for item in reply.body["output"] if item["type"] == "function_call"]
        assert calls == ([RATE["arguments"]] if verdict == "annotated" else [])


@bent
def test_a_held_call_in_a_bent_stream_stays_held(quick, upstream, bend):
    reply = ask(quick, upstream, bend(events_of(PAY, RATE)))
    assert reply.verdict == "held" and b"GB29" not in reply.response.content
    assert [item.get("name") for item in reply.body["output"]] == ["get_rate", None]


def test_a_call_is_held_if_any_copy_of_it_would_be(quick, upstream):
    harmless = {**PAY, "arguments": "{}"}
    reply = ask(quick, upstream, [*events_of(PAY)[:-1], events_of(harmless)[-1]])
    assert reply.verdict == "held" and b"GB29" not in reply.response.content


def test_text_under_the_index_of_another_item_is_withheld(quick, upstream):
    quick.believe(PRICE)
    delta = {"type": "response.output_text.delta", "output_index": 0, "delta": WRONG}
    *before, ending = events_of(reasoning("Think."))
    reply = ask(quick, upstream, [*before, delta, ending])
    assert reply.verdict == "blocked" and b"$39" not in reply.response.content


def test_an_item_that_comes_only_at_the_end_is_announced_before_the_note(quick, upstream):
    found = events_of(RATE, message(arrange(quick, "annotated")))
    assert_well_formed(events(ask(quick, upstream, [found[0], found[-1]]).response.content))


def test_a_notice_follows_reasoning_whose_call_is_held(quick, upstream):
    upstream.answers(outputs(message(OPENING), reasoning("Pay."), PAY))
    assert [item["type"] for item in quick.respond("Pay.").body["output"]] == ["message", "reasoning", "message"]


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"output": [{**message(), "content": [WRONG]}]}, "blocked"),
        ({"output": [{**message(), "content": {"type": "output_text", "text": WRONG}}]}, "blocked"),
        ({"output": [message({"value": WRONG})]}, "unchecked"),
        ({"output": [WRONG]}, "unchecked"),
        ({"output": [], "output_text": WRONG}, "unchecked"),
    ],
)
def test_text_in_an_odd_place_is_never_reported_as_passed(quick, upstream, fields, verdict):
    quick.believe(PRICE)
    upstream.answers(outputs(**fields))
    reply = quick.respond(QUESTION)
    assert (reply.verdict, b"$39" in reply.response.content) == (verdict, verdict == "unchecked")


@pytest.mark.parametrize("stream", [False, True])
def test_a_failure_shows_neither_the_block_nor_the_withheld_text(quick, upstream, stream):
    quick.believe(PRICE)

    def answer(request):
        error = {"code": "server_error", "message": f"Could not follow {request.body['instructions']}"}
        whole = responses.response(request.body, [message(WRONG)], status="failed", error=error)
        *before, ending = responses.stream_events(whole)
        return streamed(map(responses.frame, [*before, {**ending, "error": error}])) if stream else plain(whole)

    upstream.answers(answer)
    got = quick.respond(QUESTION, stream=stream).response.content
    assert b"Could not follow" in got and b"$39" not in got and b"<factkeep>" not in got


def test_an_echo_of_the_input_is_the_callers_own(quick, upstream):
    quick.believe(PRICE)
    upstream.answers(lambda request: outputs(message("Hello."), input=request.body["input"])(request))
    assert quick.respond(QUESTION, prompt={"id": "pmpt_1"}).body["input"] == QUESTION


def test_a_reply_that_broke_off_stays_withheld_when_fetched(quick, upstream):
    quick.believe(PRICE)
    quick.policy(unguarded_routes="unchecked")
    whole = responses.response({}, [message(f"{WRONG} Anything else?")])
    upstream.answers(streamed(responses.frames(whole)[:-2], cut=True), plain(whole))
    quick.respond(QUESTION, stream=True)
    got = quick.http.get(f"/v1/responses/{whole['id']}", headers=quick.headers())
    assert MARK in got.text and "$39" not in got.text


def test_a_list_is_filtered_whatever_else_it_holds(quick, upstream):
    quick.believe(PRICE)
    wrong = message(WRONG)
    upstream.answers(outputs(wrong), plain({"data": [{}, {"id": []}, wrong]}))
    blocked = quick.respond(QUESTION).body
    got = quick.http.get(f"/v1/responses/{blocked['id']}/input_items", headers=quick.headers())
    assert got.json() == {"data": [{}, {"id": []}, *blocked["output"]]}


ODD = [None, True, -1, 2**70, 1.5, "", "x\0\ud83d", "msg_factkeep1", [], [None, "x", [1]], [{}], {}, {"type": []}]
CITED = {"type": "url_citation", "url": "https://shop.example", "start_index": 0, "end_index": 5}
SEARCH = provider_call("file_search", queries=["plan"], results=[{"filename": "a.pdf", "text": "Plans."}], action={})
REQUEST = {
    "instructions": "Be brief.",
    "previous_response_id": "resp_0",
    "conversation": None,
    "prompt": None,
    "text": {"format": {"type": "text"}},
    "tools": [{"type": "function", "name": "send_payment", "parameters": {"properties": {"account": {"enum": []}}}}],
    "input": [
        {"role": "user", "content": [{"type": "input_text", "text": "Hello."}]},
        {"type": "item_reference", "id": "msg_0"},
        *(reasoning("Think."), SEARCH, message("Hi."), RATE),
        {"type": "function_call_output", "call_id": "call_rate", "output": "1.1"},
        {"role": "user", "content": QUESTION},
    ],
}


def fields_in(value):
    """Each field at any depth, as its holder and its key."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from fields_in(value[key])


@pytest.mark.parametrize("spoiled", ["request", "response", "events"])
@pytest.mark.parametrize("seed", range(25))
def test_a_wrong_type_in_any_field_crashes_nothing(quick, upstream, spoiled, seed):
    random, logged = Random(seed), len(quick.log.read_text())
    handle, action = quick.believe(PRICE)["handle"], random.choice(["log", "annotate", "block"])
    quick.policy(checks={"contradiction": action}, strip_handles=random.random() < 0.5)
    said = message(f"{PRICE[:-1]} [{handle}]. ", WRONG, annotations=[CITED])
    whole = responses.response({}, [reasoning("Think."), SEARCH, said, random.choice([PAY, RATE])])
    sent = json.loads(json.dumps({"request": REQUEST, "response": whole, "events": responses.stream_events(whole, 50)}))
    for holder, key in random.sample(list(fields_in(sent[spoiled])), 25 if spoiled == "events" else 3):
        holder[key] = random.choice(ODD)

    frames = [b"data: %s\n\n" % json.dumps(event).encode() for event in sent["events"]]
    upstream.answers(streamed(frames) if spoiled == "events" else plain(sent["response"]))
    body = json.dumps({**sent["request"], "stream": spoiled == "events"})
    got = quick.http.post("/v1/responses", content=body, headers=quick.headers())
    later = quick.respond("Go on.", previous_response_id=whole["id"], stream=spoiled == "events").response
    assert got.status_code < 500 and later.status_code < 500
    assert "crashed" not in quick.log.read_text()[logged:]
