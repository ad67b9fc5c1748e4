"""Editions of files, applied to a real store of each kind."""

import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.replay import Replay
from factkeep.importing.entry import BadFile, Upload
from factkeep.settings import Settings
from factkeep.store import configuration, queries
from factkeep.store.beliefs import beliefs, exports, rows
from factkeep.store.imports import imports
from factkeep.store.schema import tables
from factkeep.store.store import Store
from tests.support.files import read

NOW = datetime.now(UTC)
JANUARY, MARCH, SOON = datetime(2020, 1, 1, tzinfo=UTC), datetime(2020, 3, 1, tzinfo=UTC), NOW + timedelta(days=9)


class Project:
    def __init__(self, store, name):
        self.store, self.name = store, name

    async def take(self, content, filename="prices.csv", **options):
        """Imports it, and holds the dry run to the same report."""
        reading = read(filename, content, **options)
        reading = Upload(reading.options, [reading])
        async with self.store.reading(self.name) as connection:
            foreseen = await imports.preview(connection, self.name, reading, lambda *_: None, 50)
        async with self.store.change(self.name, "tester") as change:
            done = await imports.apply(change, reading, lambda *_: None, 50)
        async with self.store.reading(self.name) as connection:
            report = await done.read_back(connection)
        counts = report.model_dump(exclude={"dry_run", "changes"})
        assert counts == foreseen.model_dump(exclude={"dry_run", "changes"})
        return {name: counts[name] for name in ("added", "updated", "superseded", "retired") if counts[name]}

    async def prices(self, filename="prices.csv", *, options=None, **prices):
        lines = "".join(f"{plan},${price}\n" for plan, price in prices.items())
        return await self.take(f"Plan,Price\n{lines}", filename, **options or {})

    async def stored(self):
        async with self.store.reading(self.name) as connection:
            return await rows.beliefs_where(connection, self.name)

    async def statuses(self):
        return {f"{each.claim.subject} {each.claim.value}": each.standing.status for each in await self.stored()}

    async def current(self):
        return {name for name, status in (await self.statuses()).items() if status == "current"}

    async def ledger(self):
        async with self.store.reading(self.name) as connection:
            page = queries.Page(limit=100_000)
            return (await queries.list_ledger(connection, self.name, page, belief_id=None, kind=None)).data

    async def export(self, form):
        async with self.store.reading(self.name) as connection:
            return await exports.exported(connection, self.name, form, user=None, status=None)

    async def assert_replays(self):
        replay, stored = Replay(await self.ledger()), {each.id: each for each in await self.stored()}
        async with self.store.reading(self.name) as connection:
            said = await rows.assertions_where(connection, tables.beliefs.c.project == self.name)
        assert replay.beliefs == stored == replay.at(datetime.now(UTC))
        assert replay.assertions == {key: {word.id: word for word in words} for key, words in said.items()}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def settings(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    return Settings(database_url=url, data_dir=tmp_path_factory.mktemp("store"), redis_url=None)


@pytest.fixture
async def new_project(settings, request):
    store, made = Store(settings), []

    async def make():
        made.append(Project(store, f"{request.node.name}-{len(made)}"))
        await configuration.ensure_project(store.database, made[-1].name, "tester")
        return made[-1]

    try:
        await store.prepare()
        yield make
        for project in made:
            await project.assert_replays()
    finally:
        await store.aclose()


@pytest.fixture
async def project(new_project):
    return await new_project()


async def test_a_new_edition_supersedes_and_retires_and_an_old_line_can_return(project):
    assert await project.prices(Pro=49, Team=99, Solo=9) == {"added": 3}
    ledger = await project.ledger()
    assert await project.prices(Solo=9, Pro=49, Team=99) == {}
    assert await project.ledger() == ledger
    assert await project.prices(Pro=59, Team=99) == {"added": 1, "superseded": 1, "retired": 1}
    assert await project.statuses() == {
        "Pro $49": "superseded",
        "Team $99": "current",
        "Solo $9": "expired",
        "Pro $59": "current",
    }
    assert (await project.stored())[2].standing.reason == "It is no longer in prices.csv."
    await project.prices(Pro=49, Solo=9, options={"as_of": JANUARY})
    assert await project.current() == {"Pro $49", "Solo $9"}
    await project.prices(Solo=9)
    assert await project.current() == {"Solo $9"}


async def test_next_month_s_sheet_waits_for_its_date_and_last_year_s_changes_nothing(project):
    await project.prices(Pro=49, Team=99, Solo=9, options={"as_of": MARCH})
    await project.prices(Pro=39, options={"as_of": JANUARY})
    await project.prices(Pro=59, Team=99, options={"as_of": SOON})
    assert await project.current() == {"Pro $49", "Team $99", "Solo $9"}
    later = Replay(await project.ledger()).at(SOON + timedelta(hours=1))
    assert {each.claim.value for each in later.values() if each.is_current} == {"$59", "$99"}


@pytest.mark.parametrize(("first", "second"), [(None, None), (MARCH, MARCH), (None, MARCH), (JANUARY, MARCH)])
@pytest.mark.parametrize("names", [["prices.csv"] * 3, [f"prices-2026-{month}.csv" for month in (10, 11, 12)]])
async def test_a_changed_price_is_superseded_whatever_the_dates_and_names(project, names, first, second):
    await project.prices(names[0], Pro=49, Team=99, Solo=9, options={"as_of": first})
    await project.prices(names[1], Pro=59, Team=99, options={"as_of": second})
    expected = {"Pro $49": "superseded", "Team $99": "current", "Solo $9": "expired", "Pro $59": "current"}
    assert await project.statuses() == expected
    assert await project.prices(names[1], Pro=59, Team=99, options={"as_of": second}) == {}
    await project.prices(names[2], Pro=49, Solo=9, options={"as_of": second})
    expected = {"Pro $49": "current", "Team $99": "expired", "Solo $9": "current", "Pro $59": "superseded"}
    assert await project.statuses() == expected


@pytest.mark.parametrize(
    ("first", "second", "is_edition"),
    [
        ("Prices Nov 2026.csv", "Prices December 2026.csv", True),
        ("prices.csv", "prices (1).csv", True),
        ("prices_v1.csv", "prices_v2.1.csv", True),
        ("20261101_prices.csv", "20261201_prices.csv", True),
        ("prices-eu.csv", "prices-us.csv", False),
        ("store-12.csv", "store-13.csv", False),
    ],
)
async def test_only_a_date_or_version_in_the_name_makes_an_edition(project, first, second, is_edition):
    await project.prices(first, Pro=49, Solo=9)
    await project.prices(second, Pro=49)
    assert ("Solo $9" not in await project.current()) == is_edition


async def test_a_rule_whose_figure_changed_is_superseded_and_one_that_is_gone_retired(project):
    rule = "# Returns\nIf the seal is broken:\n- for members, the fee is {}% within 30 days\n"
    await project.take(rule.format(15) + "\nGifts are final.", "terms.md")
    assert await project.take(rule.format(20), "terms.md") == {"added": 1, "superseded": 1, "retired": 1}
    assert [each.standing.status for each in await project.stored()] == ["superseded", "expired", "current"]


async def test_dated_files_about_other_things_stand_side_by_side(project):
    await project.prices("launches-2026-11.csv", Pro=49, Solo=9, Duo=19)
    await project.prices("launches-2026-12.csv", Pro=49, Team=99, Max=199)
    assert len(await project.current()) == 5


async def test_a_correction_to_next_month_s_sheet_calls_off_the_mistake(project):
    await project.prices(Pro=49, Team=99)
    await project.prices(Pro=590, Team=99, options={"as_of": SOON})
    await project.prices(Pro=59, options={"as_of": SOON})
    expected = {"Pro $49": "current", "Team $99": "current", "Pro $590": "expired", "Pro $59": "scheduled"}
    assert await project.statuses() == expected
    assert await project.take(await project.export("csv"), "all.csv") == {}


async def test_a_replaced_price_does_not_return_when_its_successor_lapses(project):
    await project.prices(Pro=49)
    await project.prices(Pro=59, options={"valid_until": SOON})
    assert not any(each.is_current for each in Replay(await project.ledger()).at(SOON + timedelta(days=1)).values())


async def test_a_file_retires_only_its_own_word(project):
    async with project.store.change(project.name, "tester") as change:
        posted = beliefs.Candidate(Claim("The price of the Team plan is $99.", "Team", "price", "$99"), "operator")
        await beliefs.assert_claim(
            change, await configuration.read_sources(change.connection, project.name), posted, ""
        )
    await project.prices("web.csv", Pro=49, Duo=19)
    await project.prices(Pro=49, Team=99, Solo=9)
    await project.prices(Solo=9)
    assert await project.current() == {"Pro $49", "Team $99", "Solo $9", "Duo $19"}
    await project.prices("web.csv", Duo=19)
    assert await project.current() == {"Team $99", "Solo $9", "Duo $19"}


async def test_a_line_that_was_retracted_as_wrong_stays_so(project):
    await project.prices(Pro=49)
    async with project.store.change(project.name, "tester") as change:
        await beliefs.retract(
            change, await configuration.read_sources(change.connection, project.name), "m101", "Typo."
        )
    await project.prices(Pro=49, options={"as_of": MARCH})
    assert await project.statuses() == {"Pro $49": "retracted"}


async def test_an_unknown_source_in_one_row_stops_them_all(project):
    with pytest.raises(BadFile, match="line 3: There is no source 'crm'"):
        await project.take("statement,source\nIt is blue.,\nIt is tall.,crm\n", source="handbook")
    assert await project.stored() == []


def without_handles(exported):
    return sorted(re.split(rb'"m\d{3}"', exported))


@pytest.mark.parametrize("form", ["csv", "jsonl"])
async def test_an_export_imports_as_the_same_beliefs(new_project, form):
    first, second = await new_project(), await new_project()
    await first.prices(Pro=49, Solo=9)
    await first.prices(Pro=59, options={"source": "sheet", "as_of": SOON, "valid_until": SOON + timedelta(days=1)})
    await first.take("## Fees\nThe fee is $5.\n\nThe fee is $9.", "terms.md", internal=True)
    await first.take(
        '{"statement": "=1+1, \\"so\\"\\nthey\\u001b\\u00a0\\r say", "user": "@ann", "source": "hearsay"}', "odd.jsonl"
    )
    exported = await first.export(form)
    assert await second.take(exported, f"all.{form}") == {"added": 6}
    assert without_handles(await second.export(form)) == without_handles(exported)
    assert await first.take(exported, f"all.{form}") == {}
    assert form != "csv" or (b"\"'=1+1" in exported and b'"\'@ann"' in exported)


async def test_whatever_came_before_the_latest_edition_is_what_is_believed(project):
    rng = random.Random(5)
    for _ in range(25):
        edition = {plan: rng.choice((5, 6, 7)) for plan in rng.sample(("Pro", "Team", "Solo"), rng.randint(1, 3))}
        options = {"as_of": rng.choice((None, MARCH)), "valid_until": rng.choice((None, SOON))}
        await project.prices(options=options, **edition)
        assert await project.current() == {f"{plan} ${price}" for plan, price in edition.items()}
        assert await project.prices(options=options, **edition) == {}


async def test_an_import_of_many_batches_that_fails_late_leaves_nothing(project):
    reading = read("big.csv", "Item,Price\n" + "".join(f"Part{at},${at}\n" for at in range(450)))

    def fail_late(stage, done, total):
        if done == total:
            raise OSError("No space left on device")

    with pytest.raises(Exception, match=r"database|space"):
        async with project.store.change(project.name, "tester") as change:
            await imports.apply(change, Upload(reading.options, [reading]), fail_late, 0)
    assert await project.stored() == []
