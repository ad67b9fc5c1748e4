"""An upstream that fails, and a caller that leaves."""

import http.client
import json
import time
from threading import Event

import pytest

from tests.support.listening import listen
from tests.support.pricing import ASKED, PRICE, WRONG
from tests.support.server import events, serve
from tests.support.upstream import DONE, PATIENCE_S, Answer, Upstream, chunk, frame, plain, streamed

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
ERROR = {"error": {"message": "Overloaded.", "type": "server_error"}}
OPENING = [frame(chunk({"content": "Hello there."})), frame(chunk({"content": " And"}))]


@both_ways
@pytest.mark.parametrize("status", [400, 401, 429, 500, 503])
def test_an_upstream_error_keeps_its_status_body_and_headers(server, upstream, stream, status):
    headers = {"retry-after": "7", "x-ratelimit-reset-requests": "1s", "x-request-id": "req_1"}
    upstream.answers(plain(ERROR, status, **headers))
    reply = server.chat(ASKED, stream=stream)
    assert (reply.response.status_code, reply.response.text, reply.verdict) == (status, json.dumps(ERROR), "failed")
    assert {name: reply.response.headers[name] for name in headers} == headers
    assert len(upstream.received) == 1


@both_ways
def test_a_gateways_error_page_is_relayed(server, upstream, stream):
    upstream.answers(Answer([b"<h1>Bad gateway</h1>"], 502, {"Content-Type": "text/html"}))
    response = server.chat(ASKED, stream=stream).response
    assert (response.status_code, response.text) == (502, "<h1>Bad gateway</h1>")


def test_an_error_under_http_200_is_relayed_as_a_failure(server, upstream):
    upstream.answers(plain(ERROR))
    reply = server.chat(ASKED)
    assert (reply.response.status_code, reply.response.json(), reply.verdict) == (200, ERROR, "failed")


@pytest.mark.parametrize("ending", [[frame(ERROR)], [frame(ERROR), DONE], [b"event: error\n" + frame(ERROR)], []])
@pytest.mark.parametrize(("held", "shown"), [(PRICE, True), (WRONG, False)])
def test_text_held_when_a_stream_fails_is_checked_before_the_error(server, upstream, ending, held, shown):
    server.believe(PRICE)
    upstream.answers(streamed([frame(chunk({"content": held})), *ending]))
    reply = server.chat(ASKED, stream=True)
    last = events(reply.response.content)[-1]
    assert (reply.verdict, reply.text.startswith(held)) == ("failed", shown)
    assert last["error"]["type"] == ("server_error" if ending else "upstream_error")


def test_a_connection_cut_in_a_stream_ends_in_an_error(server, upstream):
    gate = Event()
    upstream.answers(streamed([*OPENING, b'data: {"cho', gate], cut=True))
    with listen(server, ASKED) as caller:
        caller.until_text("Hello there.")
        gate.set()
        caller.to_the_end()
    assert caller.events[-1]["error"]["code"] == "upstream_failed"
    assert server.exchange(caller.response.headers)["verdict"] == "failed"


def test_a_stream_that_finished_needs_no_done_marker(server, upstream):
    upstream.answers(streamed([frame(chunk({"content": "Hello."}, "stop"))]))
    reply = server.chat(ASKED, stream=True)
    assert (reply.verdict, reply.text) == ("passed", "Hello.")


@pytest.mark.parametrize(
    "answer",
    [
        Answer([], cut=True),
        Answer([b'{"choices": ['], cut=True),
        Answer([b"not gzip"], headers={"Content-Encoding": "gzip"}),
        Answer([b"\x1b\x03"], headers={"Content-Encoding": "br"}),
    ],
    ids=["no answer", "half an answer", "broken encoding", "unknown encoding"],
)
def test_a_reply_that_does_not_arrive_whole_is_a_502(server, upstream, answer):
    upstream.answers(answer)
    reply = server.chat(ASKED)
    assert (reply.response.status_code, reply.response.json()["error"]["code"]) == (502, "upstream_failed")


@both_ways
def test_a_redirect_does_not_send_the_caller_around_the_checks(server, upstream, stream):
    upstream.answers(plain({}, 307, Location=f"{upstream.url}/chat/completions"))
    response = server.chat(ASKED, stream=stream).response
    assert (response.status_code, response.json()["error"]["code"]) == (502, "upstream_redirected")
    assert "location" not in response.headers


def test_a_silent_upstream_is_a_504_and_an_absent_one_a_502(tmp_path):
    upstream = Upstream()
    with serve(upstream.url, tmp_path, upstream_timeout_s=0.2) as server:
        try:
            upstream.answers(Answer([Event()]))
            assert server.chat(ASKED).response.status_code == 504
        finally:
            upstream.close()
        assert server.chat(ASKED).response.status_code == 502


@pytest.mark.parametrize(
    ("path", "stream"), [("chat/completions", False), ("chat/completions", True), ("embeddings", False)]
)
def test_a_hang_up_before_the_first_byte_cancels_the_upstream_call(server, upstream, path, stream):
    asked = Event()
    upstream.answers(lambda _: asked.set() or Answer([Event()]))
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request("POST", f"/v1/{path}", json.dumps({"messages": ASKED, "stream": stream}))
    assert asked.wait(PATIENCE_S)
    connection.close()
    # Shorter than the upstream's own patience, whose end would look like a hang-up.
    assert upstream.hung_up.wait(PATIENCE_S / 2)


def test_a_hang_up_in_a_stream_cancels_the_upstream_call_and_is_recorded(server, upstream):
    upstream.answers(streamed([*OPENING, Event()]))
    with listen(server, ASKED) as caller:
        caller.until_text("Hello there.")
    assert upstream.hung_up.wait(PATIENCE_S / 2)
    deadline = time.monotonic() + PATIENCE_S
    while not (recorded := server.read("/exchanges", user=server.user)["data"]) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert [(each["verdict"], each["error"]) for each in recorded] == [("failed", "caller_hung_up")]
