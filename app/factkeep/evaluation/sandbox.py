"""A real `factkeep serve` on a temporary store, which no setting of the user's can point at their own data."""

import asyncio
import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

import httpx

from factkeep.errors import StartupError
from factkeep.evaluation.cases import Json

_INHERITED = ("FACTKEEP_MODEL_THREADS",)


class Sandbox:
    def __init__(self, http: httpx.AsyncClient, token: str, process: asyncio.subprocess.Process, log: Path) -> None:
        self.http = http
        self._token = token
        self._process = process
        self._log = log

    async def ready(self) -> None:
        while self._process.returncode is None:
            with contextlib.suppress(httpx.TransportError):
                if (await self.http.get("/readyz", timeout=10)).is_success:
                    return
            await asyncio.sleep(0.1)
        raise StartupError(f"The eval's proxy did not start: {self._log.read_text()[-1000:].strip()}")

    async def admin(self, method: str, path: str, body: Json | None = None) -> Json:
        headers = {"Authorization": f"Bearer {self._token}"}
        response = await self.http.request(method, f"/admin/v1/projects/default{path}", json=body, headers=headers)
        if not response.is_success:
            raise StartupError(f"The eval's proxy refused {method} {path}: {response.text[:300]}")
        answer: Json = response.json()
        return answer


@contextlib.asynccontextmanager
async def sandbox(upstream: str, entailment_model: str) -> AsyncIterator[Sandbox]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix="factkeep-eval-") as folder:
        log = Path(folder) / "log"
        flags = ["--port", str(port), "--upstream", upstream, "--model", entailment_model, "--data-dir", folder]
        with log.open("w") as output:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "factkeep", "serve", *flags),
                env=_environment(token),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            # The relay's own limits bound each wait.
            async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as http:
                yield Sandbox(http, token, process, log)
        finally:
            # Its store is thrown away, so there is nothing to flush.
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()


def _environment(token: str) -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in _INHERITED or not name.upper().startswith(("FACTKEEP_", "PROMETHEUS_"))
    }
    unproxied = ",".join(filter(None, (kept.get("no_proxy") or kept.get("NO_PROXY"), "127.0.0.1")))
    return kept | {"FACTKEEP_ADMIN_TOKEN": token, "no_proxy": unproxied, "NO_PROXY": unproxied}
