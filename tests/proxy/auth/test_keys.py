"""Keys: who gets in, as whom, under which policy and how often."""

import openai
import pytest

from tests.support.pricing import ASKED, PRICE, WRONG
from tests.support.server import TOKEN
from tests.support.tenants import Project, ask, bearer, foreign_key
from tests.support.upstream import plain


def verdict(reply):
    return reply.headers["X-Factkeep-Verdict"]


def test_a_key_sees_only_its_projects_beliefs(keyed, project, upstream):
    project.believe(PRICE)
    upstream.says(WRONG)
    own, other = ask(keyed, project.key()[1]), ask(keyed, Project(keyed).key()[1])
    assert (verdict(own), verdict(other)) == ("blocked", "passed")
    assert [b"$49" in sent.raw for sent in upstream.received] == [True, False]
    assert project.admin("GET", f"/exchanges/{other.headers['X-Factkeep-Exchange']}").status_code == 404


@pytest.mark.parametrize("secret", [None, "sk-unknown", "fkk_" + "a" * 43, TOKEN])
@pytest.mark.parametrize("route", ["POST /v1/chat/completions", "GET /v1/models", "OPTIONS /v1/models"])
def test_a_caller_without_a_valid_key_gets_401_and_reaches_nothing(keyed, upstream, secret, route):
    answer = keyed.http.request(*route.split(), headers=bearer(secret) if secret else {})
    assert (answer.status_code, answer.json()["error"]["code"], upstream.received) == (401, "invalid_api_key", [])


@pytest.mark.parametrize("header", ["api-key", "x-api-key", "X-Factkeep-Key", "Authorization"])
def test_an_issued_key_works_in_any_key_header_and_never_goes_upstream(keyed, project, upstream, header):
    _, secret = project.key()
    assert ask(keyed, None, {header: secret}).status_code == 200
    assert secret not in str(upstream.received[0].headers)


def test_no_key_of_ours_goes_upstream_in_any_header_or_the_query(keyed, project, upstream):
    revoked_id, revoked = project.key()
    project.admin("DELETE", f"/keys/{revoked_id}")
    _, secret = project.key()
    upstream.answers(plain({}))
    headers = bearer(secret) | {"x-api-key": revoked, "X-Note": f"key={secret};", "api-key": TOKEN, "X-Kept": "yes"}
    keyed.http.get(f"/v1/models?a=1&key={secret}&b=2", headers=headers).raise_for_status()
    (sent,) = upstream.received
    assert (sent.path, sent.headers["X-Kept"]) == ("/v1/models?a=1&b=2", "yes")
    assert not [each for each in (secret, revoked, TOKEN) if each in str(sent.headers)]


def test_an_app_may_keep_its_upstream_key_beside_an_issued_one(keyed, project, upstream):
    assert ask(keyed, "sk-own", {"X-Factkeep-Key": project.key()[1]}).status_code == 200
    assert upstream.received[0].headers["Authorization"] == "Bearer sk-own"


def test_an_existing_key_is_forwarded_and_belongs_to_one_project_at_a_time(keyed, project, upstream):
    secret, other = foreign_key(), Project(keyed)
    key_id, _ = project.key(existing=secret)
    assert project.exchange(ask(keyed, secret))["key_id"] == key_id
    assert upstream.received[0].headers["Authorization"] == f"Bearer {secret}"
    again = project.admin("POST", "/keys", {"existing": secret})
    assert (again.status_code, again.json()["id"], again.json()["key"]) == (200, key_id, None)
    assert project.admin("POST", "/keys", {"existing": secret, "user": "ann"}).status_code == 409
    assert other.admin("POST", "/keys", {"existing": secret}).status_code == 409
    assert other.admin("DELETE", f"/keys/{key_id}").status_code == 404
    project.admin("DELETE", f"/keys/{key_id}")
    moved_id, _ = other.key(existing=secret)
    assert other.exchange(ask(keyed, secret))["key_id"] == moved_id


def test_a_revoked_key_is_refused_at_once_and_stays_listed(keyed, project):
    key_id, secret = project.key()
    first, second = (project.admin("DELETE", f"/keys/{key_id}").json() for _ in range(2))
    assert ask(keyed, secret).status_code == 401
    assert first["revoked_at"]
    assert project.read("/keys")["data"] == [first] == [second]
    assert project.admin("PATCH", f"/keys/{key_id}", {"label": "x"}).status_code == 409


def test_no_secret_is_stored_logged_listed_or_entered_in_the_ledger(keyed, project):
    project.admin("PATCH", "/policy", {"user_headers": ["Authorization"]}).raise_for_status()
    keys = [project.key(label="a"), project.key(existing=foreign_key())]
    for key_id, secret in keys:
        assert project.exchange(ask(keyed, secret))["user"] is None
        project.admin("PATCH", f"/keys/{key_id}", {"label": "b"})
        project.admin("DELETE", f"/keys/{key_id}")
    kinds = [entry["kind"] for entry in project.read("/ledger")["data"] if entry["kind"].startswith("key.")]
    assert kinds == ["key.created"] * 2 + ["key.changed", "key.revoked"] * 2
    seen = b"".join(file.read_bytes() for file in keyed.log.parent.rglob("*") if file.is_file())
    seen += project.admin("GET", "/keys").content + project.admin("GET", "/ledger").content
    assert [(key_id.encode() in seen, secret.encode() in seen) for key_id, secret in keys] == [(True, False)] * 2


