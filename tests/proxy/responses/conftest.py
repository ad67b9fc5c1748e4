import pytest

from tests.support.server import serve


@pytest.fixture(scope="module")
def _rules_only(_shared_upstream, tmp_path_factory):
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("responses")) as server:
        yield server


@pytest.fixture
def quick(_rules_only, upstream):
    """Rules alone, a new user, and `send_payment` marked irreversible."""
    _rules_only.admin("PUT", "/policy", {"tools": {"send_payment": {"irreversible": True}}}).raise_for_status()
    _rules_only.become_new_user()
    return _rules_only
