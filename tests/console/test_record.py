"""Importing, deciding between rivals, and reading back who decided what."""

import zipfile
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.pricing import PRICE, WRONG
from tests.support.server import TOKEN

PHONE = "The support phone number is 555-{}."


def test_a_folder_is_imported_with_one_report(page, visit, project, tmp_path):
    for path, text in {"refund/index.md": "Refunds take 14 days.", "café/index.md": "We ship.", "a.png": "x"}.items():
        (tmp_path / "help" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "help" / path).write_text(text)
    visit("beliefs")
    press(page, "Import")
    page.get_by_label("Or a folder").set_input_files(tmp_path / "help")
    press(page, "Preview")
    press(page.get_by_role("dialog", name="Preview the import"), "Import")
    report = page.get_by_role("dialog", name="Import report")
    for text in ("2 added, from 2 files", "a.png", "café/index.md"):
        expect(report).to_contain_text(text)
    press(report, "Close")
    expect(page.locator("a.row")).to_have_count(2)


def test_a_zip_is_imported_as_its_folder(page, visit, project, tmp_path):
    with zipfile.ZipFile(tmp_path / "help.zip", "w") as archive:
        archive.writestr("refund/index.md", "Refunds take 14 days.")
        archive.writestr("shipping/index.md", "We ship.")
    visit("beliefs")
    press(page, "Import")
    page.get_by_label("File").set_input_files(tmp_path / "help.zip")
    press(page, "Preview")
    press(page.get_by_role("dialog", name="Preview the import"), "Import")
    expect(page.get_by_role("dialog", name="Import report")).to_contain_text("2 added, from 2 files")
    assert project.current() == {"Refunds take 14 days.", "We ship."}


def test_the_operator_chooses_what_a_renamed_file_replaces(page, visit, project):
    project.upload("handbook.md", "We ship. Gifts are final.").raise_for_status()
    visit("beliefs")
    press(page, "Import")
    page.get_by_label("File").set_input_files({"name": "handbook final.md", "mimeType": "", "buffer": b"We ship."})
    press(page, "Preview")
    preview = page.get_by_role("dialog", name="Preview the import")
    preview.get_by_label("It replaces").select_option("handbook.md")
    expect(preview).to_contain_text("1 retired")
    press(preview, "Import")
    expect(page.get_by_text("Imported:")).to_be_visible()
    assert project.current() == {"We ship."}


def test_rivals_and_users_reports_are_decided_in_review(page, visit, project):
    price = project.believe("The Pro plan costs $49 per month.")
    old, _ = (project.believe(PHONE.format(each)) for each in ("0100", "0199"))
    for project.user in ("ann", "bo"):
        project.chat("That's wrong. The Pro plan costs $69 per month.")
    visit("review/doubts")
    for text in ("2 users reported: The Pro plan costs $69 per month.", f"Against: {PHONE.format('0199')}"):
        item = page.get_by_role("listitem").filter(has_text=text)
        press(item, "Adopt the rival")
        page.get_by_label("Reason").fill("I checked.")
        press(page.get_by_role("dialog"), "Adopt")
        expect(item).to_have_count(0)
    assert project.current() == {"The Pro plan costs $69 per month.", PHONE.format("0199")}
    visit(f"beliefs/{price['id']}")
    expect(page.get_by_role("listitem").filter(has_text="Review closed")).to_contain_text("I checked.")
    visit(f"beliefs/{old['id']}")
    press(page, "Not a rival")
    page.get_by_label("Reason").fill("Both lines work.")
    press(page.get_by_role("dialog"), "Separate them")
    expect(page.get_by_text("They are separate.")).to_be_visible()
    assert len(project.current()) == 3


