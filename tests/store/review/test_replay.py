"""Seeded runs of mixed changes to two projects in one real store."""

import random
from datetime import UTC, datetime

import pytest

from factkeep.beliefs.belief import Claim, Scope
from factkeep.beliefs.replay import Replay
from factkeep.beliefs.source import Source
from factkeep.errors import Conflict, Invalid, NotFound
from factkeep.settings import Settings
from factkeep.store import configuration, queries
from factkeep.store.beliefs import beliefs, rows
from factkeep.store.schema import tables
from factkeep.store.store import Store

PROJECTS = ("north", "south")
SCOPES = (Scope(), Scope("ann"), Scope("bo"), Scope("ann", "chat"))
DATES = (None, None, *(datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2021, 2999)))
CLAIMS = [
    *(f"The {plan} plan costs ${price} per month." for plan in ("Pro", "Team") for price in (39, 49, 59)),
    *(f"The user lives in {city}." for city in ("Oslo", "Rome")),
    "In 2021, the Pro plan cost $29 per month.",
]


async def one_change(store, project, rng, made):
    async with store.change(project, "tester") as change:
        sources, roll = await configuration.read_sources(change.connection, project), rng.random()
        # Any project's belief may be named. Another's must read as nonexistent.
        named = rng.choice(list(made)) if made else "none"
        if roll < 0.6:
            said = beliefs.Candidate(
                Claim(rng.choice(CLAIMS)),
                rng.choice(("operator", "crm", "blog", "user", "hearsay", "model")),
                rng.choice(SCOPES),
                rng.choice(DATES),
                reference=project,
                internal=rng.choice((None, None, True, False)),
                derived_from=(named,) if roll < 0.2 else (),
            )
            belief_id, _ = await beliefs.assert_claim(change, sources, said, "Said.")
            assert made.setdefault(belief_id, project) == project
            assert all(made[premise] == project for premise in said.derived_from)
        elif roll < 0.9:
            await (beliefs.retract if roll < 0.72 else beliefs.restore)(change, sources, named, "Decided.")
            assert made[named] == project
        else:
            source = Source(kind="tool", reliability=rng.choice((0.4, 0.7, 1.0)), lifetime_s=rng.choice((None, 10**6)))
            await configuration.put_source(change, rng.choice(("crm", "blog")), source, "Weighed.")


@pytest.mark.parametrize("seed", range(3))
async def test_the_ledger_rebuilds_the_store_and_no_belief_crosses_users_or_projects(seed, tmp_path):
    store, rng, made = Store(Settings(data_dir=tmp_path, database_url=None, redis_url=None)), random.Random(seed), {}
    try:
        await store.prepare()
        for project in PROJECTS:
            await configuration.ensure_project(store.database, project, "tester")
        for _ in range(100):
            try:
                await one_change(store, rng.choice(PROJECTS), rng, made)
            except (NotFound, Invalid, Conflict):
                continue
        for project in PROJECTS:
            await check(store, project, {belief_id for belief_id in made if made[belief_id] == project})
    finally:
        await store.aclose()


async def check(store, project, own):
    async with store.reading(project) as connection:
        ledger = await queries.list_ledger(connection, project, queries.Page(limit=10_000), belief_id=None, kind=None)
        stored = {belief.id: belief for belief in await rows.beliefs_where(connection, project)}
        said = await rows.assertions_where(connection, tables.beliefs.c.project == project)
        sources = await configuration.read_sources(connection, project)
    replay = Replay(ledger.data)
    assert own
    assert stored.keys() == own
    assert replay.beliefs == stored == replay.at(datetime.now(UTC))
    assert {belief_id: list(each.values()) for belief_id, each in replay.assertions.items()} == said
    assert replay.registered.items() <= sources.by_name.items()
    assert {assertion.reference for each in said.values() for assertion in each} == {project}
    assert all(entry["actor"] and entry["reason"] for entry in ledger.data)
    for scope in SCOPES:
        for fact in (await store.book(project)).view(scope):
            assert fact.belief == stored[fact.belief.id]
            assert fact.belief.scope in scope.and_wider()
            assert fact.source not in ("model", "hearsay")
