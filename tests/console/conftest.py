import uuid

import pytest

from tests.support.browser import chromium, watched_page
from tests.support.project import Project
from tests.support.server import TOKEN


@pytest.fixture
def host(_module_server):
    return _module_server


@pytest.fixture
def project(host, upstream):
    return Project(host, f"project-{uuid.uuid4().hex[:8]}")


# Not for the session: while Playwright runs, it holds the thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, host):
    with watched_page(browser, host.url) as page:
        yield page


@pytest.fixture
def visit(page, project):
    """Opens one of the project's pages, signed in."""
    page.add_init_script(f"sessionStorage.setItem('factkeep.token', '{TOKEN}')")

    def visit(path):
        address, before = f"/console#/{project.name}/{path}", page.query_selector("h1")
        if page.url.endswith(address):
            page.reload()
        else:
            page.goto(address)
            if before:
                before.wait_for_element_state("hidden")
        page.get_by_role("heading", level=1).wait_for()

    return visit
