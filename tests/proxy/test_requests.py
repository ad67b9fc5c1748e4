"""What reaches the upstream."""

import gzip
import json
import re

import pytest

from tests.support.pricing import ASKED, PRICE
from tests.support.server import TOKEN, serve
from tests.support.upstream import tool_call

CHAT = "/v1/chat/completions"
BODY = {"model": "scripted", "messages": ASKED}
USER = {"role": "user", "content": "Go on."}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 2_000_000}}
SIGNED_CALL = {**tool_call("f", {}), "extra_content": {"google": {"thought_signature": "c2ln"}}}
FORMS = {
    "unknown fields": {"messages": [{**USER, "x": None}], "vendor": {"a": [None]}, "seed": 2**70, "stop": None},
    "every role": {
        "messages": [{"role": role, "content": "x"} for role in "developer system assistant function tool user".split()]
    },
    "null and absent content": {"messages": [{"role": "assistant", "content": None}, {"role": "assistant"}, USER]},
    "an image": {"messages": [{"role": "user", "content": [{"type": "text", "text": "See."}, IMAGE]}]},
    "cache marks": {
        "messages": [
            {"role": "system", "content": [{"type": "text", "text": "x", "prompt_cache_breakpoint": {}}]},
            {"role": "user", "content": [{"type": "text", "text": "y", "cache_control": {"type": "ephemeral"}}]},
        ]
    },
    "a call with no type or id": {
        "messages": [
            USER,
            {"role": "assistant", "tool_calls": [{"id": "", "function": {"name": "f", "arguments": "{"}}]},
            {"role": "tool", "tool_call_id": "", "content": "x"},
        ]
    },
    "a legacy call": {
        "messages": [
            USER,
            {"role": "assistant", "content": None, "function_call": {"name": "f", "arguments": "{}"}},
            {"role": "function", "name": "f", "content": "x"},
        ],
        "functions": [{"name": "f"}],
    },
    "reasoning": {
        "messages": [
            USER,
            {"role": "assistant", "reasoning_content": "Hm.", "reasoning_details": [{}], "tool_calls": [SIGNED_CALL]},
            {"role": "tool", "tool_call_id": "call_1", "content": "x"},
        ]
    },
    "a prefill": {"messages": [USER, {"role": "assistant", "content": "Well,", "prefix": True}]},
    "a stream with no options": {"messages": [USER], "stream": True},
    "a stream with options": {"messages": [USER], "stream": True, "stream_options": {"include_usage": True}},
    "half a surrogate pair": {"messages": [{"role": "user", "content": "Cut \ud83d \0"}], "model": "\udc00"},
}


def without_block(value):
    if isinstance(value, dict):
        return {name: without_block(item) for name, item in value.items()}
    if isinstance(value, list):
        return [item for item in map(without_block, value) if item != {"type": "text", "text": ""}]
    return (
        re.sub(r"\A<factkeep>.*</factkeep>\n\n|\n\n<factkeep>.*</factkeep>\Z", "", value, flags=re.S)
        if isinstance(value, str)
        else value
    )


@pytest.mark.parametrize("form", FORMS)
def test_a_request_gains_the_block_and_changes_in_no_other_way(server, upstream, form):
    server.believe(PRICE)
    response = server.http.post(CHAT, content=json.dumps(FORMS[form]), headers=server.headers())
    (sent,) = upstream.received
    assert response.status_code == 200
    assert sent.raw.count(b"<factkeep>") == 1
    assert json.dumps(without_block(sent.body)) == json.dumps(FORMS[form])


def test_with_nothing_on_record_the_request_is_forwarded_byte_for_byte(server, upstream):
    raw = json.dumps(BODY, indent=3).encode()
    server.http.post(CHAT, content=raw, headers=server.headers())
    assert upstream.received[0].raw == raw


def test_a_compressed_request_goes_upstream_decoded(server, upstream):
    packed = gzip.compress(json.dumps(BODY).encode())
    server.http.post(CHAT, content=packed, headers={**server.headers(), "Content-Encoding": "gzip"})
    assert (upstream.received[0].body, upstream.received[0].headers["Content-Encoding"]) == (BODY, None)


def test_the_callers_headers_go_upstream_but_not_ours_or_its_cookies(server, upstream):
    extra = {"OpenAI-Organization": "org-1", "Cookie": "a=b", "Accept-Encoding": "br"}
    server.http.post(CHAT, json=BODY, headers=server.headers("c1") | extra)
    headers = upstream.received[0].headers
    assert (headers["Authorization"], headers["OpenAI-Organization"]) == ("Bearer caller-key", "org-1")
    assert (headers["Host"], headers["Accept-Encoding"]) == (f"127.0.0.1:{upstream.server_port}", "identity")
    assert [name for name in headers if name.lower().startswith(("x-factkeep", "cookie"))] == []


def test_the_admin_token_never_goes_upstream(server, upstream):
    server.http.post(CHAT, json=BODY, headers={"Authorization": f"Bearer {TOKEN}", "api-key": TOKEN})
    assert TOKEN not in str(upstream.received[0].headers)


def test_the_operators_key_replaces_the_callers_in_the_callers_style(upstream, tmp_path):
    with serve(upstream.url, tmp_path, upstream_api_key="ours") as server:
        server.http.post(CHAT, json=BODY, headers={"Authorization": "Bearer theirs"})
        server.http.post("/openai/deployments/d/chat/completions", json=BODY, headers={"api-key": "theirs"})
    keys = [(sent.headers["Authorization"], sent.headers["api-key"]) for sent in upstream.received]
    assert keys == [("Bearer ours", None), (None, "ours")]
