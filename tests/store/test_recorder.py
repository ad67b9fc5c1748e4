"""The recorder and the spool, on real databases."""

import contextlib
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from factkeep.beliefs.belief import Scope
from factkeep.settings import MEBIBYTE, Settings
from factkeep.store.db.database import new_id
from factkeep.store.db.spool import Entry, Spool
from factkeep.store.exchanges.exchanges import Exchange
from factkeep.store.schema import tables
from factkeep.store.store import Store
from tests.support.services import run_sql


@pytest.fixture
async def store(site):
    settings = Settings(data_dir=site.folder, database_url=site.database_url)
    async with contextlib.aclosing(Store(settings)) as store:
        await store.prepare()
        yield store


def exchange(project="default", user="", **detail):
    return Exchange(new_id("exc"), project, datetime.now(UTC), Scope(user), "", verdict="passed", detail=detail)


async def test_a_bad_record_costs_no_other_and_is_kept_where_it_can_be(store):
    good = [exchange(model="fine") for _ in range(5)]
    mendable = [exchange(user="a\0b"), exchange(user="\ud83d"), exchange(model="\ud83d"), exchange(status=2**70)]
    for each in (*good[:2], *mendable, exchange(project="no such project"), *good[2:]):
        store.recorder.add(each)
    await store.recorder.flush()
    async with store.database.reading() as connection:
        stored = set(await connection.scalars(select(tables.exchanges.c.id)))
    assert stored == {each.id for each in (*good, *mendable)}
    assert (store.recorder.dropped, store.recorder.waiting) == (1, 0)


async def test_a_full_spool_refuses_more_and_a_bad_entry_holds_up_no_other(tmp_path):
    async def write(entries):
        written.extend([entry.payload["number"] for entry in entries])

    spool, written = Spool(tmp_path, MEBIBYTE), []
    spool.writers["test"] = write
    payloads = [("ada", {"number": 1}), ("ada", {}), ("bob", {"number": 2, "said": "Hexham"}), ("cy", {"number": 3})]
    payloads.append(("dee", {"number": 4}))
    assert await spool.put([Entry("test", "default", name, payload) for name, payload in payloads])
    assert not await spool.put([Entry("test", "default", "", {"number": "x" * MEBIBYTE})])
    await spool.forget("default", "bob")
    assert b"Hexham" not in (tmp_path / "spool.db").read_bytes()
    run_sql(tmp_path / "spool.db", "UPDATE entries SET at = at - 31 * 86400 WHERE user_name = 'dee'")
    await spool.draining.start()
    assert (written, spool.size) == ([1, 3], 0)
