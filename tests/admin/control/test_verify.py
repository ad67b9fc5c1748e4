"""`factkeep ledger verify` on copies of one store, each altered in one way."""

import asyncio
import contextlib
import random
import re
import shutil
from dataclasses import replace

import pytest
from sqlalchemy import select

from factkeep.beliefs.belief import Claim, Scope
from factkeep.beliefs.plan import Decision
from factkeep.beliefs.source import Source, Sources
from factkeep.errors import Conflict, Invalid, NotFound
from factkeep.settings import Settings
from factkeep.store import configuration
from factkeep.store.beliefs import beliefs
from factkeep.store.ledger import audit
from factkeep.store.privacy import erasure
from factkeep.store.queries import Page
from factkeep.store.review import disputes, plans
from factkeep.store.schema import tables
from factkeep.store.store import Store
from tests.store.conftest import Site
from tests.store.review.test_replay import one_change
from tests.support.control import command
from tests.support.server import PROJECT, TOKEN
from tests.support.services import run_sql

LAST = "(SELECT MAX(seq) FROM ledger WHERE project = 'north')"


async def fill(settings):
    async with contextlib.aclosing(Store(settings)) as store:
        await store.prepare()
        await configuration.ensure_project(store.database, "north", "tester")
        async with store.change("north", "tester") as change:
            await configuration.put_source(change, "crm", Source(kind="tool", reliability=0.9), "Registered.")
            sources = await configuration.read_sources(change.connection, "north")
            for said in (
                beliefs.Candidate(Claim("The Pro plan costs $49 per month."), "crm"),
                beliefs.Candidate(Claim("The deposit is $98."), "crm", derived_from=("m101",)),
                beliefs.Candidate(Claim("The user lives in Oslo."), "user", Scope("ann")),
            ):
                await beliefs.assert_claim(change, sources, said, "Said.")
            plan = await plans.preview(change, plans.Planner(), [Decision("m102", "retract")])
        async with store.change("north", "tester") as change:
            await plans.apply(change, plans.Planner(), plan, "Decided.", None)
            await erasure.erase(change, "ann", "Asked.")


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def original(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    site = Site(None, tmp_path_factory.mktemp("ledger"), url)
    (site.folder / "data").mkdir()
    asyncio.run(fill(Settings(data_dir=site.folder / "data", database_url=url, redis_url=None)))
    # As someone with the database's own rights could.
    drops = ["ledger_rows ON ledger"] if url else ["ledger_no_update", "ledger_no_delete", "ledger_chain"]
    for trigger in drops:
        site.sql(f"DROP TRIGGER {trigger}")
    return site


@pytest.fixture
def copy(original, tmp_path):
    if original.database_url is None:
        shutil.copytree(original.folder / "data", tmp_path / "data")
        return replace(original, folder=tmp_path)
    address, name = original.database_url.rsplit("/", 1)
    run_sql(f"{address}/postgres", "DROP DATABASE IF EXISTS altered")
    run_sql(f"{address}/postgres", f"CREATE DATABASE altered TEMPLATE {name}")
    return replace(original, database_url=f"{address}/altered")


def verify(site, *flags):
    return command(site, "ledger", "verify", *flags)


def test_an_untouched_store_verifies_and_prints_each_projects_head(original):
    result = verify(original)
    heads = original.sql(
        "SELECT hash FROM ledger l WHERE seq = (SELECT MAX(seq) FROM ledger WHERE project = l.project)"
    )
    assert result.exit_code == 0
    assert set(re.findall(r"head (\w{64})", result.stdout)) == {row["hash"] for row in heads}
    assert "2 with erased payloads" in result.stdout
    assert "north" not in verify(original, "--project", "default").stdout


def of_entry(seq):
    return f"WHERE project = 'north' AND seq = {seq}"


# Entry 1 is the policy, 2 the source, and 3 and 4 assert and settle m101.
@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (f"UPDATE ledger SET kind = 'belief.retracted' {of_entry(3)}", "first bad entry 3"),
        (f"UPDATE ledger SET hash = previous {of_entry(3)}", "first bad entry 3"),
        (f"DELETE FROM ledger {of_entry(4)}", "first bad entry 4"),
        (f"UPDATE ledger_payloads SET payload = salt {of_entry(3)}", "first bad entry 3"),
        (f"UPDATE ledger_payloads SET payload = 'text' {of_entry(2)}", "first bad entry 2"),
        (f"DELETE FROM ledger_payloads {of_entry(3)}", "entry 3: Its payload is missing"),
        (f"DELETE FROM ledger_payloads {of_entry(LAST)}", "first bad entry 7"),
        (f"INSERT INTO ledger_payloads SELECT project, 99, salt, payload FROM ledger_payloads {of_entry(3)}", "99"),
        ("UPDATE beliefs SET statement = 'The Pro plan is free.' WHERE number = 101", "entry 4: beliefs"),
        ("UPDATE beliefs SET status = 'current' WHERE number = 102", "differ in status"),
        ("UPDATE beliefs SET project = 'default' WHERE number = 102", "the store has this row"),
        ("UPDATE assertions SET source = 'operator'", "differ in source"),
        ("DELETE FROM assertions WHERE NOT retracted", "entry 4: assertions"),
        (
            "INSERT INTO assertions (id, belief_id, source, speaker, asserted_at, retracted) "
            "SELECT 'asn_x', belief_id, source, speaker, asserted_at, retracted FROM assertions WHERE NOT retracted",
            "assertions asn_x: the store has this row",
        ),
        ("DELETE FROM derivations", "derivations"),
        ("UPDATE policies SET document = '{}' WHERE project = 'north'", "entry 1: policies 1"),
        ("INSERT INTO policies SELECT project, 2, document, created_at, actor, reason FROM policies", "policies 2"),
        ("DELETE FROM sources", "entry 2: sources crm"),
        ("INSERT INTO sources SELECT project, 'blog', document FROM sources", "no entry: sources blog"),
        ("DELETE FROM receipts", "receipts plan_"),
    ],
)
def test_a_changed_deleted_or_added_row_is_named(copy, statement, expected):
    copy.sql(statement)
    result = verify(copy)
    assert (result.exit_code, "north: FAILED" in result.stdout) == (1, True)
    assert expected in result.stdout


