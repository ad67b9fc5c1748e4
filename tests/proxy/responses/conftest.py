import pytest


@pytest.fixture
def quick(_module_server, upstream):
    """Rules alone, a new user, and `send_payment` marked irreversible."""
    return _module_server.afresh(tools={"send_payment": {"irreversible": True}})
