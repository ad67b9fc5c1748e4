import json

import pytest

from tests.support.pricing import PRICE, QUESTION
from tests.support.server import serve
from tests.support.services import eventually
from tests.support.upstream import Answer, Upstream, plain, tool_call

RAISED = "The Pro plan costs $59 per month."


def doubts(node, **params):
    return node.read("/doubts", user=node.user, **params)["data"]


def blog(node):
    node.admin("PUT", "/sources/blog", {"kind": "web", "reliability": 0.6}).raise_for_status()
    return "blog"


def looked_up(result, tool="get_pricing"):
    return [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": None, "tool_calls": [tool_call(tool, {"plan": "Pro plan"})]},
        {
            "role": "tool",
            "tool_call_id": "call_1",
            "content": result if isinstance(result, str) else json.dumps(result),
        },
    ]


def test_a_newer_weaker_post_puts_a_strong_belief_in_doubt_until_it_is_confirmed(node):
    strong = node.believe(PRICE)
    node.believe("The Pro plan costs $29 per month.", source=blog(node), as_of="2020-01-01")
    assert doubts(node) == []
    weak, _ = (node.believe(RAISED, source="blog") for _ in range(2))
    (doubt,) = doubts(node)
    assert (doubt["kind"], doubt["belief_id"], doubt["rival_id"]) == ("challenged", strong["id"], weak["id"])
    assert node.read(f"/beliefs/{strong['id']}/why")["doubts"] == [doubt["id"]]
    node.believe(PRICE, source="blog")
    assert len(doubts(node)) == 1
    node.believe(PRICE)
    assert doubts(node) == []
    assert doubts(node, status="settled")[0]["closed_reason"] == f"operator confirmed {strong['handle']}."
    node.believe(RAISED, source="blog")
    assert len(doubts(node)) == 1


def test_a_dismissed_doubt_is_not_raised_by_the_same_evidence(node):
    belief = node.believe(PRICE)
    node.believe(RAISED, source=blog(node))
    path = f"/doubts/{doubts(node)[0]['id']}/dismiss"
    assert node.admin("POST", path, {"reason": "The blog is wrong."}).json()["status"] == "dismissed"
    assert node.admin("POST", path, {"reason": "Again."}).status_code == 409
    assert node.admin("POST", "/doubts/none/dismiss", {"reason": "Unknown."}).status_code == 404
    node.believe(RAISED, source="blog")
    assert doubts(node) == []
    closed = node.read("/ledger", belief_id=belief["id"], kind="doubt.closed")["data"]
    assert [(entry["actor"], entry["reason"]) for entry in closed] == [("admin", "The blog is wrong.")]


@pytest.mark.parametrize(
    "result",
    [RAISED, {"plan": "Pro plan", "price": "$59 per month"}, {"name": "Pro", "price": 59}, {"price": "$59/month"}],
)
def test_a_tool_result_that_disagrees_queues_the_belief_that_blocks_its_answer(node, model, result):
    belief = node.believe(PRICE)
    model.says(RAISED)
    reply = node.chat(looked_up(result))
    node.chat(looked_up(result))
    assert [(d["kind"], d["belief_id"], d["exchange_id"]) for d in doubts(node)] == [
        ("challenged", belief["id"], reply.exchange["id"])
    ]
    assert reply.verdict == "blocked"
    node.believe(RAISED)
    assert (doubts(node), node.chat(looked_up(result)).verdict) == ([], "passed")


def test_a_result_with_another_name_for_a_role_is_a_challenge(node, model):
    node.believe("The CEO of Acme is Ann Lee.")
    node.chat(looked_up("The CEO of Acme is Bo Chen.", "web_search"))
    assert "Bo Chen" in doubts(node)[0]["reason"]


