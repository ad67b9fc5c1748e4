"""A database that is down, hangs or is full."""

import contextlib
import resource
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.store.talking import ask, assert_ledger_is_whole, say, verdict
from tests.support.pricing import PRICE, QUESTION, WRONG
from tests.support.services import eventually, run_sql
from tests.support.talk import last_block, looked_up, model, user
from tests.support.upstream import tool_call

GYM = {"statement": "The gym opens at 6 am."}


def spooled(folder):
    return run_sql(folder / "data" / "spool.db", "SELECT kind FROM entries")


def homes(site, name):
    query = (
        f"SELECT statement, status FROM beliefs JOIN assertions ON belief_id = beliefs.id WHERE user_name = '{name}'"
    )
    return sorted((row["statement"].split()[-1].rstrip('."'), row["status"]) for row in site.sql(query))


def assert_refuses_writes(server):
    refused = server.admin("POST", "/beliefs", GYM)
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "store_unavailable")


def test_while_the_database_is_down_replies_are_guarded_and_writes_refused(postgres_site, postgres):
    postgres_site.database_url += "?sslmode=disable&application_name=factkeep"
    with postgres_site.serve(model="english") as server:
        server.believe(PRICE)
        say(server, "I live in Hexham.", "ada")
        with postgres.down():
            say(server, "I live in Oslo.", "ada")
            say(server, "Where do I live?", "ada")
            assert "Hexham" not in last_block(postgres_site.upstream)
            postgres_site.upstream.says(WRONG)
            answers = [ask(server) for _ in range(3)]
            assert_refuses_writes(server)
            assert server.log.read_text().count("database_failed") == 1
        assert [answer["X-Factkeep-Verdict"] for answer in answers] == ["blocked"] * 3
        eventually(lambda: not spooled(postgres_site.folder))
        assert [server.exchange(answer)["verdict"] for answer in answers] == ["blocked"] * 3
        assert server.read("/beliefs", q="gym")["data"] == []
        assert homes(postgres_site, "ada") == [("Hexham", "superseded"), ("Oslo", "current")]


def test_the_spool_survives_kill_9_drains_once_and_displaces_no_later_word(postgres_site, postgres):
    site, spool = postgres_site, postgres_site.folder / "a" / "data" / "spool.db"
    history = [user("Where is order A-17?"), *looked_up("get_order", {"id": "A-17"}, {"carrier": "Posten"})]
    with site.replicas() as (first, second):
        first.believe(PRICE)
        with postgres.down():
            for name in ("ada", "bob", "erased"):
                say(first, "I live in Hexham.", name)
                say(first, "I live in Oslo.", name)
            say(first, history, "cy", "one")
            site.upstream.says(WRONG)
            blocked = ask(first)["X-Factkeep-Exchange"]
            first.process.kill()
            first.process.wait()
        site.upstream.says("Noted.")
        say(second, "I live in Leeds.", "bob")
        second.admin("DELETE", "/users/erased").raise_for_status()
    assert spool.stat().st_mode & 0o077 == 0
    # Two holders of the same entries, as after a crash between storing them and deleting them.
    shutil.copy(spool, site.folder / "b" / "data")
    with site.replicas(model="english") as (first, second):
        eventually(lambda: not spooled(site.folder / "a") and not spooled(site.folder / "b"))
        assert second.read(f"/exchanges/{blocked}")["findings"][0]["quote"] == WRONG
        assert len(site.sql("SELECT id FROM exchanges")) == 7
        say(second, [history[0], model("Noted."), user("Which carrier has order A-17?")], "cy", "one")
        assert "Posten" in last_block(site.upstream)
    assert homes(site, "ada") == [("Hexham", "superseded"), ("Oslo", "current")]
    assert homes(site, "bob") == [("Leeds", "current")]
    assert homes(site, "erased") == []
    assert b"Hexham" not in spool.read_bytes()
    assert_ledger_is_whole(site)


def test_a_database_that_hangs_stalls_no_kind_of_request(postgres_site, postgres):
    site = postgres_site
    with site.serve() as server, ThreadPoolExecutor(8) as pool:
        server.believe(PRICE)
        site.upstream.says(WRONG, calls=[tool_call("get_plan", {})])
        unseen = [user("Hello."), model("Hi."), user(QUESTION)]
        resumed = [user(QUESTION), *looked_up("get_plan", {}, {"name": "Pro"})]
        with postgres.hanging():
            refusals = [pool.submit(assert_refuses_writes, server) for _ in range(3)]
            answers = list(pool.map(lambda each: say(server, each, "ada"), (unseen, resumed, "I live in Oslo.")))
            [each.result() for each in refusals]
            assert server.admin("GET", "/beliefs").status_code == 503
            assert verdict(server) == "blocked"
        assert [answer.headers["X-Factkeep-Verdict"] for answer in answers] == ["blocked"] * 3
        eventually(lambda: server.admin("POST", "/beliefs", GYM).status_code == 201)
        eventually(lambda: len(site.sql("SELECT id FROM exchanges")) == 4 and not spooled(site.folder))
        assert homes(site, "ada") == [("Oslo", "current")]


def test_a_sqlite_file_that_another_program_has_locked_stalls_no_reply(sqlite_site):
    sqlite_site.upstream.says(WRONG)
    with sqlite_site.serve() as server:
        server.believe(PRICE)
        with contextlib.closing(sqlite3.connect(sqlite_site.folder / "data" / "factkeep.db", timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            assert [verdict(server), verdict(server)] == ["blocked"] * 2
            assert len(spooled(sqlite_site.folder)) == 2
        eventually(lambda: len(server.read("/exchanges")["data"]) == 2)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_on_a_full_disk_replies_are_guarded_writes_refused_and_records_kept_in_memory(sqlite_site):
    sqlite_site.upstream.says(WRONG)
    with sqlite_site.serve() as server:
        server.believe(PRICE)
        # No file of this process can be written to, which needs no privilege, unlike a small file system.
        before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
        answers = [say(server, "I live in Oslo.", "ada").headers, ask(server)]
        assert_refuses_writes(server)
        assert [answer["X-Factkeep-Verdict"] for answer in answers] == ["blocked"] * 2
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)
        assert [server.exchange(answer)["learning_failed"] for answer in answers] == [True, False]
        assert server.admin("POST", "/beliefs", GYM).status_code == 201
    assert sqlite_site.sql("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert_ledger_is_whole(sqlite_site)
