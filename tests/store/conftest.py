import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from tests.support.server import serve
from tests.support.services import Redis, run_sql
from tests.support.upstream import Upstream


@dataclass
class Site:
    """An empty store, on which servers can be started."""

    upstream: Upstream
    folder: Path
    database_url: str | None = None

    def serve(self, *flags, **settings):
        return serve(self.upstream.url, self.folder, *flags, database_url=self.database_url, **settings)

    @contextlib.contextmanager
    def replicas(self, **settings):
        """Two, each with a data folder of its own, started together so that both try to migrate."""

        def start(name):
            (self.folder / name).mkdir(exist_ok=True)
            return stack.enter_context(replace(self, folder=self.folder / name).serve(**settings))

        with contextlib.ExitStack() as stack, ThreadPoolExecutor(2) as pool:
            yield list(pool.map(start, "ab"))

    def sql(self, statement):
        return run_sql(self.database_url or self.folder / "data" / "factkeep.db", statement)


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path)
    server.start()
    yield server
    server.stop()


@contextlib.contextmanager
def _site(request, kind, folder):
    database_url = request.getfixturevalue("postgres").new_database() if kind == "postgresql" else None
    with contextlib.closing(Upstream()) as upstream:
        yield Site(upstream, folder, database_url)


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    with _site(request, request.param, tmp_path) as site:
        yield site


@pytest.fixture
def sqlite_site(request, tmp_path):
    with _site(request, "sqlite", tmp_path) as site:
        yield site


@pytest.fixture
def postgres_site(request, tmp_path):
    with _site(request, "postgresql", tmp_path) as site:
        yield site


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def shared_site(request, tmp_path_factory):
    with _site(request, request.param, tmp_path_factory.mktemp("store")) as site:
        yield site


@pytest.fixture(scope="module")
def _node(shared_site):
    with shared_site.serve() as server:
        yield server


@pytest.fixture
def node(_node):
    """A server on each kind of database, on rules alone, seen by a new user."""
    return _node.afresh()
