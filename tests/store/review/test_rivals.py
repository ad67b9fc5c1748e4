"""One value for each fact, whatever the wording and the way in."""

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine

from factkeep.beliefs.belief import Belief, Claim, Scope, Standing
from factkeep.evidence.fact import Fact
from factkeep.verifier import rivalry
from factkeep.verifier.checker import Judgement, Thresholds
from tests.store.conftest import sqlite_site  # noqa: F401
from tests.support import control
from tests.support.services import eventually
from tests.support.talk import model as reply
from tests.support.talk import user

SHEET, TYPED = "Plan,Monthly price (USD)\nStarter,{}\nBusiness,99\n", "The Starter plan costs ${} per month."
PHONE = "The support phone number is 555-{}."
WHY = {"reason": "I asked billing."}


def starter(project):
    return sorted(each for each in project.current() if "Starter" in each)


def imported(price):
    return f"The monthly price of the Starter plan is {price} USD."


def doubts(project, **params):
    return project.read("/doubts", **params)["data"]


def fact(text):
    subject, _, statement = text.rpartition(" | ")
    standing = Standing("current", "", "operator", 1, None)
    return Fact.of(Belief("b", 101, Scope(), Claim(statement, subject or None), "", "", False, standing))


class Alarmist:
    """A judge that finds a conflict in every pair, so that only the words protect a true fact."""

    thresholds = Thresholds()

    async def check(self, reading, timeout_s):
        return Judgement(0, 0, 1)


async def is_retired(old, new, checker):
    how = rivalry.likeness(fact(old), fact(new))
    verdict = how and await rivalry.judge(fact(old), fact(new), how, checker)
    return bool(verdict and verdict.is_sure)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TYPED.format(9), "The Pro plan costs $12 per month."),
        (TYPED.format(9), "The Starter plan costs $90 per year."),
        (TYPED.format(9), "The Starter plan costs €12 per month."),
        (TYPED.format(9), "The Starter plan costs $5 per month for students."),
        (TYPED.format(9), "The Starter plan was $5 per month."),
        (PHONE.format("0100"), "The sales phone number is 555-0199."),
        ("Express shipping is free.", "Standard shipping costs $15."),
        ("Shipping is free.", "Shipping to Canada costs $15."),
        ("Shipping is free over $50.", "Shipping costs $5."),
        ("Germany | Germany: Shipping costs $5.", "Shipping costs $9."),
        ("Delivery is free in Germany.", "Delivery is free in France."),
        ("The 5 kg bag costs $10.", "The 10 kg bag costs $18."),
        ("Line 4 leaves at 9:10.", "Line 5 leaves at 9:40."),
        ("The fare from Oslo to Rome is $90.", "The fare from Rome to Oslo is $70."),
        ("The cafe sells tea.", "The cafe sells coffee."),
        ("Ann paid $50.", "Ann paid $70."),
        ("Revenue was $4M in 2021.", "Revenue was $5M in 2022."),
    ],
)
async def test_a_fact_about_something_else_is_never_retired_whatever_the_checker_says(old, new):
    assert not await is_retired(old, new, Alarmist())
    assert not await is_retired(new, old, Alarmist())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (PHONE.format("0100"), PHONE.format("0199")),
        ("Express shipping is free.", "Express shipping costs $15."),
        ("The office is in Oslo.", "The office is in Bergen."),
        ("Refunds | Refunds: Refunds are paid within 14 days.", "Refunds are paid within 30 days."),
    ],
)
async def test_a_new_value_of_any_kind_is_a_rival(old, new, checker):
    assert await is_retired(old, new, checker)


def test_typed_and_imported_values_replace_each_other_until_they_are_separated(project, shared_site):
    typed = project.believe(TYPED.format(9))
    report = project.upload("prices.csv", SHEET.format(12)).json()
    assert (report["superseded"], report["changes"][-1]["handle"], starter(project)) == (
        1,
        typed["handle"],
        [imported(12)],
    )
    assert project.upload("prices.csv", SHEET.format(12)).json()["unchanged"] == 2
    project.believe(TYPED.format(12))
    assert starter(project) == [TYPED.format(12), imported(12)]
    latest = project.believe(TYPED.format(15))
    assert starter(project) == [TYPED.format(15)]
    project.admin("POST", f"/beliefs/{latest['id']}/separate", WHY).raise_for_status()
    project.believe(TYPED.format(16))
    assert starter(project) == [TYPED.format(16), imported(12)]
    assert control.command(shared_site, "ledger", "verify", "--project", project.name).exit_code == 0


def test_a_weaker_rival_in_other_words_loses(project):
    project.upload("prices.csv", SHEET.format(12))
    project.admin("PUT", "/sources/blog", {"kind": "web", "reliability": 0.6})
    assert "more reliable" in project.believe(TYPED.format(9), source="blog")["reason"]
    assert starter(project) == [imported(12)]
    assert [each["kind"] for each in doubts(project)] == ["challenged"]