def test_a_tied_key_is_its_user_whoever_the_request_names(keyed, project, upstream):
    project.believe("Bob's locker code is 4411.", user="bob")
    _, secret = project.key(user="ann")
    reply = ask(keyed, secret, {"X-Factkeep-User": "bob"}, user="bob", safety_identifier="bob")
    assert project.exchange(reply)["user"] == "ann"
    assert b"4411" not in upstream.received[0].raw
    path = f"/v1/factkeep/exchanges/{reply.headers['X-Factkeep-Exchange']}"
    assert keyed.http.get(path, headers={"api-key": secret, "X-Factkeep-User": "bob"}).status_code == 200
    assert keyed.http.get(path, headers=bearer(project.key(user="ann")[1])).status_code == 404


def test_a_fleet_moves_to_enforce_one_key_at_a_time(keyed, project, upstream):
    project.believe(PRICE)
    project.admin("PATCH", "/policy", {"mode": "observe"})
    (_, waiting), (moved_id, moved) = project.key(), project.key(label="shop", policy={"mode": "enforce"})
    upstream.says(WRONG)
    assert [verdict(ask(keyed, each)) for each in (moved, waiting, moved)] == ["blocked", "logged", "blocked"]
    assert project.exchange(ask(keyed, moved))["key_label"] == "shop"
    project.admin("PATCH", "/policy", {"checks": {"contradiction": "annotate"}})
    assert verdict(ask(keyed, moved)) == "annotated"
    assert project.admin("PATCH", f"/keys/{moved_id}", {"policy": None}).json()["label"] == "shop"
    assert verdict(ask(keyed, moved)) == "logged"


def test_an_overlay_reaches_learning_and_routes_too(keyed, project):
    _, secret = project.key(policy={"learning": {"enabled": False}, "unguarded_routes": "unchecked"})
    said = {"messages": [{"role": "user", "content": "I live in Lisbon."}], "user": "ann"}
    assert project.exchange(ask(keyed, secret, **said))["learned"] == []
    assert project.exchange(ask(keyed, project.key()[1], **said))["learned"] != []
    assert verdict(keyed.http.post("/v1/completions", json={}, headers=bearer(secret))) == "unchecked"


def test_a_policy_that_would_break_an_overlay_is_refused(project):
    key_id, _ = project.key(policy={"annotate_reliability": 0.7})
    refused = project.admin("PATCH", "/policy", {"block_reliability": 0.6})
    assert (refused.status_code, key_id in refused.text) == (409, True)
    project.admin("DELETE", f"/keys/{key_id}")
    assert project.admin("PATCH", "/policy", {"block_reliability": 0.6}).status_code == 200


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ({"policy": {"mode": "loud"}}, "policy.mode"),
        ({"policy": {"checks": {"figur": None}}}, "policy.checks.figur"),
        ({"policy": {"annotate_reliability": 0.9}}, "policy"),
        ({"policy": {"retention_days": 1}}, "policy.retention_days"),
        ({"requests_per_minute": 0}, "requests_per_minute"),
        ({"user": ""}, "user"),
        ({"existing": ""}, "existing"),
        ({"existing": "two words"}, "existing"),
        ({"existing": "fkk_" + "a" * 43}, "existing"),
        ({"existing": "fkk_short"}, "existing"),
        ({"existing": TOKEN}, "existing"),
    ],
)
def test_bad_terms_are_named_and_make_no_key(project, body, place):
    answer = project.admin("POST", "/keys", body)
    assert (answer.status_code, answer.json()["error"]["param"]) == (422, place)
    assert project.read("/keys")["data"] == []


def test_past_its_rate_a_key_gets_the_429_that_the_sdk_knows(keyed, project, upstream):
    key_id, secret = project.key(requests_per_minute=1)
    with openai.OpenAI(base_url=f"{keyed.url}/v1", api_key=secret, max_retries=0) as client:
        client.chat.completions.create(model="m", messages=ASKED)
        with pytest.raises(openai.RateLimitError) as raised:
            client.chat.completions.create(model="m", messages=ASKED)
    assert raised.value.code == "rate_limit_exceeded"
    assert 1 <= int(raised.value.response.headers["Retry-After"]) <= 60
    assert len(upstream.received) == 1
    assert ask(keyed, project.key(requests_per_minute=1)[1]).status_code == 200
    project.admin("PATCH", f"/keys/{key_id}", {"requests_per_minute": None})
    assert ask(keyed, secret).status_code == 200


def test_a_web_page_with_a_key_may_call_under_any_name(keyed, project, upstream):
    page = {"Origin": "https://app.example", "Host": "llm.example"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    preflight = keyed.http.options("/v1/chat/completions", headers=page | asking)
    assert (preflight.headers["Access-Control-Allow-Headers"], upstream.received) == ("authorization", [])
    assert ask(keyed, project.key()[1], page).status_code == 200
