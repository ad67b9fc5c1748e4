import pytest

from tests.support.services import running_postgres


@pytest.fixture(scope="package")
def _postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Of an empty database. None stands for SQLite."""
    return request.getfixturevalue("_postgres").new_database() if request.param == "postgresql" else None
