"""The policy's form, history and trial box."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.pricing import PRICE, QUESTION, WRONG
from tests.support.services import run_sql


def setting(page, path):
    return page.locator(f"[name='{path}']")


def save(page, version):
    press(page, "Save")
    expect(page.get_by_text(f"Version {version} is in force.")).to_be_visible()


def leaves(document, path=""):
    for name, value in document.items():
        yield from leaves(value, f"{path}{name}.") if isinstance(value, dict) else [path + name]


def test_every_field_has_a_control_that_reads_back_what_it_was_given(page, visit, project):
    topics = {"deals": {"keywords": [" merger ", "buy out"], "min_reliability": 0.8}}
    policy = project.policy(topics=topics, tools={"constructor": {"irreversible": True}}, guidance="One.\r\nTwo.")
    visit("policy")
    shown = page.get_by_role("form", name="Policy").locator("[name]").evaluate_all("all => all.map(one => one.name)")
    assert sorted(shown) == sorted(leaves(policy))
    expect(page.get_by_text("Version 2 is in force.")).to_be_visible()


def test_a_change_applies_to_the_next_request_and_can_be_undone(page, visit, project, upstream):
    project.believe(PRICE)
    before = project.policy(tools={"search": {"require_evidence": True}})
    visit("policy")
    page.get_by_label("Contradiction", exact=True).select_option("Annotate")
    page.get_by_label("User headers").fill("X-Person\n\nX-Account")
    press(page.get_by_role("group", name="search"), "Remove")
    page.get_by_label("Name to add to tools").fill("send_payment")
    page.keyboard.press("Enter")
    page.get_by_label("Irreversible").check()
    page.get_by_label("Reason", exact=True).fill("Too strict.")
    save(page, 3)
    after = project.read("/policy")
    assert after["user_headers"] == ["X-Person", "X-Account"]
    assert {name: rule["irreversible"] for name, rule in after["tools"].items()} == {"send_payment": True}
    upstream.says(WRONG)
    assert project.chat(QUESTION).verdict == "annotated"
    page.get_by_label("The model's reply").fill(WRONG)
    press(page, "Check the reply")
    expect(page.get_by_text("It would be")).to_contain_text("Annotated")

    page.get_by_role("link", name="History").click()
    expect(page.get_by_role("listitem").filter(has_text="Too strict.")).to_contain_text("contradictionblock→annotate")
    press(page.get_by_role("listitem").filter(has_text="Version 2"), "Restore")
    press(page.get_by_role("dialog"), "Restore")
    expect(page.get_by_text("Restored version 2.")).to_be_visible()
    assert project.read("/policy") == before


def test_someone_elses_change_is_kept_and_a_clash_saves_nothing(page, visit, project):
    visit("policy")
    setting(page, "checks.figure").select_option("Block")
    project.policy(checks={"drift": "log"})
    save(page, 3)
    assert project.read("/policy")["checks"].items() >= {"figure": "block", "drift": "log"}.items()

    setting(page, "retention_days").fill("120")
    project.policy(retention_days=90)
    page.get_by_label("Reason", exact=True).fill("For the auditors.")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("retention_days30→90")
    assert project.read("/policy")["retention_days"] == 90
    save(page, 5)
    assert project.read("/policy")["retention_days"] == 120
    assert project.read("/policy/versions")["data"][-1]["reason"] == "For the auditors."


def test_a_change_in_the_instant_before_saving_is_not_overwritten(page, visit, project):
    def get_in_first(route):
        if route.request.method == "PATCH":
            project.policy(retention_days=90)
        route.continue_()

    visit("policy")
    page.route("**/policy", get_in_first)
    setting(page, "retention_days").fill("120")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_be_visible()
    assert project.read("/policy")["retention_days"] == 90


def test_edits_outlast_a_refusal_and_a_look_at_another_page(page, visit, project):
    visit("policy")
    setting(page, "annotate_reliability").fill("0.95")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("“Annotate reliability” must not be above “Block reliability”.")
    page.get_by_role("link", name="History").click()
    expect(page.get_by_text("A new project starts")).to_be_visible()
    page.get_by_role("link", name="Settings").click()
    expect(setting(page, "annotate_reliability")).to_have_value("0.95")
    press(page, "Discard")
    expect(setting(page, "annotate_reliability")).to_have_value("0.5")


def test_a_tool_name_that_was_only_typed_is_saved_and_its_kind_can_be_set(page, visit, project):
    visit("policy")
    page.get_by_label("Name to add to tools").fill("crm_find")
    save(page, 2)
    setting(page, "tools.crm_find.kind").select_option("Lookup")
    save(page, 3)
    assert project.read("/policy")["tools"]["crm_find"]["kind"] == "lookup"
    setting(page, "tools.crm_find.kind").select_option("Not set")
    save(page, 4)
    assert project.read("/policy")["tools"]["crm_find"]["kind"] is None

    page.get_by_label("Name to add to topics").fill("deals")
    page.get_by_label("User headers").fill("not a header")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_have_text(
        ["Give at least one.", "This has a character that is not allowed here."]
    )
    expect(setting(page, "topics.deals.keywords")).to_be_focused()


def test_a_restore_and_an_unsaved_edit_both_go_by_the_live_policy(page, visit, project):
    def get_in_first(route):
        project.policy(checks={"citation": "log"})
        route.continue_()

    first = project.read("/policy")
    project.policy(mode="observe")
    visit("policy")
    setting(page, "guidance").fill("Be brief.")
    page.get_by_role("link", name="History").click()
    oldest = page.get_by_role("listitem").filter(has_text="A new project starts")
    expect(oldest).to_be_visible()
    project.policy(checks={"drift": "log"})
    press(oldest, "Restore")
    asking = page.get_by_role("dialog")
    expect(asking).to_contain_text("checks.driftlog→block")
    page.route("**/policy?reason=*", get_in_first, times=1)
    asking.get_by_label("Reason").fill("Start over.")
    press(asking, "Restore")
    expect(asking.filter(has_text="nothing was restored")).to_contain_text("checks.citationlog→block")
    expect(asking).to_have_count(1)
    press(asking, "Restore")
    expect(page.get_by_text("Restored version 1. Start over.")).to_be_visible()
    assert project.read("/policy") == first

    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_text("1 unsaved change to version 5")).to_be_visible()
    expect(setting(page, "mode")).to_have_value('"enforce"')
    project.policy(sensitivity="high")
    setting(page, "guidance").fill("")
    expect(page.get_by_text("Version 6 is in force.")).to_be_visible()


def test_the_trial_says_what_traffic_gets_and_follows_a_save(page, visit, project, upstream):
    project.believe(PRICE)
    project.admin("POST", "/keys", {"label": "pilot", "policy": {"mode": "observe"}}).raise_for_status()
    visit("policy")
    page.get_by_label("The model's reply").fill(WRONG)
    press(page, "Check the reply")
    verdict = page.get_by_text("It would be")
    expect(verdict).to_contain_text("Blocked")
    setting(page, "checks.contradiction").select_option("Repair")
    save(page, 2)
    expect(verdict).to_contain_text("the model asked again: Repaired")
    upstream.says(WRONG, PRICE)
    assert project.chat(QUESTION).verdict == "repaired"
    page.get_by_label("Under the key").select_option(index=1)
    expect(verdict).to_have_count(0)
    press(page, "Check the reply")
    expect(verdict).to_contain_text("Logged")


def test_a_shorter_retention_is_confirmed_with_what_it_deletes(page, visit, host, project):
    old = [project.chat("Hi").exchange["id"] for _ in range(3)][:2]
    then = f"{datetime.now(UTC) - timedelta(days=10):%F %T.%f}"
    run_sql(host.log.parent / "data" / "factkeep.db", f"UPDATE exchanges SET at = '{then}' WHERE id IN {tuple(old)}")
    visit("policy")
    setting(page, "retention_days").fill("7")
    for answer, days in (("Cancel", 30), ("Save and delete", 7)):
        press(page, "Save")
        expect(page.get_by_role("dialog")).to_contain_text("This deletes 2 exchanges older than 7 days")
        press(page.get_by_role("dialog"), answer)
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert project.read("/policy")["retention_days"] == days
    project.policy(retention_days=90)
    visit("policy/history")
    press(page.get_by_role("listitem").filter(has_text="Version 2"), "Restore")
    expect(page.get_by_role("dialog")).to_contain_text("This deletes 2 exchanges older than 7 days")