def test_an_earlier_head_shows_a_truncation_that_nothing_else_does(copy):
    earlier, head = (row["hash"] for row in copy.sql(f"SELECT hash FROM ledger WHERE seq IN (2, {LAST}) ORDER BY seq"))
    assert verify(copy, "--head", earlier, "--head", head).exit_code == 0
    for table in ("receipts", "assertions", "beliefs"):
        copy.sql(f"DELETE FROM {table}")
    for table in ("ledger", "ledger_payloads"):
        copy.sql(f"DELETE FROM {table} WHERE seq > 2")
    copy.sql("DELETE FROM derivations")
    assert verify(copy, "--head", earlier).exit_code == 0
    result = verify(copy, "--head", head)
    assert (result.exit_code, "cut short" in result.stdout) == (1, True)


async def decide_at_random(store, rng, made):
    async with store.change("north", "tester") as change:
        tied = await disputes.list_open(change.connection, "north", Page(), None)
        if tied.data:
            await disputes.rule_both_true(change, rng.choice(tied.data)["id"], "Both.")
        elif rng.random() < 0.1:
            await erasure.erase(change, rng.choice(("ann", "bo")), "Asked.")
        else:
            decisions = [Decision(rng.choice(list(made)), rng.choice(("adopt", "retract"))) for _ in range(2)]
            plan = await plans.preview(change, plans.Planner(), decisions)
            await plans.apply(change, plans.Planner(), plan, "Decided.", None)


async def test_any_mix_of_changes_plans_rulings_and_erasures_verifies(tmp_path):
    rng, made = random.Random(5), {}
    async with contextlib.aclosing(Store(Settings(data_dir=tmp_path, database_url=None, redis_url=None))) as store:
        await store.prepare()
        await configuration.ensure_project(store.database, "north", "tester")
        async with store.change("north", "tester") as change:
            for source, hour in (("crm", 8), ("blog", 9)):
                said = beliefs.Candidate(Claim(f"The shop opens at {hour} am."), source)
                made[(await beliefs.assert_claim(change, Sources({}), said, "Said."))[0]] = "north"
        await decide_at_random(store, rng, made)
        for _ in range(120):
            try:
                is_decision = rng.random() < 0.3
                await (decide_at_random(store, rng, made) if is_decision else one_change(store, "north", rng, made))
            except (NotFound, Invalid, Conflict) as error:
                assert error.code != "stale_plan", "an apply differed from its preview"
        async with store.database.reading() as connection:
            (report,) = await audit.verify(connection, "north", frozenset())
            kinds = set(await connection.scalars(select(tables.ledger.c.kind)))
    assert report.faults == []
    assert kinds >= {"plan.applied", "dispute.both_true", "user.erased", "belief.restored"}


def test_a_store_verifies_after_a_file_is_imported_changed_and_changed_back(node, shared_site):
    for price in (49, 59, 49):
        node.http.post(
            f"{PROJECT}/beliefs/import?filename=prices.csv",
            content=f"statement,user\nThe Pro plan costs ${price} per month.,{node.user}\n",
            headers={"Authorization": f"Bearer {TOKEN}"},
        ).raise_for_status()
    result = verify(shared_site)
    assert result.exit_code == 0, result.stdout


def test_bad_arguments_get_a_plain_error_and_create_nothing(original, tmp_path):
    assert "no database in" in verify(Site(None, tmp_path)).stderr
    assert list(tmp_path.iterdir()) == []
    assert verify(original, "--head", "abc").exit_code == 2
    assert "no project named" in verify(original, "--project", "south").stderr
