import pytest

from tests.support.server import serve

SOURCES = {
    "crm": {"kind": "tool", "reliability": 0.9, "tools": ["crm_lookup", "search_memory"], "remember": "user"},
    "catalogue": {"kind": "tool", "reliability": 0.9, "tools": ["get_product"], "remember": "project"},
    "almanac": {"kind": "web", "reliability": 0.6, "domains": ["almanac.example"], "remember": "user"},
}


@pytest.fixture(scope="package")
def _learning_server(_shared_upstream, tmp_path_factory):
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("learning")) as server:
        for name, source in SOURCES.items():
            server.admin("PUT", f"/sources/{name}", source).raise_for_status()
        yield server


@pytest.fixture
def server(_learning_server, upstream):
    """A server on rules alone with remembered sources, seen by a new user."""
    return _learning_server.afresh()


@pytest.fixture
def checked(_shared_server, upstream):
    """A server with the real checker, which alone can say that one quotation replaces another."""
    return _shared_server.afresh()
