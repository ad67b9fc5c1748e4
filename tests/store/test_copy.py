"""Moving a store: `factkeep copy`, and the documented backups."""

import contextlib
import sqlite3
from dataclasses import replace

from tests.store.talking import assert_ledger_is_whole, say, verdict
from tests.support import forking
from tests.support.pricing import PRICE, WRONG
from tests.support.server import environment
from tests.support.services import run_sql
from tests.support.talk import looked_up, user

PATHS = ("/beliefs", "/sources", "/policy/versions", "/ledger", "/exchanges")


def copy(site, target):
    return forking.run(["copy", "--data-dir", site.folder / "data"], environment(database_url=target))


def everything(server):
    return [server.read(path) for path in PATHS]


def test_a_copied_store_and_its_restored_dump_read_the_same_and_go_on(sqlite_site, postgres, tmp_path):
    site, target, file = sqlite_site, postgres.new_database(), sqlite_site.folder / "data" / "factkeep.db"
    site.upstream.says(WRONG)
    assert "There is no store" in copy(site, target).stderr
    with site.serve() as server:
        server.admin("PUT", "/sources/crm", {"kind": "tool", "reliability": 0.9})
        server.believe(PRICE, source="crm", as_of="2024-03-01")
        server.policy(retention_days=7)
        say(server, [user("I live in Umeå."), *looked_up("get_order", {}, {"carrier": "Posten"})], "asa", "one")
        before = everything(server)
        assert "Stop Factkeep first" in copy(site, target).stderr
        with (
            contextlib.closing(sqlite3.connect(file)) as live,
            contextlib.closing(sqlite3.connect(tmp_path / "backup.db")) as backup,
        ):
            live.backup(backup)

    # PostgreSQL takes no NUL in text, so this copy fails after most tables have gone across.
    site.sql("UPDATE kept SET tool = tool || char(0)")
    failed = copy(site, target)
    assert (failed.returncode, "the target is unchanged" in failed.stderr) == (1, True)
    assert run_sql(target, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []

    original = (tmp_path / "backup.db").replace(file).read_bytes()
    assert "Copied and verified" in copy(site, target).stdout
    assert file.read_bytes() == original
    assert "The target is in use" in copy(site, target).stderr

    restored = replace(site, database_url=postgres.new_database())
    postgres.tool("pg_dump", "--format=custom", f"--file={tmp_path}/dump", target)
    postgres.tool(
        "pg_restore", "--no-owner", "--single-transaction", f"--dbname={restored.database_url}", f"{tmp_path}/dump"
    )
    with restored.serve() as server:
        assert everything(server) == before
        assert verdict(server) == "blocked"
        assert server.believe("The gym opens at 6 am.")["handle"] not in {each["handle"] for each in before[0]["data"]}
    assert_ledger_is_whole(restored)
