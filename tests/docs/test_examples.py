import pytest

import factkeep
from tests.docs.pages import ROOT, Reader, assert_shows, blocks, run_python
from tests.support.server import TOKEN, serve


@pytest.mark.parametrize("guide", sorted(page.name for page in (ROOT / "docs/guides").glob("*.md")))
def test_a_guide_runs_as_it_is_written(guide, upstream, tmp_path):
    (tmp_path / ".factkeep").mkdir()
    (tmp_path / ".factkeep/admin-token").write_text(TOKEN)
    with serve(upstream.url, tmp_path) as server:
        Reader(tmp_path, server.http.base_url.port, upstream).follow(blocks(f"docs/guides/{guide}"))


def test_the_librarys_example_prints_what_the_page_shows():
    (_, code), (_, shown), *_ = blocks("docs/library.md")
    assert_shows(shown, run_python(code))


def test_the_readmes_three_lines_block_a_wrong_price():
    (code,) = (text for _, text in blocks("README.md") if "factkeep.verify" in text)
    assert run_python(code) == "blocked\n"


def test_the_check_on_the_page_is_the_example_and_works():
    _, _, (_, code), (_, entry_point) = blocks("docs/library.md")
    assert code in (ROOT / "examples/own_check/no_discounts.py").read_text()
    assert entry_point in (ROOT / "examples/own_check/pyproject.toml").read_text()
    exec(code, names := {})
    offers = (factkeep.Sentence(f"You get {percent}% off.", "", ("Students get 10% off.",)) for percent in (10, 40))
    assert [bool(names["check"](offer)) for offer in offers] == [False, True]
