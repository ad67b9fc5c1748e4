"""The first steps, and the jobs that have pages of their own: sources, access, obligations, the ledger, erasure."""

from playwright.sync_api import expect

from tests.support.browser import press, watched_page
from tests.support.control import apply, decide, preview
from tests.support.pricing import ASKED, PRICE, QUESTION, WRONG
from tests.support.server import TOKEN


def submit(page, action, **typed):
    asking = page.get_by_role("dialog")
    for label, text in typed.items():
        asking.get_by_label(label.replace("_", " "), exact=True).fill(text)
    press(asking, action)


def secret_shown(page):
    secret = page.locator(".secret").inner_text()
    press(page, "Close")
    return secret


def item(page, text):
    return page.get_by_role("listitem").filter(has_text=text)


def ask(server, key):
    body = {"model": "scripted", "messages": ASKED}
    return server.http.post("/v1/chat/completions", json=body, headers={"Authorization": f"Bearer {key}"})


def test_a_new_server_guards_a_price_list_and_then_asks_for_keys(browser, own_server, upstream):
    upstream.says(WRONG)
    with watched_page(browser, own_server.url) as page:
        page.goto(f"/console#token={TOKEN}")
        steps = page.get_by_role("region", name="No traffic yet")
        expect(steps).to_contain_text("It needs no key from Factkeep")
        expect(steps).to_contain_text(upstream.url)
        press(steps, "Import documents")
        page.get_by_label("File").set_input_files({"name": "prices.md", "mimeType": "", "buffer": PRICE.encode()})
        press(page, "Preview")
        press(page.get_by_role("dialog", name="Preview the import"), "Import")
        expect(steps).to_contain_text("Record what is true (done)")
        assert ask(own_server, "the-apps-own-key").headers["X-Factkeep-Verdict"] == "blocked"

        page.goto("/console#/default/manage/projects")
        press(page, "Add a project")
        submit(page, "Add", Name="my shop")
        expect(page.get_by_role("alert")).to_contain_text("Use up to 100 letters")
        submit(page, "Add", Name="shop", Upstream_URL="localhost")
        expect(page.get_by_role("alert")).to_contain_text("This must be an http(s) URL")
        submit(page, "Add", Upstream_URL=f"{upstream.url}?version=2", Upstream_key="the-shops-upstream-key")
        expect(page.get_by_label("Project", exact=True)).to_have_value("shop")
        expect(steps).to_contain_text("must also send a key of this project, which has none yet")
        press(steps, "Change the upstream")
        submit(page, "Save", Upstream_key="the-shops-second-key")
        expect(page.get_by_text("The upstream is saved.")).to_be_visible()
        press(steps, "Add a key")
        expect(page.get_by_role("dialog")).to_contain_text("From then on every app needs one")
        submit(page, "Add")
        assert ask(own_server, secret_shown(page)).status_code == 200
        sent = upstream.received[-1]
        assert (sent.headers["Authorization"], sent.path[-10:]) == ("Bearer the-shops-second-key", "?version=2")


def test_a_source_is_added_and_a_change_weighs_its_word_again(page, visit, project):
    visit("manage/sources")
    press(page, "Add a source")
    submit(page, "Save", Name="operator")
    expect(page.get_by_role("alert")).to_have_text("There is already a source with this name.")
    submit(page, "Save", Name="wiki", Reliability="0.6", Tools="wiki_search\n", Lifetime_in_days="30")
    expect(item(page, "wiki")).to_contain_text("its word lasts 30 days")
    project.admin("PUT", "/sources/desk", {"kind": "operator", "reliability": 0.8}).raise_for_status()
    project.believe(PRICE, source="wiki")
    project.believe(WRONG, source="desk")
    press(item(page, "wiki"), "Edit")
    submit(page, "Save", Reliability="0.95")
    expect(item(page, "wiki")).to_contain_text("reliability 0.95")
    assert project.current() == {PRICE}
    assert project.read("/sources/wiki").items() >= {"tools": ["wiki_search"], "lifetime_s": 30 * 86_400}.items()