@pytest.mark.parametrize(("verb", "kept"), [("confirm", ["0100"]), ("adopt", ["0199"]), ("dismiss", ["0100", "0199"])])
def test_with_no_checker_a_likely_rival_is_put_to_the_operator(project, verb, kept):
    old, new = (project.believe(PHONE.format(each)) for each in ("0100", "0199"))
    (doubt,) = doubts(project)
    assert (doubt["kind"], doubt["belief_id"], doubt["rival_id"]) == ("rival", old["id"], new["id"])
    assert len(project.current()) == 2
    project.admin("POST", f"/doubts/{doubt['id']}/{verb}", WHY).raise_for_status()
    eventually(lambda: project.read("/rival-search")["pending"] == 0)
    assert (project.current(), doubts(project)) == (set(map(PHONE.format, kept)), [])


def test_a_rivalry_closes_when_either_side_is_retracted(project):
    _, new = (project.believe(PHONE.format(each)) for each in ("0100", "0199"))
    project.admin("POST", f"/beliefs/{new['id']}/retract", WHY).raise_for_status()
    assert doubts(project) == []


def test_rivals_in_a_store_from_before_the_search_are_listed_and_not_changed(sqlite_site):  # noqa: F811
    (sheet := sqlite_site.folder / "prices.csv").write_text(SHEET.format(12))
    control.command(sqlite_site, "beliefs", "add", TYPED.format(9))
    control.command(sqlite_site, "beliefs", "import", str(sheet), "--name", "prices.csv")
    config, engine = (
        Config(toml_file="pyproject.toml"),
        create_engine(f"sqlite:///{sqlite_site.folder}/data/factkeep.db"),
    )
    with engine.begin() as config.attributes["connection"]:
        command.downgrade(config, "0009")
    engine.dispose()
    with sqlite_site.serve() as server:
        eventually(lambda: doubts(server))
        assert [each["status"] for each in server.read("/beliefs")["data"]] == ["current"] * 3
    assert [row["path"] for row in sqlite_site.sql("SELECT path FROM imported_files")] == ["prices.csv"]


@pytest.fixture
def ruled(project):
    """Billing says 9, the website says 10, and an operator has chosen 9."""
    for source, price in (("billing", 9), ("website", 10)):
        project.admin("PUT", f"/sources/{source}", {"kind": "tool", "reliability": 0.9})
        project.upload(f"{source}.csv", SHEET.format(price), source=source).raise_for_status()
    nine = project.read("/beliefs")["data"][0]
    control.apply(project, control.preview(project, control.decide("adopt", nine))).raise_for_status()
    return project


def test_a_ruling_outlasts_the_same_sheets_but_not_the_next_value_from_its_source(ruled):
    ruled.upload("website.csv", SHEET.format(10), source="website")
    assert starter(ruled) == [imported(9)]
    report = ruled.upload("billing.csv", SHEET.format(12), source="billing").json()
    assert (report["superseded"], report["not_in_force"], starter(ruled)) == (1, 0, [imported(12)])


def test_a_ruling_ends_with_its_line_and_what_it_went_against_stays_out(ruled):
    report = ruled.upload("billing.csv", "Plan,Monthly price (USD)\nBusiness,99\n", source="billing").json()
    assert (report["retired"], starter(ruled)) == (1, [])


def test_a_new_value_from_the_other_side_is_a_new_dispute(ruled):
    ruled.upload("website.csv", SHEET.format(11), source="website")
    (dispute,) = ruled.read("/disputes")["data"]
    assert [side["statement"] for side in dispute["sides"]] == [imported(9), imported(11)]


def test_a_line_that_another_source_upholds_is_not_reported_as_retired(ruled):
    report = ruled.upload("website.csv", "Plan,Monthly price (USD)\nStarter,10\n", source="website").json()
    assert (report["retired"], report["still_in_force"]) == (0, 1)


def say(project, name, *messages):
    project.user = name
    project.chat(list(messages))
    project.user = None


@pytest.mark.parametrize(("verb", "price"), [("confirm", 9), ("adopt", 69), ("dismiss", 9)])
def test_users_who_give_another_value_are_counted_under_one_item(project, model, verb, price):
    belief = project.believe(TYPED.format(9))
    earlier = [user("How much is the Starter plan?"), reply("It is $9 per month.")]
    for name in ("ann", "ann", "bo"):
        say(project, name, *earlier, user("That's wrong, I was just billed $69."))
    say(project, "cy", user(TYPED.format(69)))
    say(project, "di", user(TYPED.format(70)))
    say(project, "ed", user("Does the Starter plan cost $30? I need it for 3 people. The Pro plan costs $20."))
    eventually(lambda: [each["count"] for each in doubts(project)] == [4])
    project.admin("DELETE", "/users/di").raise_for_status()
    (doubt,) = doubts(project)
    assert doubt["reports"] == [{"statement": TYPED.format(69), "users": 3}]
    project.admin("POST", f"/doubts/{doubt['id']}/{verb}", WHY).raise_for_status()
    assert (starter(project), doubts(project)) == ([TYPED.format(price)], [])
    closed = project.read(f"/beliefs/{belief['id']}/why")["reviews"][-1]
    assert closed["event"] != "raised" and WHY["reason"] in closed["reason"]


def test_a_belief_is_found_by_its_handle_and_in_any_case(project):
    found = project.believe("École Marn opens at 8 am.")
    for words in (found["handle"].upper(), "école", "ÉCOLE marn"):
        assert project.read("/beliefs", q=words)["data"] == [found]
