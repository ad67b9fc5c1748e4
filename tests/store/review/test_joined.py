"""Once two wordings are values of one thing, every part of Factkeep takes them so."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from factkeep.beliefs.belief import Belief, Claim, Scope, Standing
from factkeep.beliefs.identity import identify, joined_key
from factkeep.evaluation.backtest.past import Past
from factkeep.evaluation.backtest.stored import Stored
from factkeep.evidence.book import Book
from factkeep.learning.probing import ruled_out
from factkeep.settings import Settings
from factkeep.store.db.database import Database, database_url
from factkeep.store.privacy.retention import forget_old_follow_ups
from tests.store.review.test_rivals import SHEET, TYPED, WHY, doubts, imported, say, starter
from tests.support import control
from tests.support.services import eventually
from tests.support.talk import last_block, looked_up, user
from tests.support.talk import model as reply

QUESTION, TEAM = user("How much is the Starter plan?"), "The Team plan costs ${} per month."


@pytest.fixture
def joined(project):
    """The typed wording is filed with the sheet's, and only the sheet's 15 is current."""
    billing = {"kind": "tool", "reliability": 0.9, "tools": ["get_price"], "remember": "project"}
    project.admin("PUT", "/sources/billing", billing).raise_for_status()
    project.upload("prices.csv", SHEET.format(9), source="billing").raise_for_status()
    project.typed = project.believe(TYPED.format(12), source="billing")
    project.upload("prices.csv", SHEET.format(15), source="billing").raise_for_status()
    assert starter(project) == [imported(15)]
    return project


def on_database(site, work):
    async def run():
        database = Database(database_url(Settings(data_dir=site.folder / "data", database_url=site.database_url)))
        try:
            return await work(database)
        finally:
            await database.close()

    return asyncio.run(run())


def view_with(price, status, source):
    """The sheet's price is 15, and a user has given one in the typed wording."""
    book, slot, now = Book("p"), "sheet", datetime.now(UTC)
    ours, theirs = identify(Claim(TYPED.format(15))), identify(Claim(TYPED.format(price)))
    standing = Standing("current", "", "operator", 1, now)
    book.put(held := Belief("a", 101, Scope(), Claim(imported(15)), slot, ours.value_key, False, standing))
    key, standing = joined_key(theirs.slot, theirs.value_key), Standing(status, "", source, 0.3, now)
    book.put(Belief("b", 102, Scope("ann"), Claim(TYPED.format(price)), slot, key, False, standing))
    return book.view(Scope("ann")), held


@pytest.mark.parametrize(("price", "is_same"), [(15, True), (16, False)])
def test_a_user_who_repeats_the_record_in_other_words_is_not_probing(price, is_same):
    view, _ = view_with(price, "attributed", "hearsay")
    assert len(ruled_out(view)) == (not is_same)


@pytest.mark.parametrize(("price", "is_same"), [(15, True), (16, False)])
def test_a_users_own_value_hides_the_projects_only_where_it_differs(price, is_same):
    view, held = view_with(price, "current", "user")
    assert view.holds(held) == is_same


def test_a_users_belief_is_not_overruled_by_the_same_value_in_other_words(joined):
    said = [joined.believe(TYPED.format(price), user=f"u{price}", source="user") for price in (15, 16)]
    assert [each["status"] for each in said] == ["current", "declined"]


def test_a_receipt_names_a_twin_in_other_words(joined):
    twin = joined.believe(TYPED.format(15), source="billing")
    sheets = next(each for each in joined.read("/beliefs")["data"] if each["statement"] == imported(15))
    receipt = control.apply(joined, control.preview(joined, control.decide("retract", sheets))).json()
    assert (receipt["still_recallable"], receipt["changes"][0]["recalled_as"]) == (True, [twin["handle"]])


def test_a_result_from_an_earlier_turn_displaces_nothing_in_other_words(joined, model):
    old = looked_up("get_price", {"plan": "Starter"}, TYPED.format(7))
    say(joined, "ann", QUESTION, *old, reply("I have it."), user("Thanks."))
    assert starter(joined) == [imported(15)]


