"""Two replicas on PostgreSQL and Redis, with each of those lost in turn."""

import contextlib
from types import SimpleNamespace

import pytest

from tests.support.pricing import PRICE, WRONG
from tests.support.server import serve
from tests.support.services import Redis, eventually
from tests.support.tenants import Project, ask, foreign_key, make_token, manage


@pytest.fixture(scope="module")
def _pair(_shared_upstream, tmp_path_factory, postgres):
    with contextlib.ExitStack() as stack:
        redis = Redis(tmp_path_factory.mktemp("redis"))
        redis.start()
        stack.callback(redis.stop)
        settings = {"database_url": postgres.new_database(), "redis_url": redis.url, "secret_key": "only-for-tests"}
        a, b = (stack.enter_context(serve(_shared_upstream.url, tmp_path_factory.mktemp(n), **settings)) for n in "ab")
        yield SimpleNamespace(a=a, b=b, postgres=postgres, redis=redis)


@pytest.fixture
def pair(_pair, upstream):
    return _pair


def test_what_one_replica_made_works_on_the_other_at_once_and_its_changes_follow(pair, upstream):
    upstream_key = foreign_key()
    project = Project(pair.a, upstream_api_key=upstream_key)
    key_id, secret = project.key()
    assert ask(pair.b, secret).status_code == 200
    assert upstream.received[0].headers["Authorization"] == f"Bearer {upstream_key}"
    token = make_token(pair.a, read_only=True)
    assert manage(pair.b, "GET", "/projects", token=token["token"]).status_code == 200
    project.believe(PRICE)
    upstream.says(WRONG)
    project.admin("PATCH", f"/keys/{key_id}", {"policy": {"mode": "observe"}}).raise_for_status()
    eventually(lambda: ask(pair.b, secret).headers["X-Factkeep-Verdict"] == "logged")
    project.admin("DELETE", f"/keys/{key_id}")
    manage(pair.a, "DELETE", f"/tokens/{token['id']}")
    eventually(lambda: ask(pair.b, secret).status_code == 401)
    eventually(lambda: manage(pair.b, "GET", "/token", token=token["token"]).status_code == 401)


def test_a_rate_is_shared_through_redis_and_kept_by_each_replica_without_it(pair):
    project = Project(pair.a)

    def two_calls():
        _, secret = project.key(requests_per_minute=1)
        return secret, [ask(each, secret).status_code for each in (pair.a, pair.b)]

    # A busy machine can make Redis look lost for a moment.
    eventually(lambda: two_calls()[1] == [200, 429])
    pair.redis.stop()
    try:
        secret, first = two_calls()
        assert (first, [ask(each, secret).status_code for each in (pair.a, pair.b)]) == ([200, 200], [429, 429])
    finally:
        pair.redis.start()
    eventually(lambda: two_calls()[1] == [200, 429])


def test_keys_hold_from_memory_while_the_database_is_down(pair, upstream):
    project = Project(pair.a)
    project.believe(PRICE)
    (key_id, secret), token = project.key(), make_token(pair.a)["token"]
    upstream.says(WRONG)
    pair.postgres.stop()
    try:
        assert ask(pair.a, secret).headers["X-Factkeep-Verdict"] == "blocked"
        assert ask(pair.a, "sk-unknown").status_code == 401
        assert project.admin("DELETE", f"/keys/{key_id}", token=token).status_code == 503
    finally:
        pair.postgres.start()
    eventually(lambda: project.admin("DELETE", f"/keys/{key_id}").status_code == 200)
    eventually(lambda: {ask(each, secret).status_code for each in (pair.a, pair.b)} == {401})
