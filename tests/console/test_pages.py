"""Reading exchanges, keeping beliefs, and deciding what waits for review."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.pricing import PRICE, QUESTION, WRONG
from tests.support.upstream import tool_call

PAYMENT = {"iban": "DE89370400440532013000", "amount": 4200, "note": "rent\u202e"}


def status(project, *beliefs):
    return [project.read(f"/beliefs/{belief['id']}")["status"] for belief in beliefs]


def region(page, name):
    return page.get_by_role("region", name=name)


def test_a_blocked_exchange_shows_its_quote_beside_the_evidence_and_takes_a_mark(page, visit, project, upstream):
    project.believe(PRICE)
    upstream.says("Hello.", f"Thanks for asking. {WRONG}")
    project.chat("Hi")
    project.chat(QUESTION)
    visit("overview")
    page.get_by_role("link", name="Blocked 1 50% of exchanges").click()
    expect(page.locator("a.row.exchange")).to_have_count(1)
    page.get_by_role("link", name=WRONG).click()
    finding = page.get_by_role("article", name="Finding: Contradiction")
    expect(finding.locator("mark")).to_have_text(WRONG)
    expect(finding.locator("strong")).to_have_text(["$39", "$49"])
    expect(region(page, "Injected beliefs")).to_contain_text(PRICE)
    expect(region(page, "Conversation")).to_contain_text("Only the sentences quoted above were kept.")
    for mark in ("Wrong", "Right"):
        press(finding, mark)
        expect(finding.get_by_role("button", pressed=True)).to_have_text(mark)
    page.get_by_role("link", name="Why is this believed?").click()
    expect(region(page, "Timeline")).to_contain_text("Evidence against a reply")
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("row", name="Contradiction")).to_contain_text("1 of 1 100%")
    expect(region(page, "Most contradicted beliefs")).to_contain_text(PRICE)


def test_kept_text_is_marked_at_the_offending_sentence(page, visit, project, upstream):
    project.believe(PRICE)
    project.policy(keep_text=True)
    reply = f"Glad to help 🎉🎉! {WRONG} Anything else?"
    upstream.says(reply)
    visit(f"exchanges/{project.chat(QUESTION).exchange['id']}")
    conversation = region(page, "Conversation")
    expect(conversation.locator(".message p")).to_have_text([QUESTION, reply])
    expect(conversation.locator("mark")).to_have_text(WRONG)


def test_the_export_holds_what_the_filters_show(page, visit, project, upstream):
    project.believe(PRICE)
    upstream.says(PRICE, WRONG)
    passed, blocked = (project.chat(QUESTION).exchange["id"] for _ in range(2))
    visit("exchanges")
    page.get_by_label("Verdict").select_option("All but passed")
    expect(page.locator("a.row")).to_have_count(1)
    with page.expect_download() as download:
        press(page, "Export CSV")
    exported = download.value.path().read_text(encoding="utf-8")
    assert blocked in exported and passed not in exported


def test_a_belief_is_added_found_and_retracted(page, visit, project):
    older = project.believe(WRONG, as_of="2020-01-01")
    project.believe("The refund window is 30 days.")
    visit("beliefs")
    press(page, "Add belief")
    page.get_by_label("Statement").fill(PRICE)
    page.get_by_label("True from").fill("2021-01-01")
    page.get_by_label("True until").fill("2020-01-01")
    press(page, "Add")
    expect(page.get_by_role("alert")).to_have_text("“True until” must be later than “True from”.")
    expect(page.get_by_label("True until")).to_be_focused()
    page.get_by_label("True until").fill("")
    press(page, "Add")
    expect(region(page, "Rivals")).to_contain_text(WRONG)
    assert status(project, older) == ["superseded"]
    press(page, "Retract")
    expect(page.get_by_role("dialog")).to_contain_text(f"Replies will then be held to this instead: {WRONG}")
    page.get_by_label("Reason").fill("A misprint.")
    page.keyboard.press("Enter")
    expect(region(page, "Timeline")).to_contain_text("Became retracted")
    assert status(project, older) == ["current"]
    visit("beliefs")
    page.keyboard.type("/refund\n")
    expect(page.locator("a.row .said").first).to_have_text("The refund window is 30 days.")
    expect(page.locator("a.row")).to_have_count(1)


def test_an_import_stores_nothing_until_its_preview_is_confirmed(page, visit, project):
    def choose(content):
        page.get_by_label("File").set_input_files({"name": "facts.jsonl", "mimeType": "", "buffer": content.encode()})
        press(page, "Preview")

    visit("beliefs")
    press(page, "Import")
    choose('{"statement": ')
    expect(page.get_by_role("alert")).to_contain_text("line 1")
    choose("".join(json.dumps({"statement": f"Shelf {each} holds {each} boxes."}) + "\n" for each in range(60)))
    preview = page.get_by_role("dialog", name="Preview the import")
    expect(preview).to_contain_text("60 added")
    expect(preview).to_contain_text("Only 50 of the 60 changes are listed.")
    press(preview, "List all")
    expect(preview.get_by_role("listitem")).to_have_count(60)
    assert project.read("/beliefs")["data"] == []
    press(preview, "Import")
    expect(page.locator("a.row")).to_have_count(50)
    press(page, "Show more")
    expect(page.locator("a.row")).to_have_count(60)
    with page.expect_download() as download:
        press(page, "Export CSV")
    assert "Shelf 59 holds 59 boxes." in download.value.path().read_text(encoding="utf-8")


def test_a_dispute_is_resolved_by_a_plan_that_is_shown_again_if_it_went_stale(page, visit, project):
    right, wrong = project.dispute(PRICE, WRONG)
    visit("review")
    press(page.get_by_role("group", name=right["handle"]), "Adopt")
    preview = page.get_by_role("dialog", name="Preview the plan")
    expect(preview.get_by_role("listitem")).to_have_count(2)
    preview.get_by_label("Reason").fill("The price list says so.")
    late = project.dispute(PRICE, WRONG, "The Pro plan costs $59 per month.")[-1]
    press(preview, "Apply")
    expect(preview.get_by_role("listitem")).to_have_count(3)
    assert status(project, right, wrong, late) == ["disputed"] * 3
    press(preview, "Apply")
    receipt = page.get_by_role("dialog", name="Receipt")
    expect(receipt.get_by_role("listitem").filter(has_text=PRICE)).to_contain_text("Disputed→Current")
    assert [each == "current" for each in status(project, right, wrong, late)] == [True, False, False]
    plan_id = receipt.get_by_text("factkeep receipt").inner_text().split()[2]
    applied = project.read(f"/receipts/{plan_id}")
    assert (applied["actor"], applied["reason"]) == ("admin:console", "The price list says so.")
    press(receipt, "Close")
    expect(page.get_by_role("main")).to_contain_text("No disputes")


def test_both_sides_can_be_ruled_true(page, visit, project):
    sides = project.dispute(PRICE, WRONG)
    visit("review/disputes")
    press(page, "Both are true")
    page.get_by_label("Reason").fill("Two regions.")
    press(page, "Make them current")
    expect(page.get_by_role("main")).to_contain_text("No disputes")
    assert status(project, *sides) == ["current", "current"]


@pytest.mark.parametrize("decision", ["approved", "denied"])
def test_a_held_call_is_decided(page, visit, project, upstream, decision):
    project.policy(tools={"send_payment": {"irreversible": True}})
    call = tool_call("send_payment", PAYMENT)
    call["function"]["arguments"] = json.dumps(PAYMENT, ensure_ascii=False)
    upstream.says(None, calls=[call])
    assert project.chat("Pay the invoice.", conversation="one").verdict == "held"
    visit("exchanges")
    expect(page.get_by_role("main")).to_contain_text("send_payment: {")
    visit("review")
    expect(region(page, "send_payment").locator("pre")).to_contain_text('4200, "note": "rent\\u{202e}"')
    expect(page.get_by_role("link", name="Review 1")).to_be_visible()
    if decision == "approved":
        press(page, "Approve")
        press(page.get_by_role("dialog"), "Approve")
    else:
        press(page, "Deny")
        page.get_by_label("Reason").fill("Not our invoice.")
        press(page.get_by_role("dialog"), "Deny")
    expect(page.get_by_role("main")).to_contain_text("No held calls")
    assert [each["tool"] for each in project.read("/approvals", status=decision)["data"]] == ["send_payment"]
    earlier = region(page, "Earlier calls")
    if decision == "approved":
        press(earlier, "Take back")
        page.get_by_label("Reason").fill("Not our invoice.")
        press(page.get_by_role("dialog"), "Take back")
    expect(earlier).to_contain_text("Not our invoice.Denied just now by console")
    assert project.chat("Pay the invoice.", conversation="one").verdict == "held"


def test_a_thing_to_verify_is_dismissed(page, visit, project):
    project.admin("PUT", "/sources/forum", {"kind": "web", "reliability": 0.6}).raise_for_status()
    project.believe(PRICE, as_of="2020-01-01")
    project.believe(WRONG, as_of="2021-01-01", source="forum")
    visit("review/doubts")
    expect(page.get_by_role("listitem")).to_contain_text(WRONG)
    press(page, "Dismiss")
    page.get_by_label("Reason").fill("A rumour.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_contain_text("Nothing to verify")
    assert project.read("/doubts", status="dismissed")["data"][0]["closed_reason"] == "A rumour."
    page.get_by_role("link", name="Dismissed").click()
    expect(page.get_by_role("listitem")).to_contain_text("A rumour.")
    page.get_by_role("link", name="The belief").click()
    expect(page.get_by_role("listitem").filter(has_text="Review dismissed")).to_contain_text("A rumour.by console")
