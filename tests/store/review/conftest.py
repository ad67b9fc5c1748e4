import uuid

import pytest

from tests.store.conftest import _node, node, shared_site  # noqa: F401
from tests.support.project import Project


@pytest.fixture(scope="module")
def _keyed(_node):  # noqa: F811
    """Once a project has a key, the tests that call `node` itself need theirs to be known."""
    _node.admin("POST", "/keys", {"existing": "caller-key"}).raise_for_status()
    return _node


@pytest.fixture
def project(_keyed):
    return Project(_keyed, f"project-{uuid.uuid4().hex[:8]}")


@pytest.fixture
def model(shared_site):  # noqa: F811
    """The scripted upstream behind `node`."""
    shared_site.upstream.reset()
    return shared_site.upstream