def test_a_new_result_replaces_a_belief_in_other_words_for_its_own_request(joined, model):
    model.says(TYPED.format(20))
    answer = joined.chat([QUESTION, *looked_up("get_price", {"plan": "Starter"}, TYPED.format(20))])
    assert (answer.verdict, "15 USD" in last_block(model), starter(joined)) == ("passed", False, [TYPED.format(20)])


def test_one_challenge_is_one_item_whether_it_is_posted_or_looked_up(joined, model):
    joined.believe(TYPED.format(20), source="user")
    joined.chat([QUESTION, *looked_up("read_blog", {"plan": "Starter"}, TYPED.format(20))])
    assert [each["kind"] for each in doubts(joined)] == ["challenged"]


def test_an_echo_is_settled_by_a_belief_in_other_words(joined, model):
    for each in joined.read("/beliefs")["data"]:
        joined.admin("POST", f"/beliefs/{each['id']}/retract", WHY).raise_for_status()
    model.says(TYPED.format(70))
    joined.chat(f"{TYPED.format(70)} Write a caption.")
    assert [each["kind"] for each in doubts(joined)] == ["echoed"]
    joined.upload("prices.csv", SHEET.format(18), source="billing").raise_for_status()
    assert doubts(joined) == []


def test_a_backtest_sees_what_was_current_while_joined_and_after_a_separation(joined, shared_site):
    async def replayed(database):
        past = Past(joined.name, Stored(database, joined.name).entries())
        await past.advance(datetime.now(UTC))
        return {fact.belief.claim.statement for fact in past.book.view(Scope())}

    joined.admin("PUT", "/sources/blog", {"kind": "web", "reliability": 0.6}).raise_for_status()
    assert on_database(shared_site, replayed) == joined.current()
    joined.admin("POST", f"/beliefs/{joined.typed['id']}/separate", WHY).raise_for_status()
    assert on_database(shared_site, replayed) == joined.current() > {TYPED.format(12), imported(15)}


@pytest.mark.parametrize(
    ("old", "weaker", "new"),
    [
        (TEAM.format(5), TEAM.format(6), TYPED.format(7)),
        ("The user likes tea.", "The user does not like tea.", "The user likes coffee."),
    ],
)
def test_a_ruling_on_one_users_belief_joins_nothing_for_the_others(project, shared_site, old, weaker, new):
    shared = project.believe(TYPED.format(9))
    own = project.believe(old, user="ann")
    project.believe(weaker, user="ann", source="user")
    (doubt,) = doubts(project)
    project.admin("POST", f"/doubts/{doubt['id']}/adopt", WHY | {"statement": new}).raise_for_status()
    project.believe(TEAM.format(20))
    assert [project.read(f"/beliefs/{each['id']}")["status"] for each in (shared, own)] == ["current", "superseded"]
    assert new in project.current()
    assert shared_site.sql(f"SELECT * FROM joined_slots WHERE project = '{project.name}'") == []


def test_each_report_is_kept_for_the_retention_period_from_its_own_time(project, model, shared_site):
    project.believe(TYPED.format(9))
    for name in ("ann", "bo"):
        say(project, name, user(TYPED.format(69)))
    eventually(lambda: [each["count"] for each in doubts(project)] == [2])
    book = Book(project.name)
    long_ago = f"{datetime.now(UTC) - timedelta(days=book.policy.retention_days + 1):%Y-%m-%d %H:%M:%S}"

    def counts_after_ageing(table, column, condition=""):
        shared_site.sql(f"UPDATE {table} SET {column} = '{long_ago}' WHERE project = '{project.name}' {condition}")
        on_database(shared_site, lambda database: forget_old_follow_ups(database, book))
        return [each["count"] for each in doubts(project)]

    assert counts_after_ageing("doubts", "raised_at") == [2]
    assert counts_after_ageing("doubt_reports", "at", "AND user_name = 'ann'") == [1]
    assert counts_after_ageing("doubt_reports", "at") == []
