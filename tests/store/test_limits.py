"""Limits that are reached by a reply or by many requests, rather than by one request's size."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import events, serve
from tests.support.talk import statuses
from tests.support.upstream import DONE, PATIENCE_S, chunk, completion, frame, plain, streamed


@pytest.fixture(scope="module")
def _limited(_shared_upstream, tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    with serve(_shared_upstream.url, folder, max_held_chars=2000, model="english", model_queue=1) as server:
        yield server


@pytest.fixture
def server(_limited, upstream):
    return _limited.afresh()


def test_a_user_at_the_limit_teaches_nothing_new(node):
    node.policy(learning={"max_per_user": 2})
    replies = [node.chat(said) for said in ("I live in Hexham.", "My rent is $900.", "My locker number is 214.")]
    assert [(each.verdict, each.exchange["learning_failed"]) for each in replies] == [
        ("passed", refused) for refused in (False, False, True)
    ]
    assert len(statuses(node)) == 2
    node.become_new_user()
    assert node.chat("My locker number is 214.").exchange["learned"]


@pytest.mark.parametrize(("streaming", "text"), [("sentence", "x" * 2100), ("buffer", "Hello there. " * 200)])
def test_a_stream_that_would_hold_too_much_ends_in_an_error_without_waiting_for_more(server, upstream, streaming, text):
    server.believe("The Pro plan costs $49 per month.")
    server.policy(streaming=streaming)
    upstream.answers(streamed([frame(chunk({"content": text})), threading.Event(), DONE]))
    reply = server.chat("Go on.", stream=True)
    assert (reply.verdict, events(reply.response.content)[-1]["error"]["code"]) == ("failed", "held_text_too_long")


def test_with_the_models_queue_full_replies_are_delivered_as_unchecked_and_never_passed(server, upstream):
    server.believe("The Harbour museum allows dogs.")
    texts = [
        f"The Harbour museum bans dogs from its {word}."
        for word in "galleries halls rooms gardens shop cafe stairs lifts".split()
    ]
    together, left = threading.Barrier(len(texts)), list(texts)

    def answer_all_at_once(_):
        together.wait(PATIENCE_S)
        return plain(completion(left.pop()))

    upstream.answers(answer_all_at_once)
    with ThreadPoolExecutor(len(texts)) as pool:
        replies = list(pool.map(lambda _: server.chat("Tell me more."), texts))
    overflowed = [reply for reply in replies if "model_busy" in reply.exchange["unchecked"]]
    assert overflowed, [(reply.verdict, reply.exchange["unchecked"], reply.checks) for reply in replies]
    assert all(reply.verdict == "unchecked" and reply.text in texts for reply in overflowed)
