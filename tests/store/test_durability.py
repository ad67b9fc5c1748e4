"""What survives a restart, a signal and a crash."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.store.talking import ask, assert_ledger_is_whole, say
from tests.support.listening import listen
from tests.support.pricing import ASKED, WRONG
from tests.support.services import eventually
from tests.support.upstream import DONE, chunk, frame, streamed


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


@pytest.mark.parametrize(("site", "workers"), [("sqlite", 1), ("postgresql", 1), ("sqlite", 2)], indirect=["site"])
def test_on_sigterm_a_stream_is_finished_and_recorded_while_new_callers_are_refused(site, workers):
    def is_refused():
        try:
            httpx.get(f"{server.url}/healthz", trust_env=False)
        except httpx.ConnectError:
            return True
        except httpx.TransportError:
            pass
        return False

    gate = threading.Event()
    opening = [frame(chunk({"content": "Hello there."})), frame(chunk({"content": " And"}))]
    site.upstream.answers(streamed([*opening, gate, frame(chunk({"content": " goodbye."}, "stop")), DONE]))
    with site.serve(workers=workers) as server:
        server.user = "ada"
        with listen(server, [{"role": "user", "content": "I live in Hexham."}]) as caller:
            caller.until_text("Hello there.")
            server.process.send_signal(signal.SIGTERM)
            eventually(is_refused)
            gate.set()
            caller.to_the_end()
        server.process.wait(60)
    assert (caller.text, caller.events[-1]) == ("Hello there. And goodbye.", "[DONE]")
    assert site.sql("SELECT verdict FROM exchanges") == [{"verdict": "passed"}]
    assert site.sql("SELECT status FROM beliefs") == [{"status": "current"}]


def test_a_stream_that_outlasts_the_grace_ends_in_an_error_and_is_recorded_as_failed(postgres_site):
    opening = [frame(chunk({"content": "Hello there."})), frame(chunk({"content": " And"}))]
    postgres_site.upstream.answers(streamed([*opening, threading.Event()]))
    with postgres_site.serve(shutdown_grace_s=1) as server:
        with listen(server, ASKED) as caller:
            caller.until_text("Hello there.")
            server.process.send_signal(signal.SIGTERM)
            caller.to_the_end()
        server.process.wait(60)
    assert caller.events[-1]["error"]["code"] == "shutting_down"
    assert postgres_site.sql("SELECT verdict FROM exchanges") == [{"verdict": "failed"}]


def test_kill_9_during_writes_loses_none_that_was_acknowledged(site):
    posted, told = [], []

    def keep_writing(writer):
        for number in range(10_000):
            name = f"{writer}x{number}"
            try:
                if writer % 2:
                    posted.append(server.believe(f"Room R{name} has {number + 2} seats.")["id"])
                else:
                    say(server, "I live in Hexham.", user=name).raise_for_status()
                    told.append(name)
            except httpx.TransportError:
                return

    with site.serve() as server, ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(keep_writing, writer) for writer in range(4)]
        try:
            eventually(lambda: min(len(posted), len(told)) >= 10)
        finally:
            server.process.kill()
        [each.result() for each in writers]
    stored = site.sql("SELECT id, user_name FROM beliefs WHERE status = 'current'")
    assert set(posted) <= {row["id"] for row in stored}
    assert set(told) <= {row["user_name"] for row in stored}
    assert_ledger_is_whole(site)