def test_a_key_is_registered_given_a_mode_of_its_own_and_revoked(page, visit, project, upstream):
    key = f"sk-the-key-of-{project.name}"
    project.believe(PRICE)
    project.policy(mode="observe")
    upstream.says(WRONG)
    visit("overview")
    expect(page.locator(".banner")).to_contain_text("and no reply is changed")
    visit("manage/keys")
    press(page, "Add a key")
    submit(page, "Add", Label="widget", The_key_that_the_app_already_sends=key)
    press(item(page, "widget"), "Edit")
    assert ask(project, key).headers["X-Factkeep-Verdict"] == "logged"
    page.get_by_label("Mode").select_option("Enforce")
    page.get_by_text("More options").click()
    submit(page, "Save", Other_settings_of_its_own='{"retention_days": 1}')
    expect(page.get_by_label("Other settings")).to_have_attribute("aria-invalid", "true")
    submit(page, "Save", Other_settings_of_its_own='{"checks": {"contradiction": "annotate"}}')
    expect(item(page, "widget")).to_contain_text("enforces")
    assert ask(project, key).headers["X-Factkeep-Verdict"] == "annotated"
    visit("overview")
    expect(page.locator(".banner")).to_contain_text("but 1 key enforces it")
    page.get_by_role("link", name="See the keys").click()
    press(item(page, "widget"), "Revoke")
    submit(page, "Revoke")
    expect(item(page, "widget")).to_contain_text("Revoked")
    assert ask(project, key).status_code == 401


def test_tokens_are_shown_once_and_revoked(page, visit, project):
    def statuses():
        calls = zip((f"/admin/v1/projects/{project.name}/policy", "/agent/v1/beliefs"), tokens, strict=True)
        return [project.http.get(path, headers={"Authorization": f"Bearer {key}"}).status_code for path, key in calls]

    label, tokens = f"auditor of {project.name}", []
    visit("manage/tokens")
    for adding, typed in (("Add an admin token", {"Label": label}), ("Add an agent token", {"User": "ann-17"})):
        press(page, adding)
        submit(page, "Add", **typed)
        tokens.append(secret_shown(page))
    expect(item(page, label)).to_contain_text(f"only {project.name}")
    assert statuses() == [200, 200]
    for name in (label, "ann-17"):
        press(item(page, name), "Revoke")
        submit(page, "Revoke")
        expect(item(page, name).get_by_role("button")).to_have_count(0)
    assert statuses() == [401, 401]
    assert not any(token in page.content() for token in tokens)


def test_an_obligation_is_closed(page, visit, project, upstream):
    question = "When does the Oslo warehouse open?"
    upstream.says("I don't know that yet.")
    project.user = "ann"
    project.chat(question)
    visit("review/obligations")
    press(item(page, question), "Close")
    submit(page, "Close it", Reason="Answered by mail.")
    expect(page.get_by_role("main")).to_contain_text("No open obligations")
    page.get_by_role("link", name="Closed").click()
    expect(item(page, question)).to_contain_text("Answered by mail.")


def test_the_ledger_is_filtered_and_gives_a_receipt_again(page, visit, project):
    belief = project.believe(PRICE)
    apply(project, preview(project, decide("retract", belief)), reason="A misprint.").raise_for_status()
    visit(f"beliefs/{belief['id']}")
    page.get_by_role("link", name="Its ledger entries").click()
    kinds = ["Belief settled", "Belief retracted", "Belief settled", "Belief asserted"]
    expect(page.locator(".entry-row strong")).to_have_text(kinds)
    visit("ledger")
    page.get_by_label("Kind").select_option("Plan applied")
    expect(page.get_by_role("listitem")).to_have_count(1)
    press(page, "Receipt")
    expect(page.get_by_role("dialog")).to_contain_text("A misprint.")


def test_a_user_is_erased_only_after_their_name_is_typed_again(page, visit, project):
    name = project.user = "ana/ruiz?x#1"
    project.believe("Their order number is 7731.")
    project.chat(QUESTION)
    visit("manage/erase")
    page.get_by_role("textbox", name="User").fill(name)
    press(page, "See what is stored")
    expect(page.get_by_role("dialog")).to_contain_text("Beliefs1Exchanges1")
    submit(page, "Erase for good", Type_the_name_again="ana")
    expect(page.get_by_role("alert")).to_have_text("This is not the same name.")
    assert project.current()
    submit(page, "Erase for good", Type_the_name_again=name)
    expect(page.get_by_role("dialog", name="Erasure report")).to_contain_text("Beliefs1Exchanges1")
    assert project.read("/beliefs")["data"] == project.read("/exchanges")["data"] == []
    visit("ledger")
    expect(page.get_by_role("main")).to_contain_text("Its text was erased with its user.")
    expect(page.get_by_role("main")).not_to_contain_text("7731")
