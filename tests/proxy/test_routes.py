"""Which routes are guarded, relayed and refused."""

import gzip
from threading import Event

import httpx
import pytest

from factkeep.proxy.paths import classify, upstream_path
from tests.support.pricing import ASKED, WRONG, arrange
from tests.support.upstream import Answer, plain

UNGUARDED = [
    ("POST", "/v1/completions"),
    ("POST", "/v1/batches"),
    ("GET", "/v1/chat/completions/c1"),
    ("POST", "/v1/new"),
]


@pytest.mark.parametrize(
    "path", ["/chat/completions", "/v1/chat/completions/", "/openai/v1/chat/completions", "/v1/chat/%63ompletions"]
)
def test_every_spelling_of_the_chat_route_is_guarded(server, upstream, path):
    upstream.says(arrange(server, "blocked"))
    response = server.http.post(path, json={"messages": ASKED}, headers=server.headers())
    assert response.headers["X-Factkeep-Verdict"] == "blocked"


@pytest.mark.parametrize(
    ("base", "path", "expected"),
    [
        ("/api/v1/", "/v1/chat/completions", "/api/v1/chat/completions"),
        ("/", "/v1/models", "/models"),
        ("/openai/v1", "/openai/deployments/d/embeddings", "/openai/deployments/d/embeddings"),
        ("/openai/deployments/fixed", "/openai/deployments/d/embeddings", "/openai/deployments/d/embeddings"),
        ("/gw/deployments/fixed", "/openai/deployments/d/embeddings", "/gw/deployments/d/embeddings"),
        ("/openai", "/openai/v1/chat/completions", "/openai/v1/chat/completions"),
        ("/team/openai/deployments/fixed", "/openai/v1/responses", "/team/openai/v1/responses"),
        ("/v1", "/openai/v1/responses", "/v1/responses"),
        ("/v1beta/openai", "/openai/v1/chat/completions", "/v1beta/openai/chat/completions"),
        ("/openai/v1", "/openai/responses", "/openai/v1/responses"),
        ("/openai/deployments/fixed", "/v1/chat/completions", "/openai/deployments/fixed/chat/completions"),
    ],
)
def test_a_route_is_placed_under_the_upstreams_base_url(base, path, expected):
    assert upstream_path(base, classify("POST", path, path.encode())) == expected


@pytest.mark.parametrize(
    ("base", "path", "has_api_version", "expected"),
    [
        ("/", "/openai/v1/responses", False, "/openai/v1/responses"),
        ("/openai", "/v1/chat/completions", False, "/openai/v1/chat/completions"),
        ("/openai", "/v1/responses", True, "/openai/responses"),
        ("/openai/v1", "/openai/responses", True, "/openai/responses"),
        ("/openai/v1", "/v1/responses", True, "/openai/v1/responses"),
        ("/openai/deployments/fixed", "/openai/models", True, "/openai/models"),
        ("/models", "/v1/chat/completions", True, "/models/chat/completions"),
    ],
)
def test_either_of_azures_apis_is_reached_from_any_base_url(base, path, has_api_version, expected):
    assert upstream_path(base, classify("POST", path, path.encode()), True, has_api_version) == expected


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/v1/models"),
        ("GET", "/v1/models/org/name:7b"),
        ("GET", "/v1/models/org%2Fname"),
        ("POST", "/v1/embeddings"),
        ("POST", "/v1/images/generations"),
        ("GET", "/v1/files?purpose=fine-tune&after=a%20b"),
        ("DELETE", "/v1/files/file-1"),
        ("OPTIONS", "/v1/chat/completions"),
    ],
)
def test_routes_that_generate_no_chat_text_are_relayed_as_they_are(server, upstream, method, path):
    body = b'{ "input": "<factkeep>" }' if method == "POST" else b""
    upstream.answers(Answer([b"\x00\xff"], 201, {"Content-Type": "x/y", "x-request-id": "req_1"}))
    response = server.http.request(method, path, content=body, headers=server.headers())
    (sent,) = upstream.received
    assert (sent.method, sent.path, sent.raw, sent.headers["Authorization"]) == (
        method,
        path,
        body,
        "Bearer caller-key",
    )
    assert (response.status_code, response.content, response.headers["x-request-id"]) == (201, b"\x00\xff", "req_1")


@pytest.mark.parametrize("chunked", [False, True])
def test_a_multipart_upload_arrives_intact(server, upstream, chunked):
    form = httpx.Request("POST", server.url, files={"file": ("a.wav", bytes(range(256)) * 8000)}, data={"model": "m"})
    body, kind = form.read(), form.headers["Content-Type"]
    upstream.answers(plain({"text": "Hello."}))
    content = iter([body[:999], body[999:]]) if chunked else body
    response = server.http.post("/v1/audio/transcriptions", content=content, headers={"Content-Type": kind})
    assert response.json() == {"text": "Hello."}
    assert (upstream.received[0].raw == body, upstream.received[0].headers["Content-Type"]) == (True, kind)


def test_a_relayed_reply_stays_compressed(server, upstream):
    upstream.answers(Answer([gzip.compress(b"{}")], headers={"Content-Encoding": "gzip"}))
    response = server.http.get("/v1/models")
    assert (response.headers["Content-Encoding"], response.json()) == ("gzip", {})


def test_a_download_flows_as_it_comes_and_does_not_look_whole_when_cut(server, upstream):
    gate = Event()
    upstream.answers(Answer([b"first", gate], cut=True))
    with server.http.stream("GET", "/v1/files/file-1/content") as response:
        pieces = response.iter_raw()
        assert next(pieces) == b"first"
        gate.set()
        with pytest.raises(httpx.RemoteProtocolError):
            next(pieces)


@pytest.mark.parametrize(("method", "path"), UNGUARDED)
def test_other_routes_are_refused_with_the_way_out(server, upstream, method, path):
    response = server.http.request(method, path, json={})
    assert (response.status_code, response.json()["error"]["code"]) == (400, "unguarded_route")
    assert "unguarded_routes" in response.json()["error"]["message"]
    assert upstream.received == []


@pytest.mark.parametrize(("status", "verdict"), [(200, "unchecked"), (429, "failed")])
def test_the_policy_may_let_them_through_and_says_so(server, upstream, status, verdict):
    server.policy(unguarded_routes="unchecked")
    upstream.answers(plain({"text": WRONG}, status))
    response = server.http.post("/v1/completions", json={"prompt": "Hi"}, headers=server.headers())
    assert (response.status_code, response.json()) == (status, {"text": WRONG})
    assert response.headers["X-Factkeep-Verdict"] == server.exchange(response.headers)["verdict"] == verdict


@pytest.mark.parametrize(
    ("origin", "status"), [("https://example.com", 403), ("null", 403), ("http://localhost:3000", 200)]
)
def test_only_a_local_web_page_may_call(server, origin, status):
    response = server.http.post("/v1/chat/completions", json={"messages": ASKED}, headers={"Origin": origin})
    assert response.status_code == status