@pytest.mark.parametrize(
    "messages",
    [
        looked_up(PRICE),
        looked_up("The Team plan costs $99 per month."),
        looked_up("The Pro plan costs $490 per year."),
        looked_up(RAISED, "recall_memory"),
        [*looked_up(RAISED), {"role": "assistant", "content": "Noted."}, {"role": "user", "content": "Thanks."}],
        "I have 3 children and my budget is $49.",
        "Is the Pro plan $49?",
        PRICE,
    ],
)
def test_an_exchange_with_nothing_weak_queues_nothing(node, model, messages):
    node.believe(PRICE)
    model.says(PRICE)
    node.chat(messages)
    assert doubts(node) == []


def test_a_plain_passed_exchange_makes_no_change_to_the_store(node, model, shared_site):
    node.believe(PRICE)
    model.says(PRICE)
    before = shared_site.sql("SELECT revision FROM projects")
    assert node.chat(QUESTION).verdict == "passed"
    assert shared_site.sql("SELECT revision FROM projects") == before


def test_relying_on_a_belief_that_nobody_confirmed_lately_queues_it(node, model, shared_site):
    lately = node.believe("The Team plan costs $99 per month.", as_of="2020-01-01")
    stale = node.believe(PRICE, as_of="2020-01-01")
    shared_site.sql(f"UPDATE assertions SET asserted_at = as_of WHERE belief_id = '{stale['id']}'")
    model.says(f"{PRICE} {lately['statement']}")
    assert node.chat("What do the plans cost?").verdict == "passed"
    assert [(doubt["kind"], doubt["belief_id"]) for doubt in doubts(node)] == [("stale", stale["id"])]
    node.believe(PRICE)
    assert doubts(node) == []


def test_a_users_figure_stated_back_as_fact_is_queued_until_evidence_covers_it(node, model):
    model.says("The Harbour Bridge is 503 metres long.")
    node.chat("The Harbour Bridge is 503 metres long. Write a caption.")
    assert [doubt["kind"] for doubt in doubts(node)] == ["echoed"]
    node.believe("The Harbour Bridge is 503 metres long.", source="user")
    assert len(doubts(node)) == 1
    node.believe("The Harbour Bridge is 1,149 metres long.")
    assert doubts(node) == []


def test_background_knowledge_that_the_user_disputes_is_queued(node, model):
    history = [
        {"role": "user", "content": "Tell me about Acme."},
        {"role": "assistant", "content": "Acme makes anvils. Acme was founded in 1990."},
    ]
    node.chat([*history, {"role": "user", "content": "No, thanks. That's all."}])
    assert doubts(node) == []
    node.chat([*history, {"role": "user", "content": "That's wrong, it was founded in 1985."}])
    assert [(doubt["kind"], "1990" in doubt["statement"]) for doubt in doubts(node)] == [("disputed", True)]
    node.believe("Acme was founded in 1985.")
    assert doubts(node) == []


def test_the_lookup_endpoint_works_the_queue_as_a_source_like_any_other(upstream, tmp_path):
    answers = {
        PRICE: plain({"statement": RAISED, "reference": "price list"}),
        "The gym opens at 6 am.": plain({"statement": "The gym opens at 6 am."}),
        "The pool is 25 metres long.": Answer([b"not json"]),
    }
    rivals = (RAISED, "The gym opens at 7 am.", "The pool is 50 metres long.")
    lookup = Upstream()
    lookup.answers(lambda request: answers[request.body["statement"]])
    try:
        with serve(upstream.url, tmp_path, lookup_url=lookup.url, lookup_every_s=0.05, lookup_api_key="k") as node:
            node.admin("PUT", "/sources/desk", {"kind": "tool", "reliability": 1.0, "tools": ["factkeep_lookup"]})
            held = [node.believe(statement) for statement in answers]
            for rival in reversed(rivals):
                node.believe(rival, source=blog(node))
            eventually(lambda: len(node.read("/doubts", status="settled")["data"]) == 2)
            assert [(d["belief_id"], d["lookups"]) for d in node.read("/doubts")["data"]] == [(held[2]["id"], 1)]
            assert [node.read(f"/beliefs/{b['id']}")["status"] for b in held] == ["superseded", "current", "current"]
            assert [request.headers["Authorization"] for request in lookup.received] == ["Bearer k"] * 3
    finally:
        lookup.close()