def test_the_importers_question_is_answered_in_place(page, visit, project, tmp_path):
    sheet = b"Plan,Start\nPro,01/02/2026\n"
    visit("beliefs")
    press(page, "Import")
    page.get_by_label("File").set_input_files({"name": "plans.csv", "mimeType": "", "buffer": sheet})
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("Say which with “Date order”.")
    expect(page.get_by_label("Date order")).to_be_in_viewport(ratio=1)
    page.get_by_label("Date order").select_option("mdy")
    press(page, "Preview")
    preview = page.get_by_role("dialog", name="Preview the import")
    expect(preview).to_contain_text("2026-01-02")
    press(preview, "Cancel")

    # In a folder, the sheet is only skipped, so the preview asks.
    (tmp_path / "plans.csv").write_bytes(sheet)
    (tmp_path / "refunds.md").write_text("Refunds take 14 days.")
    press(page, "Import")
    page.get_by_label("Or a folder").set_input_files(tmp_path)
    press(page, "Preview")
    preview.get_by_label("Date order").select_option("dmy")
    expect(preview).to_contain_text("2 added")
    press(preview, "Import")
    expect(page.get_by_role("dialog", name="Import report")).to_be_visible()
    assert any("2026-02-01" in each for each in project.current())


def test_users_reports_are_confirmed_or_dismissed(page, visit, project):
    stated = {"Confirm": "The Pro plan costs ${} per month.", "Dismiss": "The Team plan costs ${} per month."}
    project.user = None
    for statement in stated.values():
        project.believe(statement.format(49))
    project.user = "ann"
    for statement in stated.values():
        project.chat(f"That's wrong. {statement.format(69)}")
    visit("review/doubts")
    for answer, statement in stated.items():
        item = page.get_by_role("listitem").filter(has_text=f"1 user reported: {statement.format(69)}")
        press(item, answer)
        page.get_by_label("Reason").fill("I checked.")
        press(page.get_by_role("dialog"), answer)
        expect(item).to_have_count(0)
    assert project.current() == {statement.format(49) for statement in stated.values()}


def test_the_timeline_has_each_reason_with_who_gave_it(page, project):
    def decide(belief, action, reason):
        page.goto(f"/console#/{project.name}/beliefs/{belief['id']}")
        expect(page.get_by_role("heading", level=1)).to_have_text(belief["statement"])
        press(page, action)
        page.get_by_label("Reason").fill(reason)
        press(page.get_by_role("dialog"), action)
        expect(timeline).to_contain_text(f"{reason}by Zoë (console)")

    current, declined = project.believe(PRICE, as_of="2021-01-01"), project.believe(WRONG, as_of="2020-01-01")
    assert declined["status"] == "declined"
    tied = project.dispute("The Team plan costs $99 per month.", "The Team plan costs $89 per month.")
    timeline = page.get_by_role("region", name="Timeline")
    page.goto(f"/console#/{project.name}/review/disputes")
    page.get_by_label("Admin token").fill(TOKEN)
    page.get_by_label("Your name").fill("Zoë")
    press(page, "Sign in")
    press(page, "Both are true")
    page.get_by_label("Reason").fill("Two regions.")
    press(page, "Make them current")
    expect(page.get_by_role("main")).to_contain_text("No disputes")
    page.goto(f"/console#/{project.name}/beliefs/{tied[1]['id']}")
    expect(timeline).to_contain_text("Ruled true beside its rivalTwo regions.by Zoë (console)")

    decide(current, "Retract", "A misprint.")
    decide(current, "Restore", "It was right after all.")
    decide(declined, "Adopt", "The sale is back.")
    assert WRONG in project.current() and PRICE not in project.current()
    page.get_by_role("region", name="Rivals").get_by_role("link").click()
    expect(timeline).to_contain_text("A rival was adoptedThe sale is back.by Zoë (console)")


def test_beliefs_are_found_by_handle_in_any_case_and_as_at_a_past_time(page, visit, project):
    school = project.believe("The ÉCOLE opens at 9.")
    project.believe(PRICE)
    visit("beliefs")
    for typed, found in (("école", school["statement"]), ("[M102]", PRICE), (school["handle"], school["statement"])):
        page.get_by_label("Words or a handle").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("a.row .grow > .said")).to_have_text([found])
    before = f"{datetime.now(UTC):%FT%T.%fZ}"
    project.believe(WRONG)
    visit(f"beliefs?at={before}")
    expect(page.locator("a.row .grow > .said")).to_have_text([PRICE, school["statement"]])


def test_what_was_typed_outlasts_an_escape_but_not_a_cancel(page, visit):
    visit("beliefs")
    press(page, "Add belief")
    page.get_by_label("Statement").fill(PRICE)
    page.keyboard.press("Escape")
    for kept in (PRICE, ""):
        press(page, "Add belief")
        expect(page.get_by_label("Statement")).to_have_value(kept)
        press(page, "Cancel")
