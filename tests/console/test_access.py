"""Signing in, moving about, and what the page is allowed to do."""

from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.pricing import PRICE, QUESTION, WRONG
from tests.support.project import Project
from tests.support.server import TOKEN

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b></bdi><script>document.title=1</script>'
WHEN_EMPTY = {
    "overview": "No traffic yet",
    "exchanges": "No exchanges yet",
    "beliefs": "No beliefs yet",
    "review/disputes": "No disputes",
    "review/approvals": "No held calls",
    "review/doubts": "Nothing to verify",
    "review/obligations": "No open obligations",
    "policy": "Try a reply",
    "policy/history": "Version 1",
    "ledger": "Project created",
    "manage/sources": "What you type or import",
    "manage/keys": "No label",
    "manage/tokens": "No agent tokens",
    "manage/projects": "The server's upstream",
    "manage/erase": "for good",
}
AS_ADMIN = {"Authorization": f"Bearer {TOKEN}"}


def title(page):
    return page.get_by_role("heading", level=1)


def test_signing_in_needs_the_token_and_keeps_the_page_asked_for(page, project):
    page.goto(f"/console#/{project.name}/beliefs")
    page.get_by_label("Admin token").fill("not-the-token-é")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That token was not accepted.")
    page.get_by_label("Admin token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text("Beliefs")
    page.reload()
    expect(title(page)).to_have_text("Beliefs")
    assert TOKEN not in page.evaluate("JSON.stringify(localStorage)")
    press(page, "Sign out")
    page.reload()
    expect(title(page)).to_have_text("Sign in to the console")


def sign_in(page, address, lasting=False):
    page.goto(address)
    page.get_by_label("Admin token").fill(TOKEN)
    page.get_by_label("Stay signed in").set_checked(lasting)
    press(page, "Sign in")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def test_signing_out_ends_every_tab_and_drops_what_was_typed(page, project):
    policy = f"/console#/{project.name}/policy"
    sign_in(page, policy)
    other, away = sign_in(page.context.new_page(), policy), sign_in(page.context.new_page(), policy, lasting=True)
    away.goto("/healthz")
    for tab in (page, other):
        tab.get_by_label("Guidance").fill("Not for the next person.")
        tab.get_by_label("The model's reply").fill("Nor is this.")
    press(page, "Sign out")
    away.goto(policy)
    for tab in (page, other, away):
        expect(title(tab)).to_have_text("Sign in to the console")
        assert TOKEN not in tab.evaluate("JSON.stringify([localStorage, sessionStorage])")
    for tab in (page, other):
        sign_in(tab, policy)
        expect(tab.get_by_label("Guidance")).to_have_value("")
        expect(tab.get_by_label("The model's reply")).to_have_value("")


def test_a_token_in_the_address_signs_in_and_leaves_no_trace_there(page):
    page.goto("/healthz")
    page.goto(f"/console/#token={quote(TOKEN)}")
    expect(title(page)).to_have_text("Overview")
    assert page.url.endswith("/console#/default/overview")
    page.go_back()
    assert page.url.endswith("/healthz")


def test_a_read_only_token_sees_its_project_and_changes_nothing_until_revoked(page, host, project):
    project.believe(PRICE)
    asked = {"read_only": True, "project": project.name}
    issued = host.http.post("/admin/v1/tokens", json=asked, headers=AS_ADMIN).raise_for_status().json()
    page.goto(f"/console#token={issued['token']}")
    expect(page.get_by_label("Project").get_by_role("option")).to_have_text([project.name])
    page.get_by_role("link", name="Beliefs", exact=True).click()
    expect(page.get_by_role("button", name="Add belief")).to_be_disabled()
    page.get_by_role("link", name="Manage").click()
    expect(page.get_by_role("button", name="Add a source")).to_be_disabled()
    page.get_by_role("link", name="Tokens").click()
    expect(page.get_by_role("main")).to_contain_text("Only a token for all projects may see them.")
    page.get_by_role("link", name="Policy", exact=True).click()
    expect(page.get_by_label("Mode", exact=True)).to_be_disabled()
    page.get_by_label("The model's reply").fill(WRONG)
    press(page, "Check the reply")
    expect(page.get_by_text("It would be")).to_contain_text("Blocked")
    host.http.delete(f"/admin/v1/tokens/{issued['id']}", headers=AS_ADMIN).raise_for_status()
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer accepted")


def test_the_keyboard_reaches_a_belief_of_another_project(page, visit, host, project):
    other = Project(host, f"{project.name}-b")
    other.believe(PRICE)
    visit("overview")
    page.get_by_label("Project").select_option(other.name)
    expect(page).to_have_title(f"Overview · {other.name} · Factkeep")
    page.keyboard.type("gb")
    expect(title(page)).to_have_text("Beliefs")
    page.keyboard.type("j\n")
    expect(title(page)).to_have_text(PRICE)


def test_markup_is_shown_as_text_wherever_it_is_stored(page, visit, project, upstream):
    project.user = MARKUP
    project.policy(keep_text=True, guidance=MARKUP)
    belief = project.believe(f"The banner says {MARKUP}", reference="javascript:document.title=1")
    project.believe(PRICE)
    upstream.says(f"{WRONG} {MARKUP}")
    exchange = project.chat(f"{QUESTION} {MARKUP}").exchange
    project.admin("POST", "/keys", {"label": MARKUP}).raise_for_status()
    lists = ("beliefs", "exchanges", "policy/history", "ledger", "manage/keys")
    for path in (*lists, f"exchanges/{exchange['id']}", f"beliefs/{belief['id']}"):
        visit(path)
        expect(page.get_by_role("main")).to_contain_text(MARKUP)
        assert page.locator("main :is(img, b, script, [href^=javascript])").count() == 0


def test_the_browser_itself_refuses_markup_from_a_string(browser, host):
    with browser.new_page() as page:
        page.goto(f"{host.url}/console")
        attempt = "() => { try { document.body.innerHTML = '<b>x</b>' } catch (error) { return error.name } }"
        assert page.evaluate(attempt) == "TypeError"


def test_each_page_says_what_to_do_when_empty_and_fits_a_phone(page, visit):
    page.set_viewport_size({"width": 360, "height": 700})
    for path, text in WHEN_EMPTY.items():
        visit(path)
        expect(page.get_by_role("main")).to_contain_text(text)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    visit("exchanges/exc_missing")
    expect(page.get_by_role("main")).to_contain_text("There is no exchange 'exc_missing'.")


def test_the_theme_follows_the_system_until_one_is_chosen(page, visit):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    visit("beliefs")
    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_label("Theme").select_option("light")
    visit("beliefs")
    assert background() == light


def test_only_the_consoles_own_files_are_served(host):
    script = host.http.get("/console/app.js")
    assert script.headers["content-type"].startswith("text/javascript")
    assert "default-src 'none'" in script.headers["content-security-policy"]
    assert host.http.get("/console/app.js", headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    for name in ("routes.py", "..%2Froutes.py", "lib"):
        assert host.http.get(f"/console/{name}").status_code == 404
