import gc

import pytest
from hypothesis import settings

from tests.support.server import serve
from tests.support.upstream import Upstream

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# The fixtures that start a process, open a socket or load a model all rest on one of these.
_SLOW_FIXTURES = {"_shared_upstream", "checker", "tmp_path_factory"}
_RULES = ("beliefs", "evidence", "gate", "learning", "text", "verifier", "wire")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the rules' tests that need no server or model")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collecting imports lives to the end, so the garbage collector need not walk it, now or later."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_ignore_collect(collection_path, config):
    is_folder = collection_path.parent == config.rootpath / "tests" and collection_path.is_dir()
    return True if config.getoption("quick") and is_folder and collection_path.name not in _RULES else None


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        items[:] = [item for item in items if _SLOW_FIXTURES.isdisjoint(item.fixturenames)]


@pytest.fixture(scope="session")
def _shared_upstream():
    upstream = Upstream()
    yield upstream
    upstream.close()


@pytest.fixture(scope="session")
def _shared_server(_shared_upstream, tmp_path_factory):
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("shared"), model="english", keep_alive_s=0.1) as server:
        yield server


@pytest.fixture(scope="module")
def _module_server(_shared_upstream, tmp_path_factory):
    """On rules alone, and for one file, whose tests may leave project-wide beliefs and keys on it."""
    with serve(_shared_upstream.url, tmp_path_factory.mktemp("module")) as server:
        yield server


@pytest.fixture(scope="session")
def checker():
    """The real models, in this process."""
    # The tests of the client packages load this file too, where Factkeep is not installed.
    from factkeep.inference.checker import LocalChecker
    from factkeep.settings import Settings

    checker = LocalChecker(Settings(model="english"))
    checker.load()
    yield checker
    checker.close()


@pytest.fixture(scope="session")
def postgres():
    from tests.support.services import running_postgres

    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Of an empty database. None stands for SQLite."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None


@pytest.fixture
def upstream(_shared_upstream):
    _shared_upstream.reset()
    return _shared_upstream


@pytest.fixture
def server(_shared_server, upstream):
    """The real model and the default policy, seen by a new user. Project-wide beliefs need `own_server`."""
    return _shared_server.afresh()


@pytest.fixture
def own_server(upstream, tmp_path):
    """A server on an empty store, on rules alone."""
    with serve(upstream.url, tmp_path) as server:
        yield server
