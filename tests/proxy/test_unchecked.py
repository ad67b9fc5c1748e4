"""A reply that could not be checked is never reported as passed."""

import pytest

from tests.support.pricing import ASKED, MARK, PRICE, WRONG
from tests.support.server import serve
from tests.support.upstream import DONE, chunk, completion, frame, plain, streamed

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
# No value differs, so only the checker can weigh these.
BELIEF, CLAIM = "The Harbour museum allows dogs.", "The Harbour museum bans dogs from its galleries."
BROKEN_MODEL = """
from factkeep.inference.checker import LocalChecker

async def check(self, reading, *rest):
    raise RuntimeError(reading)

LocalChecker.check = check
"""


def assert_unchecked_then_blocked(server, cause, stream, hidden):
    server.policy(on_unchecked="deliver")
    reply = server.chat("Tell me more.", stream=stream)
    assert (reply.verdict, cause in reply.exchange["unchecked"]) == ("unchecked", True)
    assert MARK not in reply.response.text
    server.policy(on_unchecked="block")
    blocked = server.chat("Tell me more.", stream=stream)
    assert (blocked.verdict, MARK in blocked.response.text, hidden in blocked.response.text) == ("blocked", True, False)
    return reply


@both_ways
def test_a_check_that_times_out(server, upstream, stream):
    server.believe(BELIEF)
    server.policy(check_timeout_ms=1)
    upstream.says(CLAIM)
    assert assert_unchecked_then_blocked(server, "timeout", stream, "bans").text == CLAIM


def test_with_no_model_rules_still_block_and_the_rest_is_unchecked(own_server, upstream):
    own_server.believe(BELIEF)
    own_server.believe(PRICE)
    upstream.says(WRONG, CLAIM)
    assert own_server.chat(ASKED).verdict == "blocked"
    for stream in (False, True):
        assert assert_unchecked_then_blocked(own_server, "no_model", stream, "bans").text == CLAIM


def test_a_check_that_crashes(upstream, tmp_path):
    upstream.says(CLAIM)
    with serve(upstream.url, tmp_path, first=BROKEN_MODEL) as server:
        server.believe(BELIEF)
        for stream in (False, True):
            assert assert_unchecked_then_blocked(server, "crash", stream, "bans").text == CLAIM
    log = server.log.read_text()
    assert ("check_crashed" in log, "bans" in log) == (True, False)


@both_ways
@pytest.mark.parametrize(
    ("message", "cause"),
    [({"audio": {"transcript": WRONG}}, "audio"), ({"content": {"text": WRONG}}, "unreadable_reply")],
)
def test_a_reply_that_no_check_can_read(server, upstream, stream, message, cause):
    server.believe(PRICE)
    whole = {**completion(""), "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    upstream.answers(streamed([frame(chunk(message)), frame(chunk({}, "stop")), DONE]) if stream else plain(whole))
    assert WRONG in assert_unchecked_then_blocked(server, cause, stream, WRONG).response.text


@pytest.mark.parametrize("stream", [False, True])
def test_a_finished_reply_whose_think_tag_never_closes_is_not_reported_as_passed(server, upstream, stream):
    server.believe(PRICE)
    upstream.says(f"<think>Hm.\n\n{WRONG}")
    assert server.chat(ASKED, stream=stream).verdict == "unchecked"
