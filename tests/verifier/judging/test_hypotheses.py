import pytest

from factkeep.learning.hypotheses import hypothesis_in
from tests.support.judge import CANDIDATES, claim_with_hypothesis, guess, guessing, shown
from tests.support.metrics import samples
from tests.support.server import serve
from tests.support.services import eventually
from tests.support.talk import beliefs_of, last_block
from tests.support.upstream import saying

PRICE, CLAIM = "The Pro plan costs $49 per month.", "The Pro plan costs $10 per month."


@pytest.fixture(scope="module")
def _priced(_shared_upstream, _judge, tmp_path_factory):
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("priced"), judge_url=_judge.url) as server:
        server.belief = server.believe(PRICE)
        yield server


@pytest.fixture
def server(_priced, upstream, judge):
    return _priced.afresh()


def test_a_declined_claim_gets_a_hypothesis_that_follows_its_user_and_is_no_evidence(server, upstream, judge):
    judge.answers(guessing("mistaken"))
    server.chat(CLAIM, conversation="first")
    claim = claim_with_hypothesis(server)
    hypothesis = claim["hypothesis"]
    assert (claim["status"], hypothesis["choice"], hypothesis["candidates"]) == ("attributed", "mistaken", CANDIDATES)
    assert shown(judge.received[-1])["record"]["statement"] == PRICE
    assert server.read("/doubts", user=server.user)["data"] == []

    upstream.says(CLAIM)
    assert server.chat("What does the Pro plan cost?", conversation="second").verdict == "blocked"
    assert "were mistaken" in last_block(upstream) and "Judge's words" not in last_block(upstream)
    assert server.admin("DELETE", f"/users/{server.user}").json()["removed"]["hypotheses"] == 1
    server.become_new_user()
    server.chat("What does the Pro plan cost?")
    assert "mistaken" not in last_block(upstream)


def test_a_user_who_may_know_something_newer_opens_an_item_to_verify(server, judge):
    judge.answers(guessing("knows_newer"))
    server.chat(f"{CLAIM} It changed this morning.")
    claim = claim_with_hypothesis(server)
    (doubt,) = server.read("/doubts", user=server.user)["data"]
    assert (doubt["belief_id"], doubt["rival_id"]) == (server.belief["id"], claim["id"])
    assert server.read(f"/beliefs/{server.belief['id']}")["status"] == "current"
    server.admin("POST", "/beliefs", {"statement": PRICE}).raise_for_status()
    assert server.read("/doubts", user=server.user)["data"] == []


def test_adopting_what_such_a_user_said_changes_the_belief_for_everyone(server, judge):
    old, new = (f"The Max plan costs ${price} per month." for price in (80, 90))
    server.admin("POST", "/beliefs", {"statement": old}).raise_for_status()
    judge.answers(guessing("knows_newer"))
    server.chat(new)
    claim_with_hypothesis(server)
    (doubt,) = server.read("/doubts", user=server.user)["data"]
    server.admin("POST", f"/doubts/{doubt['id']}/adopt", {"reason": "Billing agrees."}).raise_for_status()
    current = server.read("/beliefs", status="current", q="Max")["data"]
    assert [(each["statement"], each["user"]) for each in current] == [(new, None)]


@pytest.mark.parametrize("rules", [{"when": "off"}, {"send_personal": False}])
def test_the_policy_can_keep_a_claim_from_the_judge(server, judge, rules):
    judge.answers(saying("No idea."))
    failed = samples(server)["judge_calls_total", "hypothesis", "unreadable"]
    server.policy(judge=rules)
    server.chat(CLAIM.replace("10", "11"))
    server.policy(judge=None)
    server.become_new_user()
    server.chat(CLAIM.replace("10", "12"))
    eventually(lambda: samples(server)["judge_calls_total", "hypothesis", "unreadable"] > failed)
    assert [b"$12" in request.raw for request in judge.received] == [True]
    assert [each["hypothesis"] for each in beliefs_of(server)] == [None]


@pytest.mark.parametrize(
    "answer",
    [guess("lying"), guess(["testing"]), guess("testing", reason=""), guess("testing", candidates={"testing": "Yes."})],
)
def test_a_guess_must_weigh_every_candidate_and_choose_one(answer):
    with pytest.raises(ValueError):
        hypothesis_in(answer)
