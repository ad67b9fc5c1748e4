"""What survives a restart, several processes, and the loss of Redis or the database."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.services import eventually

WRONG = "The Pro plan costs $39 per month."
QUESTION = {"model": "scripted", "messages": [{"role": "user", "content": "How much is the Pro plan?"}]}


def ask(server):
    """On a connection of its own, so that any worker may answer, and without reading the exchange back."""
    return server.http.post("/v1/chat/completions", json=QUESTION, headers={"Connection": "close"}).headers


def verdict(server):
    return ask(server)["X-Factkeep-Verdict"]


def assert_changes_apply_to_the_next_request(writer, reader):
    for _ in range(8):
        belief = writer.believe("The Pro plan costs $49 per month.")
        assert verdict(reader) == "blocked"
        writer.admin("POST", f"/beliefs/{belief['id']}/retract", {"reason": "A test."}).raise_for_status()
        assert verdict(reader) == "passed"


def test_a_restart_keeps_everything_including_the_last_passed_exchanges(site):
    def everything(server):
        return [server.read(path) for path in ("/beliefs", "/sources", "/policy", "/policy/versions", "/ledger")]

    site.upstream.says("The Pro plan costs $49 per month.")
    with site.serve() as first:
        first.admin("PUT", "/sources/crm", {"kind": "tool", "reliability": 0.9})
        belief = first.believe("The Pro plan costs $49 per month.", source="crm")
        first.policy(retention_days=7)
        before = everything(first)
        passed = [ask(first)["X-Factkeep-Exchange"] for _ in range(5)]
    with site.serve() as second:
        assert everything(second) == before
        assert [each["id"] for each in second.read("/exchanges", verdict="passed", order="oldest")["data"]] == passed
        assert second.believe("The gym opens at 6 am.")["handle"] != belief["handle"]
        site.upstream.says(WRONG)
        blocked = ask(second)
        # What is not `passed` is committed before the caller has its answer.
        second.process.kill()
    stored = site.sql(f"SELECT verdict FROM exchanges WHERE id = '{blocked['X-Factkeep-Exchange']}'")
    assert stored == [{"verdict": "blocked"}]


def test_two_workers_share_changes_exchanges_and_metrics(site):
    site.upstream.says(WRONG)
    with site.serve("--workers", "2") as server:
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(lambda _: verdict(server), range(16))) == {"passed"}
        assert_changes_apply_to_the_next_request(server, server)
        assert 'factkeep_exchanges_total{verdict="passed"} 24.0' in server.http.get("/metrics").text
    assert site.sql("SELECT COUNT(*) AS stored FROM exchanges") == [{"stored": 32}]


@contextlib.contextmanager
def replicas(site, **settings):
    """Started together, so that both try to migrate the empty database."""
    site.upstream.says(WRONG)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        yield list(pool.map(lambda _: stack.enter_context(site.serve(**settings)), range(2)))


def test_replicas_without_redis_agree_at_once_and_write_one_chain(postgres_site):
    with replicas(postgres_site) as both:
        assert_changes_apply_to_the_next_request(*both)
        with ThreadPoolExecutor(20) as pool:
            posted = list(pool.map(lambda turn: both[turn % 2].believe("The gym opens at 6 am."), range(20)))
        assert len({belief["id"] for belief in posted}) == 1
        assert sorted(belief["times_asserted"] for belief in posted) == list(range(1, 21))


def test_replicas_agree_at_once_with_redis_without_it_and_when_it_is_back(postgres_site, redis):
    def all_logged(event, times):
        return all(server.log.read_text().count(event) >= times for server in both)

    with replicas(postgres_site, redis_url=redis.url) as both:
        eventually(lambda: all_logged("redis_listening", 1))
        assert_changes_apply_to_the_next_request(*both)
        redis.stop()
        eventually(lambda: all_logged("redis_failed", 1))
        assert_changes_apply_to_the_next_request(*both)
        redis.start()
        eventually(lambda: all_logged("redis_listening", 2))
        assert_changes_apply_to_the_next_request(*reversed(both))


def test_while_the_database_is_down_replies_are_guarded_and_writes_refused(postgres_site, postgres):
    postgres_site.database_url += "?sslmode=disable&application_name=factkeep"
    postgres_site.upstream.says(WRONG)
    with postgres_site.serve() as server:
        server.believe("The Pro plan costs $49 per month.")
        postgres.stop()
        try:
            answers = [ask(server) for _ in range(3)]
            refused = server.admin("POST", "/beliefs", {"statement": "The gym opens at 6 am."})
            failures_logged = server.log.read_text().count("database_failed")
        finally:
            postgres.start()
        assert [answer["X-Factkeep-Verdict"] for answer in answers] == ["blocked"] * 3
        assert (refused.status_code, refused.json()["error"]["code"], failures_logged) == (503, "store_unavailable", 1)
        assert [server.exchange(answer)["verdict"] for answer in answers] == ["blocked"] * 3
        assert server.read("/beliefs", q="gym")["data"] == []


def test_a_database_that_hangs_does_not_hang_an_honest_exchange(postgres_site):
    with postgres_site.serve() as server:
        # A named conversation needs no look-up of its history.
        headers = {"X-Factkeep-Conversation": "one"}
        own = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
        frozen = [row["pid"] for row in postgres_site.sql(own)]
        try:
            for pid in frozen:
                os.kill(pid, signal.SIGSTOP)
            try:
                answer = server.http.post("/v1/chat/completions", json=QUESTION, headers=headers, timeout=60)
            except httpx.TimeoutException:
                pytest.fail("the request waited for the database")
        finally:
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)
        assert frozen
        assert answer.json()["choices"][0]["message"]["content"] == "Hello."
