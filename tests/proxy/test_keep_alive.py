"""A stream shows signs of life whatever it waits for. The upstream goes on only once the caller has seen them."""

from threading import Event

import openai
import pytest

from tests.support import responses
from tests.support.pricing import ASKED, PRICE, WRONG
from tests.support.server import serve, streamed_text
from tests.support.upstream import Upstream, chunk, frame, frames, saying, streamed

COMMENT = b": keep-alive\n"
CHAT = {"model": "m", "stream": True, "messages": [{"role": "user", "content": ASKED}]}


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    upstream = Upstream()
    with serve(upstream.url, tmp_path_factory.mktemp("alive"), keep_alive_s=0.02) as server:
        yield server, upstream
    upstream.close()


def read(server, path, body, gate, has_waited):
    heard = b""
    with server.http.stream("POST", path, json=body, headers=server.headers()) as response:
        for piece in response.iter_raw():
            heard += piece
            if has_waited(heard):
                gate.set()
    return heard


@pytest.mark.parametrize("api", ["chat/completions", "responses"])
def test_a_silent_upstream_is_covered_by_comments(pair, api):
    (server, upstream), gate = pair, Event()
    body = {"model": "m", "stream": True, "input": "Hi."} if api == "responses" else CHAT
    whole = responses.response(body, [responses.message("Hello.")])
    first, *rest = responses.frames(whole) if api == "responses" else frames("Hello.")
    upstream.answers(streamed([first, gate, *rest]))
    heard = read(server, f"/v1/{api}", body, gate, lambda heard: heard.count(COMMENT) > 12)
    assert (COMMENT + b"\n") * 12 in heard
    assert heard.endswith(rest[-1])


def test_the_wait_for_a_second_attempt_is_covered(pair):
    (server, upstream), gate, beat = pair, Event(), b'"delta":{},"finish_reason":null'
    server.become_new_user()
    server.believe(PRICE)
    server.policy(checks={"contradiction": "repair"})
    upstream.answers(saying(WRONG), streamed([gate, *frames("Hello.")]))
    heard = read(server, "/v1/chat/completions", CHAT, gate, lambda heard: heard.count(beat) > 50)
    server.admin("PUT", "/policy", {})
    assert streamed_text(heard) == "Hello."


def test_the_python_sdk_survives_keep_alives_after_an_event_id(pair):
    (server, upstream), gate = pair, Event()
    server.become_new_user()
    upstream.answers(streamed([b"id: 1\n" + frame(chunk({"role": "assistant"})), gate, *frames("Hello.")[1:]]))
    heard = read(server, "/v1/chat/completions", CHAT, gate, lambda heard: heard.count(COMMENT) > 2)
    upstream.answers(streamed([heard]))
    with openai.OpenAI(base_url=upstream.url, api_key="none") as client:
        chunks = list(client.chat.completions.create(**CHAT))
    assert "".join(choice.delta.content or "" for each in chunks for choice in each.choices) == "Hello."
