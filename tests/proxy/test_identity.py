"""Whose exchange it is, and who may read it."""

import pytest

from tests.support.pricing import ASKED, PRICE, WRONG, arrange

USER_SOURCES = ["X-Factkeep-User", "X-App-User", "safety_identifier", "user", "default"]


def exchange_for(server, headers, **fields):
    response = server.http.post("/v1/chat/completions", json={"messages": ASKED, **fields}, headers=headers)
    return server.exchange(response.headers)


@pytest.mark.parametrize("absent", range(len(USER_SOURCES)))
def test_the_first_name_for_the_user_wins_and_an_empty_one_is_none(server, absent):
    server.policy(user_headers=["X-App-User"], default_user="default")
    given = {name: "" if at < absent else name for at, name in enumerate(USER_SOURCES)}
    headers = {name: given[name] for name in USER_SOURCES[:2]}
    exchange = exchange_for(server, headers, safety_identifier=given["safety_identifier"], user=given["user"])
    assert exchange["user"] == USER_SOURCES[absent]


def test_a_cache_key_or_an_unlisted_header_names_no_one(server):
    assert exchange_for(server, {"X-OpenWebUI-User-Id": "u"}, prompt_cache_key="u")["user"] is None


@pytest.mark.parametrize(("ours", "expected"), [("c1", "c1"), ("", "c2")])
def test_our_conversation_header_outranks_the_policys(server, ours, expected):
    server.policy(conversation_headers=["X-App-Chat"])
    assert exchange_for(server, {"X-Factkeep-Conversation": ours, "X-App-Chat": "c2"})["conversation"] == expected


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("verdict", ["passed", "annotated", "blocked"])
def test_a_conversation_with_no_id_is_recognised_from_its_history(server, upstream, stream, verdict):
    upstream.says(f"Hello there. {arrange(server, verdict)}", "Hello.")
    first = server.chat(ASKED, stream=stream)
    history = [*ASKED, {"role": "assistant", "content": first.text}, {"role": "user", "content": "Thanks."}]
    assert server.chat(history).exchange["conversation"] == first.exchange["conversation"]
    server.become_new_user()
    assert server.chat(history).exchange["conversation"] != first.exchange["conversation"]


def test_one_users_belief_neither_reaches_nor_binds_another(server, upstream):
    server.believe(PRICE)
    server.become_new_user()
    upstream.says(WRONG)
    assert server.chat(ASKED).text == WRONG
    assert b"$49" not in upstream.received[0].raw


@pytest.mark.parametrize("verdict", ["passed", "blocked"])
def test_a_caller_reads_its_own_verdict_at_once(server, upstream, verdict):
    upstream.says(arrange(server, verdict))
    reply = server.http.post("/v1/chat/completions", json={"messages": ASKED, "stream": True}, headers=server.headers())
    own = server.http.get(f"/v1/factkeep/exchanges/{reply.headers['X-Factkeep-Exchange']}", headers=server.headers())
    assert own.json()["verdict"] == verdict
    assert ("contradiction" in [finding["check"] for finding in own.json()["findings"]]) == (verdict == "blocked")


@pytest.mark.parametrize("other", [{"Authorization": "Bearer another-key"}, {"X-Factkeep-User": "someone-else"}])
def test_another_callers_exchange_looks_like_one_that_does_not_exist(server, other):
    exchange_id = server.chat(ASKED).exchange["id"]
    theirs = server.http.get(f"/v1/factkeep/exchanges/{exchange_id}", headers=server.headers() | other)
    missing = server.http.get("/v1/factkeep/exchanges/exc_0", headers=server.headers())
    assert (theirs.status_code, theirs.text.replace(exchange_id, "exc_0")) == (404, missing.text)


def test_a_malformed_origin_is_refused_and_is_no_crash(server):
    response = server.http.post("/v1/chat/completions", json={"messages": ASKED}, headers={"Origin": "http://["})
    assert response.status_code == 403


def test_a_caller_with_another_x_api_key_cannot_read_an_exchange(server):
    reply = server.http.post("/v1/chat/completions", json={"messages": ASKED}, headers={"x-api-key": "mine"})
    path = f"/v1/factkeep/exchanges/{reply.headers['X-Factkeep-Exchange']}"
    assert server.http.get(path, headers={"x-api-key": "theirs"}).status_code == 404
