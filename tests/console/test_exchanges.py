"""From a count to just its exchanges, and back to the place in the list."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.support.browser import press, watched_page
from tests.support.pricing import PRICE, QUESTION, WRONG
from tests.support.server import TOKEN
from tests.support.upstream import frame, frames, plain, streamed

CITED = "We are open on Sundays [m999]."


def test_a_count_opens_just_its_exchanges_and_a_blocked_row_quotes_what_was_blocked(page, visit, project, upstream):
    project.believe(PRICE)
    upstream.says(WRONG, f"{WRONG} {CITED}", f"{WRONG} The Pro plan costs $29 per month.")
    project.chat(QUESTION)
    project.policy(checks={"contradiction": "annotate"})
    assert [project.chat(QUESTION).verdict for _ in range(2)] == ["blocked", "annotated"]
    visit("overview")
    expect(page.get_by_role("row", name="Contradiction").get_by_role("link")).to_have_text(["Contradiction", "1", "2"])
    page.get_by_role("link", name="Contradiction blocked 1 exchange").click()
    expect(page.get_by_role("main").get_by_role("status")).to_contain_text("1 exchange.")
    expect(page.locator("a.row .clamped")).to_have_text([WRONG])
    visit("exchanges?verdict=blocked")
    expect(page.locator("a.row .clamped")).to_have_text([CITED, WRONG])


def test_a_failed_row_says_what_the_caller_was_told(page, visit, project, upstream):
    key = project.headers()["Authorization"].split()[1]
    begun = frames("Let me think about that.")[:2]
    overloaded = frame({"error": {"message": "The model is overloaded."}})
    upstream.answers(plain({"error": {"message": f"No quota for {key}."}}, 429), streamed([*begun, overloaded]))
    project.chat("Hi")
    project.chat("Hi", stream=True)
    upstream.answers(streamed(begun))
    cut = project.chat("Hi", stream=True)
    told = "The upstream closed the stream before the reply was finished."
    assert told in cut.response.text
    visit("exchanges")
    expect(page.locator("a.row .clamped")).to_have_text([told, "The model is overloaded.", "No quota for [key]. (429)"])
    page.get_by_role("link", name=told).click()
    expect(page.get_by_role("alert")).to_have_text(f"The caller was told: {told}")


def test_times_are_local_and_the_search_is_forgiving(browser, host, project):
    for project.user in ("bob", "Ana.Ruiz@example.com"):
        sent = project.chat("Hi").exchange["at"]
    zone = "Asia/Kolkata"
    local = datetime.fromisoformat(sent).astimezone(ZoneInfo(zone))
    before, after = (f"{local + timedelta(minutes=minutes):%FT%H:%M}" for minutes in (-10, 10))
    with watched_page(browser, host.url, timezone_id=zone) as page:
        page.goto(f"/console#token={TOKEN}")
        page.get_by_label("Project").select_option(project.name)
        expect(page).to_have_title(f"Overview · {project.name} · Factkeep")
        page.get_by_role("link", name="Exchanges", exact=True).click()
        # Each total differs from the one before, so that the page being replaced cannot pass for the new one.
        for since, until, words, total in [(after, "", "", 0), (before, after, "", 2), ("", after, " RUIZ", 1)]:
            page.get_by_label("From", exact=True).fill(since)
            page.get_by_label("Until").fill(until)
            page.get_by_label("Search users").fill(words)
            press(page, "Search")
            expect(page.get_by_role("main").get_by_role("status")).to_contain_text(f"{total} exchange")
            expect(page.locator("a.row")).to_have_count(total)
            expect(page.get_by_label("Until")).to_have_value(until)


def test_the_way_back_finds_the_same_row_in_the_same_place(page, visit, project):
    for project.user in (f"user-{number}" for number in range(60)):
        project.chat("Hi")
    visit("exchanges")
    press(page, "Show more")
    row = page.locator("a.row").filter(has=page.get_by_text("user-4", exact=True))
    row.scroll_into_view_if_needed()
    top = row.bounding_box()["y"]
    for go_back in (page.go_back, page.locator("a.back").click):
        row.click()
        expect(page.get_by_role("region", name="Details")).to_contain_text("user-4")
        project.chat("Hi")
        go_back()
        expect(row).to_be_focused()
        assert abs(row.bounding_box()["y"] - top) < 2
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="Exchanges", exact=True).click()
    expect(page.locator("a.row.exchange")).to_have_count(50)
