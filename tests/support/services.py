"""PostgreSQL and Redis servers that the tests start for themselves, on loopback."""

import asyncio
import contextlib
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import asyncpg
import pytest

from tests.support.server import free_port


def eventually(condition, patience_s=120):
    """The first true value of `condition`. The patience only ends a test that would hang."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def children_of(pid):
    listing = Path(f"/proc/{pid}/task/{pid}/children")
    if listing.exists():
        return list(map(int, listing.read_text().split()))
    return list(map(int, subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False).stdout.split()))


@contextlib.contextmanager
def frozen(pids):
    def send(number):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


def _program(name, package):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = debian[-1] if debian else shutil.which(name)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}, from the package {package}")
    return Path(found).resolve().parent / name


class Postgres:
    def __init__(self, folder):
        self._programs = _program("initdb", "postgresql").parent
        self._folder, self.port = folder, free_port()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=factkeep", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")

    def _run(self, program, *arguments, check=True):
        command = [self._programs / program, "--pgdata", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder} -F"
        self._run("pg_ctl", "start", "--wait", "--log", f"{self._folder}/log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast", check=False)

    def kill(self):
        """As a crash would: the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    @contextlib.contextmanager
    def down(self):
        self.kill()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def hanging(self):
        """Connections stay open and new ones are accepted, but nothing answers."""
        main = int(Path(self._folder, "data", "postmaster.pid").read_text().split()[0])
        with frozen([main]), frozen(children_of(main)):
            yield

    def tool(self, program, *arguments):
        subprocess.run([self._programs / program, *arguments], check=True)

    def new_database(self):
        address, name = f"postgresql://factkeep@127.0.0.1:{self.port}", f"test_{uuid.uuid4().hex}"
        run_sql(f"{address}/postgres", f"CREATE DATABASE {name}")
        return f"{address}/{name}"


@contextlib.contextmanager
def running_postgres():
    # Not under pytest's own folder, which the unprivileged user cannot enter.
    with tempfile.TemporaryDirectory(prefix="factkeep-pg-") as folder:
        server = Postgres(folder)
        try:
            server.start()
            yield server
        finally:
            server.stop()


class Redis:
    def __init__(self, folder):
        self._program, self._folder, self.port = _program("redis-server", "redis-server"), folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        eventually(lambda: answers(self.port))

    def stop(self):
        self._process.kill()
        self._process.wait()

    def hanging(self):
        return frozen([self._process.pid])


def run_sql(database, statement):
    """Rows as dicts, straight from a SQLite file or a PostgreSQL URL."""
    if isinstance(database, Path):
        with contextlib.closing(sqlite3.connect(database, timeout=30, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(statement)]

    async def fetch():
        connection = await asyncpg.connect(database)
        try:
            return [dict(row) for row in await connection.fetch(statement)]
        finally:
            await connection.close()

    return asyncio.run(fetch())
