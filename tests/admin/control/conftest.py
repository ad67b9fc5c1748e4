import pytest

from tests.store.conftest import _node, node, shared_site, site  # noqa: F401


@pytest.fixture
def model(shared_site):  # noqa: F811
    """The scripted upstream behind `node`."""
    shared_site.upstream.reset()
    return shared_site.upstream
