"""Which format a store has, in a database that other apps may use too."""

import asyncio

import pytest
from alembic import command

from factkeep.settings import Settings
from factkeep.store.db.database import Database, alembic_config, database_url

VERSIONS = (
    "CREATE TABLE alembic_version (version_num VARCHAR(32), CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num))"
)


def migrate(site, to="head"):
    async def run():
        database = Database(database_url(Settings(data_dir=site.folder / "data", database_url=site.database_url)))
        async with database.writing() as connection:
            await connection.run_sync(lambda sync: command.upgrade(alembic_config(sync), to))
        await database.close()

    asyncio.run(run())


@pytest.fixture(autouse=True)
def _data_folder(site):
    (site.folder / "data").mkdir()


@pytest.mark.parametrize("theirs", ["ae1027a6acf", "0003"])
def test_another_apps_version_is_left_alone(site, theirs):
    site.sql(VERSIONS)
    site.sql(f"INSERT INTO alembic_version VALUES ('{theirs}')")
    migrate(site)
    migrate(site)
    assert (site.sql("SELECT * FROM alembic_version"), site.sql("SELECT * FROM beliefs")) == (
        [{"version_num": theirs}],
        [],
    )


@pytest.mark.parametrize("released", ["0001", "0009"])
def test_a_store_with_its_version_under_the_default_name_opens_and_frees_that_name(site, released):
    migrate(site, released)
    site.sql("DROP TABLE factkeep_version")
    site.sql(VERSIONS)
    site.sql(f"INSERT INTO alembic_version VALUES ('{released}')")
    migrate(site)
    (ours,) = site.sql("SELECT * FROM factkeep_version")
    assert ours["version_num"] >= "0009"
    site.sql(VERSIONS)
