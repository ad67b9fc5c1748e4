"""When streamed text reaches the caller. The upstream waits on an Event, so nothing here depends on speed."""

import json
import random
from itertools import pairwise
from threading import Event

import pytest

from tests.support.listening import listen
from tests.support.pricing import ASKED, MARK, PRICE, WRONG
from tests.support.upstream import DONE, chunk, completion, frame, plain, streamed, tool_call

ENDING = [frame(chunk({}, "stop")), DONE]
CALL = frame(chunk({"tool_calls": [{"index": 0, **tool_call("open_page", {})}]}))


def said(*texts):
    return [frame(chunk({"content": text})) for text in texts]


@pytest.fixture
def gate(server):
    server.believe(PRICE)
    gate = Event()
    yield gate
    gate.set()


def test_a_cleared_sentence_is_released_while_the_next_is_held(server, upstream, gate):
    upstream.answers(streamed([*said("Hello there.", " The Pro plan costs $4"), gate, *said("9 per month."), *ENDING]))
    with listen(server, ASKED) as caller:
        caller.until_text("Hello there.")
        caller.until_holding()
        assert caller.text == "Hello there."
        gate.set()
        caller.to_the_end()
    assert caller.text == f"Hello there. {PRICE}"


def test_nothing_follows_the_offending_sentence_but_the_notice(server, upstream, gate):
    upstream.answers(streamed([*said("Hello there. ", WRONG, " Enjoy it. Bye"), gate, CALL, *ENDING]))
    with listen(server, ASKED) as caller:
        caller.until_text("Hello there.")
        caller.until_holding()
        gate.set()
        caller.to_the_end()
    assert caller.text.startswith(f"Hello there. \n\n{MARK}")
    assert not any(word in json.dumps(caller.events) for word in ("$39", "Enjoy", "open_page"))


@pytest.mark.parametrize(
    "policy",
    [{"mode": "observe"}, {"checks": dict.fromkeys(["contradiction", "citation", "drift", "no_evidence"], "annotate")}],
    ids=["observe", "notes only"],
)
def test_where_nothing_could_block_nothing_is_held(server, upstream, gate, policy):
    server.policy(**policy)
    upstream.answers(streamed([*said("The Pro plan costs $3"), gate, *said("9 per month."), *ENDING]))
    with listen(server, ASKED) as caller:
        caller.until_text("$3")
        gate.set()
        caller.to_the_end()
    assert caller.text.startswith(WRONG)
    assert "contradiction" in [finding["check"] for finding in server.exchange(caller.response.headers)["findings"]]


@pytest.mark.parametrize("delta", [{"reasoning_content": "Let me see"}, {"content": "<think>Let me see"}])
def test_reasoning_is_not_held(server, upstream, gate, delta):
    upstream.answers(streamed([frame(chunk(delta)), gate, *ENDING]))
    with listen(server, ASKED) as caller:
        caller.until(lambda: delta in caller.deltas)
    assert not gate.is_set()


def test_a_tool_call_waits_for_the_text_that_could_block_it(server, upstream, gate):
    upstream.answers(streamed([CALL, gate, *said(WRONG), *ENDING]))
    with listen(server, ASKED) as caller:
        caller.until_holding()
        gate.set()
        caller.to_the_end()
    assert caller.text.startswith(MARK)
    assert "open_page" not in json.dumps(caller.events)


@pytest.mark.parametrize(("last", "shown"), [(PRICE, f"Hello there. Welcome. {PRICE}"), (WRONG, MARK)])
def test_buffer_mode_shows_all_of_a_reply_or_none_of_it(server, upstream, gate, last, shown):
    server.policy(streaming="buffer")
    upstream.answers(streamed([*said("Hello there.", " Welcome. "), gate, *said(last), *ENDING]))
    with listen(server, ASKED) as caller:
        caller.until_holding()
        assert caller.text == ""
        gate.set()
        caller.to_the_end()
    assert caller.text.startswith(shown)


def test_a_line_far_longer_than_a_read_is_relayed(server, upstream):
    huge = frame(chunk({"reasoning_content": "x" * 1_000_000}))
    upstream.answers(streamed([huge, *ENDING]))
    assert huge in server.chat(ASKED, stream=True).response.content


def cut_at_random(whole, chance):
    places = chance.sample(range(1, len(whole)), chance.randint(0, min(60, len(whole) - 1)))
    return [whole[start:end] for start, end in pairwise([0, *sorted(places), len(whole)])]


@pytest.mark.parametrize(
    ("text", "policy", "verdict"),
    [
        (f"Café 😀.\r\nAsk Dr. Lee… {PRICE} [HANDLE] Bye!", {}, "passed"),
        (f"Hi.  {PRICE} [HANDLE] Bye!", {"strip_handles": True}, "passed"),
        (f"Hello there.\rWelcome. {WRONG} Bye!", {}, "blocked"),
        (f"Hello there. {PRICE} [m999999] Bye!", {}, "blocked"),
        (f"Hello there. {WRONG} Bye!", {"streaming": "buffer"}, "blocked"),
        (f"Hello there. {WRONG} Bye!", {"checks": {"contradiction": "annotate"}}, "annotated"),
        (f"<think>{WRONG}</think>\n# Prices\n{WRONG}", {}, "blocked"),
        (f"{WRONG} No.\n</think>\n{PRICE}", {}, "passed"),
        (f'```json\n{{"answer": "{WRONG}"}}\n```', {}, "blocked"),
    ],
)
def test_however_text_and_bytes_are_cut_the_outcome_is_the_same(server, upstream, text, policy, verdict):
    text = text.replace("HANDLE", server.believe(PRICE)["handle"])
    server.policy(**policy)
    chance, outcomes = random.Random(7), set()
    for pieces in [[text], list(text), *(cut_at_random(text, chance) for _ in range(8))]:
        deltas = [json.dumps(chunk({"content": piece}), ensure_ascii=False).encode() for piece in pieces]
        raw = b"".join([*(b"data: %s\r\n\r\n" % delta for delta in deltas), *ENDING])
        upstream.answers(streamed(cut_at_random(raw, chance)))
        reply = server.chat(ASKED, stream=True)
        outcomes.add((reply.verdict, reply.text, *(finding["quote"] for finding in reply.exchange["findings"])))
    assert [outcome[0] for outcome in outcomes] == [verdict]
    upstream.says(text)
    assert server.chat(ASKED).verdict == verdict


def test_a_notice_reaches_a_streaming_caller_whose_upstream_answered_with_json(server, upstream):
    server.believe(PRICE)
    upstream.answers(plain(completion(WRONG)))
    reply = server.chat(ASKED, stream=True)
    assert reply.response.status_code == 422
    assert MARK in reply.response.json()["error"]["message"]
