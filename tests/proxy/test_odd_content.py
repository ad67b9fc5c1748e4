"""No content gives a 500: what can be read is read, and a fault in the reading makes the reply `unchecked`."""

from factkeep.text.records import parse_repr
from tests.support.server import serve
from tests.support.upstream import tool_call

RESULTS = [
    "{'sales': {2024: 510, None: 1, 1.5: 2, True: 3}}",
    "{'sales': {(2024, 1): 510}}",
    "{'sales': {510, 'x'}, 'raw': b'\\xff', 'z': 1j, 'more': ...}",
    "{'sales': 1e999, 'name': '\\ud83d\\x00', 'n': 0x" + "f" * 5000 + "}",
    "[(2024, 510), (2025, None)]",
    "[{'type': 'text', 'text': {1: 2}}]",
    '{"sales": 1e308, "name": "\\u0000", "status": [], "currency": {}, "": {"": [[], {}]}}',
    '{"a":' * 1000 + "510" + "}" * 1000,
    'a,b\n"' + "x" * 200_000,
    "9" * 5000 + " on 9999-99-99 or 0000-00-00, 1/0",
]
BROKEN = """
from factkeep.evidence import results
from factkeep.text.reading import Reader

def fail(*given):
    raise RuntimeError(given)

read = Reader.read
results.unwrapped = fail
Reader.read = lambda self, text, *rest: (fail if "Boom" in text else read)(self, text, *rest)
"""


def history(result):
    return [
        {"role": "user", "content": "How were sales in 2024?"},
        {"role": "assistant", "tool_calls": [tool_call("search", {"query": "sales"})]},
        {"role": "tool", "tool_call_id": "call_1", "content": result},
    ]


def test_a_repr_is_read_as_the_json_that_says_the_same():
    assert parse_repr("{'a': {2024: (1, None)}, 'b': {2, 1}}") == {"a": {"2024": [1, None]}, "b": [1, 2]}


def test_odd_results_and_replies_are_read_without_a_fault(own_server, upstream):
    for policy in ({}, {"require_citation": True}):
        own_server.policy(**policy)
        for result in RESULTS:
            upstream.says("Sales were 510 in 2024.", result[:6000])
            assert [own_server.chat(history(result), "c").response.status_code for _ in range(2)] == [200, 200]
    assert '"level":"error"' not in own_server.log.read_text()


def test_a_fault_in_reading_leaves_the_reply_whole_and_unchecked(upstream, tmp_path):
    with serve(upstream.url, tmp_path, first=BROKEN) as server:
        for messages, text in [(history("{}"), "Sales were 510 in 2024."), ("Hi.", "Hello. Boom. Bye.")]:
            upstream.says(text)
            for stream in (False, True):
                reply = server.chat(messages, stream=stream)
                assert (reply.text, reply.verdict, "crash" in reply.exchange["unchecked"]) == (text, "unchecked", True)
        server.policy(on_unchecked="block")
        assert "Boom" not in server.chat("Hi.", stream=True).text
        server.policy(require_citation=True)
        assert server.chat(history("{}")).response.status_code == 200
