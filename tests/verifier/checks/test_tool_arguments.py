import pytest

from tests.support.conversations import faults
from tests.support.pricing import ASKED, MARK, PRICE, WRONG
from tests.support.upstream import tool_call


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("send_email", {"to": "a@b.example", "body": f"Hello. {WRONG}"}, {"contradiction": "block"}),
        ("final_result", {"plan": "Pro", "price": 39}, {"contradiction": "block"}),
        ("send_email", {"to": "a@b.example", "body": PRICE}, {}),
        ("web_search", {"query": WRONG}, {}),
        ("update_plan", {"plan": "Pro", "price": 39}, {}),
        ("write_file", {"path": "fixture.txt", "content": WRONG}, {}),
    ],
)
def test_only_what_a_call_asserts_is_checked(server, tool, arguments, expected):
    server.believe(PRICE)
    assert faults(server, ASKED, "", tool_calls=[tool_call(tool, arguments)]) == expected


@pytest.mark.parametrize("stream", [False, True])
def test_no_part_of_a_blocked_call_reaches_the_app(server, upstream, stream):
    server.believe(PRICE)
    upstream.says("", calls=[tool_call("send_email", {"body": WRONG})])
    reply = server.chat(ASKED, stream=stream)
    assert (reply.verdict, reply.exchange["findings"][0]["tool"]) == ("blocked", "send_email")
    assert reply.text.startswith(MARK)
    assert b"$39" not in reply.response.content
    assert b"tool_calls" not in reply.response.content
