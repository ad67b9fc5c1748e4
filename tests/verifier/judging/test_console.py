from playwright.sync_api import expect

from tests.support.browser import chromium, press, watched_page
from tests.support.judge import claim_with_hypothesis, guessing
from tests.support.server import TOKEN, serve
from tests.support.services import eventually

PRICE, CLAIM = "The Pro plan costs $49 per month.", "The Pro plan costs $10 per month."
DENIAL = "The Wick Inn welcomes dogs of every size."


def test_the_console_shows_the_audit_the_cost_and_a_hypothesis(upstream, judge, tmp_path):
    judge.answers(guessing("out_of_date", {"welcomes": ("contradiction", "not allow")}))
    with chromium() as browser, serve(upstream.url, tmp_path, judge_url=judge.url) as server:
        server.believe(PRICE)
        server.believe("The Wick Inn does not allow dogs.")
        server.become_new_user()
        upstream.says(DENIAL)
        judged = server.chat(CLAIM).exchange
        claim = claim_with_hypothesis(server)
        server.policy(judge={"when": "off", "audit_share": 1}, keep_text=True)
        server.chat("Dogs?")
        eventually(lambda: server.read("/audit")["results"])

        with watched_page(browser, server.url) as page:
            page.add_init_script(f"sessionStorage.setItem('factkeep.token', '{TOKEN}')")
            page.goto("/console#/default/review/audit")
            expect(page.locator(".tile").first).to_contain_text("100%20.7% to 100%")
            expect(page.get_by_role("main")).to_contain_text("a model's opinion")
            listed = page.get_by_role("region", name="Disagreements")
            expect(listed.locator("mark")).to_have_text(DENIAL)
            press(listed, "Right")
            expect(listed.get_by_role("button", pressed=True)).to_have_text("Right")
            with page.expect_download() as download:
                press(listed, "Export marked cases")
            assert f"- other: {DENIAL}" in download.value.path().read_text()
            page.goto(f"/console#/default/exchanges/{judged['id']}")
            expect(page.get_by_role("region", name="The judge")).to_contain_text("11 in, 5 out")
            press(page, "Wrong")
            expect(page.get_by_role("button", pressed=True)).to_have_text("Wrong")
            page.goto(f"/console#/default/beliefs/{claim['id']}")
            expect(page.get_by_role("region", name="Why would they say that?")).to_contain_text("Out of date. Judge's")
