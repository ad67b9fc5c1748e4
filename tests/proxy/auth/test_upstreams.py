"""Each project's upstream, and who may see or reach what with its key."""

import contextlib
import gzip

import pytest

from tests.support.server import serve
from tests.support.tenants import Project, ask, bearer, foreign_key, manage
from tests.support.upstream import Answer, Upstream, plain

SERVERS_KEY = "sk-for-the-whole-server"
STORED = """GET:files POST:files GET:files/f/content POST:uploads POST:vector_stores/v/search GET:fine_tuning/jobs
GET:videos/v POST:batches GET:threads/t GET:assistants GET:chat/completions DELETE:models/ft:a POST:audio/voices
POST:messages/batches GET:Files GET:/files GET:openai/deployments/d/files""".split()
STATELESS = "GET:models POST:embeddings POST:audio/speech POST:images/generations POST:completions".split()


@pytest.fixture(scope="module")
def _paying(_shared_upstream, tmp_path_factory):
    settings = {"upstream_api_key": SERVERS_KEY, "secret_key": "only-for-tests", "log_level": "debug"}
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("paying"), **settings) as server:
        yield server


@pytest.fixture
def paying(_paying, upstream):
    """A server with an upstream key of its own."""
    return _paying


@pytest.fixture
def elsewhere():
    with contextlib.closing(Upstream()) as other:
        yield other


def statuses(server, secret, routes):
    calls = [route.split(":", 1) for route in routes]
    return {server.http.request(verb, f"/v1/{path}", headers=bearer(secret)).status_code for verb, path in calls}


def test_the_servers_key_replaces_the_callers_and_goes_to_no_other_host(paying, upstream, elsewhere):
    own = foreign_key()
    ask(paying, Project(paying).key(existing=foreign_key())[1])
    ask(paying, Project(paying, upstream=upstream.url).key()[1])
    away = Project(paying, upstream=elsewhere.url)
    ask(paying, away.key()[1])
    ask(paying, away.key(existing=own)[1])
    assert [sent.headers["Authorization"] for sent in upstream.received] == [f"Bearer {SERVERS_KEY}"] * 2
    assert [sent.headers["Authorization"] for sent in elsewhere.received] == [None, f"Bearer {own}"]


def test_a_projects_secrets_go_upstream_and_nowhere_else(paying, elsewhere):
    secret = foreign_key()
    project = Project(paying, upstream=f"{elsewhere.url}?code=hidden-in-query", upstream_api_key=secret)
    ask(paying, project.key(existing=foreign_key())[1]).raise_for_status()
    (sent,) = elsewhere.received
    assert (sent.path, sent.headers["Authorization"]) == (
        "/v1/chat/completions?code=hidden-in-query",
        f"Bearer {secret}",
    )
    assert (project.read("")["upstream"], project.read("")["has_upstream_api_key"]) == (elsewhere.url, True)
    shown = manage(paying, "GET", "/projects").text + project.admin("GET", "/ledger").text + paying.log.read_text()
    assert (project.name in shown, secret in shown, "hidden-in-query" in shown) == (True, False, False)
    assert not [
        file for file in paying.log.parent.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()
    ]


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/embeddings"])
def test_an_upstream_error_that_quotes_the_key_is_masked(paying, upstream, path):
    body = gzip.compress(b'{"error": {"message": "Bad key %s."}}' % SERVERS_KEY.encode())
    upstream.answers(Answer([body], 401, {"Content-Encoding": "gzip", "X-Why": SERVERS_KEY}))
    sent = {"messages": [{"role": "user", "content": "Hi"}]}
    answer = paying.http.post(path, json=sent, headers=bearer(Project(paying).key()[1]))
    assert (answer.status_code, answer.json()["error"]["message"]) == (401, "Bad key [upstream key].")
    assert answer.headers["X-Why"] == "[upstream key]"


def test_a_stored_key_does_not_follow_the_project_to_another_host(paying, upstream, elsewhere):
    project = Project(paying, upstream_api_key=foreign_key())
    assert project.admin("PUT", "", {}).json()["has_upstream_api_key"]
    assert project.admin("PUT", "", {"upstream": elsewhere.url}).status_code == 422
    project.admin("PUT", "", {"upstream": elsewhere.url, "upstream_api_key": None}).raise_for_status()
    ask(paying, project.key()[1])
    assert (elsewhere.received[0].headers["Authorization"], upstream.received) == (None, [])


def test_a_caller_cannot_choose_the_host(paying, upstream, elsewhere):
    place, (_, secret) = f"127.0.0.1:{elsewhere.server_port}", Project(paying).key()
    upstream.answers(plain({}))
    headers = bearer(secret) | {"Host": place, "X-Forwarded-Host": place, "X-Factkeep-Upstream": elsewhere.url}
    for path in ("/v1/models", f"/v1/models/@{place}", f"/v1/models//{place}", f"/openai/deployments/@{place}/models"):
        assert paying.http.get(path, headers=headers).status_code == 200
    assert (len(upstream.received), elsewhere.received) == (4, [])
    assert place not in str(upstream.received[0].headers)
    assert paying.http.request("TRACE", "/v1/embeddings", headers=headers).status_code == 403


def test_stored_objects_are_reachable_only_while_the_upstream_key_is_the_projects_alone(paying, upstream):
    upstream.answers(plain({}))
    project, own = Project(paying), foreign_key()
    project.admin("PATCH", "/policy", {"unguarded_routes": "unchecked"})
    _, secret = project.key()
    assert (statuses(paying, secret, STORED), upstream.received) == ({403}, [])
    assert statuses(paying, secret, STATELESS) == {200}
    project.admin("PUT", "", {"upstream_api_key": own})
    assert statuses(paying, secret, STORED) == {200}
    assert statuses(paying, project.key(user="ann")[1], STORED) == {403}
    Project(paying, upstream_api_key=own)
    assert statuses(paying, secret, STORED) == {403}


def test_with_no_upstream_key_only_a_forwarded_key_reaches_stored_objects(keyed, project, upstream):
    upstream.answers(plain({}))
    assert statuses(keyed, project.key(existing=foreign_key())[1], ["GET:files"]) == {200}
    assert statuses(keyed, project.key()[1], ["GET:files"]) == {403}


def test_a_key_that_cannot_be_decrypted_fails_plainly_and_is_not_replaced_by_another(paying, upstream):
    project = Project(paying, upstream_api_key=foreign_key())
    _, secret = project.key()
    with serve(upstream.url, paying.log.parent, upstream_api_key=SERVERS_KEY, secret_key="another") as other:
        assert (ask(other, secret).json()["error"]["code"], upstream.received) == ("upstream_key_unreadable", [])


@pytest.mark.parametrize(
    "url",
    ["", "localhost:1", "ftp://localhost", "http://", "http://a:b@localhost", "http://[", "http://localhost:99999"],
)
def test_a_bad_upstream_makes_no_project(keyed, url):
    assert manage(keyed, "PUT", "/projects/never", {"upstream": url}).status_code == 422
    assert manage(keyed, "GET", "/projects/never").status_code == 404


def test_a_project_is_made_once_under_a_plain_name(keyed):
    assert [manage(keyed, "PUT", "/projects/Shop-1", {}).status_code for _ in range(2)] == [201, 200]
    assert {manage(keyed, "PUT", f"/projects/{name}", {}).status_code for name in ("a b", "a%0A", "-", "a" * 101)} == {
        422
    }
    assert manage(keyed, "POST", "/projects/absent/keys", {}).status_code == 404
