import threading

import pytest

from factkeep.verifier.judging.estimates import rates_in
from tests.support.judge import claim_with_hypothesis, guessing, ruling
from tests.support.metrics import samples, samples_with_store
from tests.support.server import serve
from tests.support.services import eventually
from tests.support.upstream import Answer, plain
from training import cases

BELIEF = "The Wick Inn does not allow dogs."
DENIAL = "The Wick Inn welcomes dogs of every size."
PRICE, WRONG_PRICE = "The Pro plan costs $49 per month.", "The Pro plan costs $39 per month."
CAUGHT = {"welcomes": ("contradiction", "not allow"), "$29": ("contradiction", "$49")}
AUDIT_ALL = {"when": "off", "audit_share": 1}


def audits(server, result):
    return samples(server)["audits_total", result]


def disagreement(server, exchange):
    listed = lambda: server.read("/audit/disagreements", limit=1000)["data"]  # noqa: E731
    return eventually(lambda: [each for each in listed() if each["exchange_id"] == exchange["id"]])[0]


def test_an_audit_gives_rates_disagreements_and_cases_for_the_corpus(upstream, judge, tmp_path):
    judge.answers(ruling(CAUGHT))
    with serve(upstream.url, tmp_path, judge_url=judge.url) as server:
        server.believe(BELIEF)
        server.believe(PRICE)
        server.policy(judge=AUDIT_ALL, keep_text=True)
        upstream.says(f"Sure.\n@case\n\n{DENIAL}", WRONG_PRICE, PRICE.replace("49", "29"), PRICE, "Hello.")
        missed, alarm, *_ = (server.chat("Dogs at the Wick Inn?\n- other: x").exchange for _ in range(5))
        summary = eventually(lambda: sum((found := server.read("/audit"))["results"].values()) == 5 and found)

        assert summary["results"] == {"missed": 1, "false_alarm": 1, "caught": 1, "clean": 2}
        assert summary["miss"] == {"found": 1, "of": 2, "estimate": 0.5, "low": 0.0945, "high": 0.9055}
        assert (summary["false_alarm"]["of"], summary["costs"]["audits"]["calls"]) == (3, 5)
        assert "opinion" in summary["basis"] and missed["verdict"] == "unchecked"
        assert samples_with_store(server)["audit_estimate_ratio", "high", "miss"] == 0.9055
        assert [each["finding"]["quote"] for each in disagreement(server, missed)["disputed"]] == [DENIAL]

        assert server.admin("GET", "/audit/export").text == ""
        for marks, faulty in ((("right", "wrong"), [DENIAL, WRONG_PRICE]), (("wrong", "right"), [])):
            for exchange, mark in zip((missed, alarm), marks, strict=True):
                server.admin("PUT", f"/audit/disagreements/{exchange['id']}/mark", {"mark": mark}).raise_for_status()
            (path := tmp_path / "cases.txt").write_text(server.admin("GET", "/audit/export").text)
            read = cases.read(path).cases
            assert len(read) == 2 and [line.text for case in read for line, _ in case.faulty()] == faulty
        server.admin("DELETE", f"/audit/disagreements/{missed['id']}/mark").raise_for_status()
        assert [each["result"] for each in server.read("/audit/disagreements", mark="none")["data"]] == ["missed"]
        assert server.admin("PUT", "/audit/disagreements/exc_0/mark", {"mark": "right"}).status_code == 404


def test_an_audit_keeps_no_conversation_unless_asked_and_goes_with_its_user(server, upstream, judge, question):
    server.believe(BELIEF)
    server.policy(judge=AUDIT_ALL)
    upstream.says(DENIAL)
    judge.answers(ruling(CAUGHT))
    exchange = server.chat(question, stream=True).exchange
    assert not disagreement(server, exchange)["has_text"]
    server.admin("PUT", f"/audit/disagreements/{exchange['id']}/mark", {"mark": "right"}).raise_for_status()
    assert question not in server.admin("GET", "/audit/export").text
    assert erase(server)["removed"]["audits"] == 1


def erase(server):
    return server.admin("DELETE", f"/users/{server.user}").raise_for_status().json()


def test_no_caller_waits_for_an_audit_and_a_full_queue_drops_it(upstream, judge, tmp_path):
    released = threading.Event()
    judge.answers(lambda request: Answer([released, *ruling()(request).pieces]))
    with serve(upstream.url, tmp_path, judge_url=judge.url, judge_timeout_s=60) as server:
        server.become_new_user()
        server.policy(judge=AUDIT_ALL)
        assert {server.chat(f"Question {number}").verdict for number in range(66)} == {"passed"}
        assert audits(server, "dropped") == 2
        eventually(lambda: len(judge.received) == 4)
        erase(server)
        released.set()
        eventually(lambda: audits(server, "dropped") == 66)
        # What still waited is never sent, and what was under way is not stored.
        assert (len(judge.received), server.read("/audit")["results"]) == (4, {})


def test_postgresql_keeps_audits_and_hypotheses_until_their_user_is_erased(upstream, judge, tmp_path, postgres):
    judge.answers(guessing("knows_newer", CAUGHT))
    upstream.says(DENIAL)
    with serve(upstream.url, tmp_path, judge_url=judge.url, database_url=postgres.new_database()) as server:
        server.believe(BELIEF)
        server.believe(PRICE)
        server.become_new_user()
        server.chat(WRONG_PRICE)
        claim_with_hypothesis(server)
        server.policy(judge=AUDIT_ALL, keep_text=True)
        assert disagreement(server, server.chat("Dogs\0?").exchange)["has_text"]
        assert [each["calls"] for each in server.read("/audit")["costs"].values()] == [1, 1]
        assert erase(server)["removed"].items() >= {"audits": 1, "hypotheses": 1}.items()


def test_a_failed_audit_is_in_no_rate(server, judge, question):
    server.policy(judge=AUDIT_ALL)
    judge.answers(plain({}, 500))
    failed, before = audits(server, "failed"), server.read("/audit")
    server.chat(question)
    eventually(lambda: audits(server, "failed") > failed)
    after = server.read("/audit")
    assert (after["miss"], after["false_alarm"]) == (before["miss"], before["false_alarm"])
    assert after["costs"]["audits"]["failures"] == {"unavailable": 1}


def test_finding_nothing_in_a_few_replies_proves_little():
    rates = rates_in({"clean": 10})
    assert rates["miss"] is None and rates["false_alarm"] == pytest.approx((0, 10, 0, 0, 0.2775))
