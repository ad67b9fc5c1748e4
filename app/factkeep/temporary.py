"""A real `factkeep serve` on a temporary store, which no setting of the user's can point at their own data."""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx

from factkeep.errors import StartupError

_INHERITED = ("FACTKEEP_MODEL_THREADS",)


@dataclass
class TemporaryProxy:
    url: str
    token: str
    folder: Path
    process: subprocess.Popen[bytes]

    def output(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def last_words(self) -> str:
        return self.output()[-2000:].strip().removeprefix("Error: ")

    def is_ready(self) -> bool:
        """Raises if it never will be."""
        if self.process.poll() is not None:
            raise StartupError(f"The temporary proxy did not start. {self.last_words()}")
        try:
            # The port may be another program's. Our server names the address only after finding it free.
            return self.url in self.output() and httpx.get(f"{self.url}/readyz", trust_env=False).is_success
        except httpx.TransportError:
            return False


@contextlib.contextmanager
def temporary_proxy(purpose: str, upstream_url: str, model: str, port: int | None = None) -> Iterator[TemporaryProxy]:
    """Does not wait for it to be ready, so that several can start at once."""
    port, token = port or _free_port(), secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix=f"factkeep-{purpose}-") as name:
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
            yield TemporaryProxy(f"http://127.0.0.1:{port}", token, folder, process)
        finally:
            # Its store is thrown away, so there is nothing to flush.
            process.kill()
            process.wait()


def _environment(token: str) -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in _INHERITED or not name.upper().startswith(("FACTKEEP_", "PROMETHEUS_"))
    }
    unproxied = ",".join(filter(None, (kept.get("no_proxy") or kept.get("NO_PROXY"), "127.0.0.1")))
    return kept | {"FACTKEEP_ADMIN_TOKEN": token, "no_proxy": unproxied, "NO_PROXY": unproxied}


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
