import re
from typing import get_args

import pytest

from factkeep.beliefs.belief import Status
from factkeep.beliefs.policy import Checks
from factkeep.verifier.finding import Verdict
from tests.docs.pages import FENCE, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCE.sub("", page.read_text())


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_and_anchor_resolves(page):
    broken = [f"{to}#{at}" for to, at in links(page) if not to.exists() or (at and at not in anchors(to))]
    assert not broken


@each_page
def test_every_source_file_that_is_named_exists(page):
    named = re.findall(r"`(\w+/[\w/]+\.(?:py|js|yml|json))`", prose(page))
    missing = [path for path in named if not any((root / path).exists() for root in (ROOT, ROOT / "app/factkeep"))]
    assert not [path for path in missing if "NAME" not in path]


def test_the_readme_leads_to_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {to for to, _ in links(PAGES[0])}


@pytest.mark.parametrize(
    ("page", "names"),
    [("checks.md", Checks.model_fields), ("beliefs.md", get_args(Status)), ("proxy.md", get_args(Verdict))],
)
def test_each_check_status_and_verdict_has_its_row(page, names):
    first_cells = " ".join(re.findall(r"^\|([^|]+)\|", prose(ROOT / "docs" / page), re.M))
    assert not [name for name in names if f"`{name}`" not in first_cells]
