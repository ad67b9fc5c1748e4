from tests.store.conftest import _node, node, postgres, shared_site  # noqa: F401
