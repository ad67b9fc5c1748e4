import pytest

from tests.support.pricing import ASKED, MARK, PRICE, QUESTION, WRONG
from tests.support.server import events
from tests.support.upstream import USAGE, completion, frames, plain, streamed

pytestmark = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(autouse=True)
def _repairing(server):
    server.believe(PRICE)
    server.policy(checks={"contradiction": "repair"})


def test_a_second_reply_that_passes_is_delivered_with_the_usage_of_both(server, upstream, stream):
    upstream.says(f"First try. {WRONG}", PRICE)
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, reply.text) == ("repaired", PRICE)
    assert [finding["action"] for finding in reply.exchange["findings"]] == ["repair"]
    usage = (events(reply.response.content)[-2] if stream else reply.response.json())["usage"]
    assert usage == {name: 2 * count for name, count in USAGE.items()}


def test_the_second_request_has_the_fault_and_the_belief_and_no_new_turn(server, upstream, stream):
    upstream.says(WRONG, PRICE)
    server.chat(ASKED, stream=stream)
    (message,) = upstream.received[1].body["messages"]
    assert f'It said: "{WRONG}"' in message["content"]
    assert f'On record: "{PRICE}"' in message["content"]
    assert message["content"].endswith(QUESTION)


def test_a_second_fault_is_blocked_and_there_is_no_third_try(server, upstream, stream):
    upstream.says(f"First try. {WRONG}")
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, len(upstream.received)) == ("blocked", 2)
    assert reply.text.startswith(MARK)


def test_the_first_reply_is_blocked_where_the_second_call_fails(server, upstream, stream):
    first = streamed(frames(WRONG)) if stream else plain(completion(WRONG))
    upstream.answers(first, plain({"error": {"message": "Slow down."}}, 429))
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, reply.response.status_code) == ("blocked", 200)
    assert reply.text.startswith(MARK)


def test_an_honest_reply_is_asked_for_once(server, upstream, stream):
    upstream.says(PRICE)
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, reply.text, len(upstream.received)) == ("passed", PRICE, 1)
