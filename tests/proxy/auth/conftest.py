import pytest

from tests.support.server import serve
from tests.support.tenants import Project


@pytest.fixture(scope="module")
def _keyed(_shared_upstream, tmp_path_factory):
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("keyed"), log_level="debug") as server:
        server.admin("POST", "/keys", {}).raise_for_status()
        yield server


@pytest.fixture
def keyed(_keyed, upstream):
    """A server on rules alone that asks for keys, and has no upstream key of its own."""
    return _keyed


@pytest.fixture
def project(keyed):
    return Project(keyed)
