"""A real `factkeep serve`, on a temporary store."""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx

from factkeep.errors import StartupError

_STOP_S = 10


@dataclass
class Running:
    url: str
    token: str
    folder: Path
    process: subprocess.Popen[bytes]

    def output(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def last_words(self) -> str:
        return self.output()[-2000:].strip().removeprefix("Error: ")


@contextlib.contextmanager
def running_proxy(upstream_url: str, model: str, port: int | None = None) -> Iterator[Running]:
    port, token = port or _free_port(), secrets.token_urlsafe(24)
    with tempfile.TemporaryDirectory(prefix="factkeep-demo-") as name:
        folder = Path(name)
        flags = ["--upstream", upstream_url, "--port", str(port), "--data-dir", str(folder / "data"), "--model", model]
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "factkeep", "serve", *flags],
                env=_environment(token),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            running = Running(f"http://127.0.0.1:{port}", token, folder, process)
            _await_ready(running)
            yield running
        finally:
            process.terminate()
            try:
                process.wait(_STOP_S)
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                process.kill()
                process.wait()


def _environment(token: str) -> dict[str, str]:
    """None of the user's settings: they may name a real database, upstream or webhook."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("FACTKEEP_", "PROMETHEUS_MULTIPROC_", "NO_PROXY"))
    }
    return inherited | {"FACTKEEP_ADMIN_TOKEN": token, "no_proxy": "127.0.0.1"}


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _await_ready(running: Running) -> None:
    with httpx.Client(trust_env=False) as client:
        while running.process.poll() is None:
            # The port may be another program's. Our server names the address only after finding it free.
            with contextlib.suppress(httpx.TransportError):
                if running.url in running.output() and client.get(f"{running.url}/readyz").is_success:
                    return
            time.sleep(0.1)
    raise StartupError(f"The demo's proxy did not start. {running.last_words()}")
