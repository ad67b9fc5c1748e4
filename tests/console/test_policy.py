"""The policy's form, history and trial box."""

from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.pricing import PRICE, QUESTION, WRONG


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

    setting(page, "retention_days").fill("7")
    project.policy(retention_days=90)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("retention_days30→90")
    assert project.read("/policy")["retention_days"] == 90
    save(page, 5)
    assert project.read("/policy")["retention_days"] == 7


def test_a_change_in_the_instant_before_saving_is_not_overwritten(page, visit, project):
    def get_in_first(route):
        if route.request.method == "PATCH":
            project.policy(retention_days=90)
        route.continue_()

    visit("policy")
    page.route("**/policy", get_in_first)
    setting(page, "retention_days").fill("7")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_be_visible()
    assert project.read("/policy")["retention_days"] == 90


def test_edits_outlast_a_refusal_and_a_look_at_another_page(page, visit, project):
    visit("policy")
    setting(page, "annotate_reliability").fill("0.95")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("must not be above block_reliability")
    page.get_by_role("link", name="History").click()
    expect(page.get_by_text("A new project starts")).to_be_visible()
    page.get_by_role("link", name="Settings").click()
    expect(setting(page, "annotate_reliability")).to_have_value("0.95")
    press(page, "Discard")
    expect(setting(page, "annotate_reliability")).to_have_value("0.5")
