"""Importing a folder, and deciding between rivals."""

from playwright.sync_api import expect

from tests.support.browser import press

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
