import gzip
import http.client
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.pricing import ASKED, PRICE, WRONG
from tests.support.server import serve
from tests.support.upstream import chunk, frame, plain, streamed

CHAT = "/v1/chat/completions"
NAMES = """role content type text tool_calls function function_call name arguments id index signature reasoning_details
annotations url_citation audio tool_call_id""".split()
LEAVES = st.sampled_from([None, True, 0, -1.5, "", "text", "\ud83d", "\0", "<factkeep>", WRONG])
JUNK = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner), max_leaves=8
)
FIELDS = st.dictionaries(st.sampled_from(NAMES[1:]), JUNK, max_size=4)
on_one_server = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


def error_of(response, status):
    assert response.status_code == status
    error = response.json()["error"]
    assert set(error) == {"message", "type", "param", "code"}
    return error


@pytest.mark.parametrize(
    "raw",
    [b"", b"{", b"\xff\xfe", b'{"messages": NaN}', b'{"top_p": 1e999}', pytest.param(b"[" * 200_000, id="deep")],
)
def test_malformed_json_is_refused_and_goes_nowhere(server, upstream, raw):
    response = server.http.post(CHAT, content=raw)
    assert error_of(response, 400)["code"] == "invalid_json"
    assert response.headers["X-Factkeep-Verdict"] == server.exchange(response.headers)["verdict"] == "failed"
    assert upstream.received == []


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"messages": None}, "messages"),
        ({"messages": []}, "messages"),
        ({"messages": "Hi"}, "messages"),
        ({"messages": [*ASKED, "Hi"]}, "messages[1]"),
        ({"messages": [{"content": "Hi"}]}, "messages[0].role"),
        ({"messages": [{"role": "user", "content": 7}]}, "messages[0].content"),
        ({"model": 4}, "model"),
        ({"stream": "yes"}, "stream"),
        ({"n": True}, "n"),
        ({"tools": {}}, "tools"),
        ({"response_format": "json"}, "response_format"),
        ({"user": ["u"]}, "user"),
    ],
)
def test_a_wrong_type_is_refused_by_name(server, upstream, fields, param):
    error = error_of(server.http.post(CHAT, json={"messages": ASKED, **fields}), 400)
    assert error["param"] == param
    assert param in error["message"]
    assert upstream.received == []


def test_a_body_that_is_no_object_is_refused(server):
    assert "object" in error_of(server.http.post(CHAT, json=ASKED), 400)["message"]


def test_an_overlong_user_id_is_refused(server):
    assert "500" in error_of(server.http.post(CHAT, json={"messages": ASKED, "user": "u" * 501}), 400)["message"]


def test_a_body_past_the_limit_is_refused_however_it_is_sent(upstream, tmp_path):
    big = json.dumps({"messages": [{"role": "user", "content": "x" * 5000}]}).encode()
    with serve(upstream.url, tmp_path, max_body_bytes=4000) as server:
        for content, encoding in [(big, "identity"), (iter([big]), "identity"), (gzip.compress(big), "gzip")]:
            response = server.http.post(CHAT, content=content, headers={"Content-Encoding": encoding})
            assert "4000" in error_of(response, 413)["message"]
        assert upstream.received == []
        upstream.says("x" * 5000)
        assert "4000" in error_of(server.chat("Hi").response, 502)["message"]


@pytest.mark.parametrize(
    ("method", "target"),
    [
        ("OPTIONS", "*"),
        ("GET", "/v1/models/../chat"),
        ("GET", "/v1/models/%252e"),
        ("GET", "/v1/factkeep/exchanges/%00"),
    ],
)
def test_an_odd_path_is_refused_and_goes_nowhere(server, upstream, method, target):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request(method, target)
    status = connection.getresponse().status
    connection.close()
    assert status in (400, 404)
    assert upstream.received == []


@on_one_server
@given(st.lists(st.tuples(st.sampled_from(["system", "user", "assistant", "tool"]), FIELDS), max_size=4), JUNK)
def test_no_shape_of_request_crashes_the_proxy(server, messages, junk):
    server.believe(PRICE)
    body = {"messages": [{"role": role, **fields} for role, fields in messages], "tools": [junk], "functions": junk}
    assert server.http.post(CHAT, content=json.dumps(body), headers=server.headers()).status_code in (200, 400)


@on_one_server
@given(FIELDS, st.sampled_from(["", WRONG]), st.booleans())
def test_no_shape_of_reply_crashes_the_proxy(server, upstream, fields, text, stream):
    server.believe(PRICE)
    pieces = [chunk(fields), chunk({"content": text}, "stop")]
    whole = {"choices": [{"message": {"content": text, **fields}}]}
    upstream.answers(streamed(map(frame, pieces)) if stream else plain(whole))
    assert server.chat(ASKED, stream=stream).verdict != "failed"
