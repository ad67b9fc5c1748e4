"""Seeded fuzzing of the stream parsers and the value parser. FUZZ_ROUNDS raises the number of rounds."""

import itertools
import json
import os
import random
import signal
import sys
from functools import partial

import pytest

from factkeep.text.value import agrees, comparable
from factkeep.text.values import find_values
from factkeep.wire.chat.stream import ChatStream
from factkeep.wire.responses.stream import ResponsesStream
from factkeep.wire.transcript import Edit
from tests.support.upstream import DONE, chunk, frame, frames, tool_call

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1000"))
JUNK = [
    None,
    True,
    -1,
    0,
    7,
    2**70,
    1.5,
    "",
    "x",
    "\ud83d",
    "\0",
    [],
    {},
    [None],
    [[]],
    [{}],
    {"type": []},
    {"text": 1},
]
BYTES = [
    b"\n",
    b"\n\n",
    b"\r",
    b"\r\n",
    b"data:",
    b"event: error\n",
    b"id: 1\n",
    b":",
    b"\xff",
    b"\0",
    b"[" * 2000,
    DONE,
]
WORDS = """0 00 1 09 12 13 24 29 31 60 99 1999 2027 9999 1,000 1.000,5 3.5 1e309 , . - – / : + ~ # @ $ € £ USD % °F °C
    k m b h min am pm to and or half a quarter past dozen hundred thousand million billion one twenty first second
    noon Feb May of th per month between about v T Z www. http:// ( ) ٣ ² ½ ſix İ""".split()


@pytest.fixture(autouse=True)
def _no_hang():
    """Counts this process's own CPU time, so that a busy machine cannot fail it."""

    def hung(*_):
        raise AssertionError("the parser hangs")

    before = signal.signal(signal.SIGVTALRM, hung)
    signal.setitimer(signal.ITIMER_VIRTUAL, 60 + ROUNDS / 20)
    yield
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)


def chat_events():
    opening = frames("Pro costs $49 [m101]. Thanks.", 9, calls=[tool_call("pay", {"to": "Ada"})])[:-1]
    parts = chunk({"content": [{"type": "text", "text": "Hi."}], "refusal": None}, index=1, logprobs={"content": []})
    return [*(json.loads(each[5:]) for each in opening), parts]


def responses_events():
    part = {"type": "output_text", "text": "Pro costs $49.", "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "pay", "arguments": "{}"}
    place = {"output_index": 0, "content_index": 0, "item_id": "msg_1"}
    events = [
        ("created", {"response": {"id": "resp_1", "output": []}}),
        ("output_item.added", {"output_index": 0, "item": {**message, "content": []}}),
        ("content_part.added", {**place, "part": {**part, "text": ""}}),
        ("output_text.delta", {**place, "delta": "Pro costs"}),
        ("output_text.delta", {**place, "delta": " $49."}),
        ("output_text.done", {**place, "text": part["text"]}),
        ("content_part.done", {**place, "part": part}),
        ("output_item.done", {"output_index": 0, "item": message}),
        ("output_item.added", {"output_index": 1, "item": {**call, "arguments": ""}}),
        ("function_call_arguments.delta", {"output_index": 1, "item_id": "fc_1", "delta": "{}"}),
        ("output_item.done", {"output_index": 1, "item": call}),
        ("completed", {"response": {"id": "resp_1", "status": "completed", "output": [message, call], "usage": {}}}),
    ]
    return [{"type": f"response.{kind}", "sequence_number": at, **rest} for at, (kind, rest) in enumerate(events)]


def spoiled(value, chance, rng):
    if rng.random() < chance:
        return rng.choice(JUNK)
    if isinstance(value, dict):
        return {name: spoiled(each, chance, rng) for name, each in value.items() if rng.random() > chance}
    return [spoiled(each, chance, rng) for each in value] if isinstance(value, list) else value


def spoiled_stream(events, rng):
    chance = rng.choice([0, 0.02, 0.1])
    events = [spoiled(each, chance, rng) for each in events if rng.random() > chance]
    for _ in range(rng.randrange(3) if events else 0):
        events.insert(rng.randrange(len(events)), rng.choice(events))
    data = b"".join(map(frame, events)) + DONE
    for _ in range(rng.choice([0, 0, 1, 4])):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice(BYTES) + data[at + rng.choice([0, 1, 40]) :]
    return data


def read(kind, pieces, rng):
    stream = kind()
    for piece in pieces:
        stream.feed(piece)
        cleared = {index: rng.randrange(len(draft.text) + 1) for index, draft in stream.drafts.items()}
        stream.release(cleared, {}, calls=rng.random() < 0.5, closing=False)
        stream.keep_alive()
    stream.close()
    return stream


@pytest.mark.parametrize(
    ("kind", "events"),
    [(ChatStream, chat_events()), (partial(ResponsesStream, {}, False), responses_events())],
    ids=["chat", "responses"],
)
def test_a_spoiled_stream_reads_the_same_however_it_is_cut_and_can_be_ended(kind, events):
    edits = [Edit(), Edit(note=" [Factkeep] A note."), Edit(notice="[Factkeep] Withheld."), Edit(((2, 5),))]
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        data = spoiled_stream(events, rng)
        cuts = sorted(rng.randrange(len(data)) for _ in range(6))
        try:
            whole = read(kind, [data], rng)
            cut = read(kind, (data[a:b] for a, b in itertools.pairwise([0, *cuts, len(data)])), rng)
            assert (cut.drafts, cut.complete, cut.readable) == (whole.drafts, whole.complete, whole.readable)
            ending = cut.finish({index: rng.choice(edits) for index in cut.drafts}, rng.random() < 0.5, cut.error)
            assert ending == b"" or ending.endswith((b"\n", b"\r"))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise


def test_any_text_gives_values_that_point_at_it_and_can_be_compared():
    for seed in range(5 * ROUNDS):
        rng = random.Random(seed)
        words = [*rng.sample(WORDS, 12), chr(rng.randrange(sys.maxunicode)), "9" * rng.choice([7, 20, 400, 5000])]
        text = "".join(rng.choice(words) + rng.choice(["", " "]) for _ in range(rng.randrange(14)))
        try:
            values = find_values(text)
            assert [value.text for value in values] == [text[value.start : value.end] for value in values]
            assert all(value.key for value in values)
            for one, other in itertools.permutations(values[:4], 2):
                assert {comparable(one, other), agrees(one, other)} <= {True, False}
        except Exception as error:
            error.add_note(f"seed {seed}: {text[:200]!r}")
            raise


def test_a_model_that_loops_on_any_few_words_does_not_hang_the_value_parser():
    for seed in range(ROUNDS // 5):
        rng = random.Random(seed)
        loop = "".join(rng.choice(WORDS) + rng.choice(["", " "]) for _ in range(rng.randint(1, 3)))
        values = find_values("1 " + loop * (2000 // len(loop)))
        assert all(first.end <= second.start for first, second in itertools.pairwise(values))
