"""Servers pinned to a core, and the CPU time that they use. Linux only."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# The first start may download the model.
_START_S = 1200


@dataclass
class Server:
    pid: int
    url: str

    def cpu_seconds(self) -> float:
        """User and system time of all its threads."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def resident_mb(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def pin_to_load_core() -> tuple[int, int]:
    """The core that this process now has, and the other one, for the server under test."""
    if not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2:
        raise SystemExit("This needs Linux and two cores.")
    load_core, server_core = sorted(os.sched_getaffinity(0))[-2:]
    os.sched_setaffinity(0, {load_core})
    return load_core, server_core


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def running(
    module: str, *arguments: str, core: int | None, folder: Path, python: str = sys.executable, **variables: str
) -> contextlib.AbstractContextManager[Server]:
    """Runs `python -m module`, with a free port in place of the argument PORT."""
    port = free_port()
    command = [python, "-m", module, *(str(port) if each == "PORT" else each for each in arguments)]
    return started(command, port, core, folder / f"{module}.log", **variables)


@contextlib.contextmanager
def started(command: list[str], port: int, core: int | None, log: Path, **variables: str) -> Iterator[Server]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FACTKEEP_")}
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            env=inherited | variables,
            stdout=output,
            stderr=output,
            preexec_fn=None if core is None else lambda: os.sched_setaffinity(0, {core}),
        )
    try:
        deadline = time.monotonic() + _START_S
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{log.stem} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.1)
        yield Server(process.pid, f"http://127.0.0.1:{port}")
    finally:
        process.terminate()
        process.wait()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
