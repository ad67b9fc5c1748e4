"""The load generator, and the servers that it is aimed at."""

import asyncio
import contextlib
import itertools
import os
import secrets
import sqlite3
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import orjson

from benchmarks import workload
from benchmarks.processes import Server, running

TOKEN = secrets.token_hex()
serials = itertools.count(1)


@dataclass
class Tally:
    seconds: float = 0
    latencies_s: list[float] = field(default_factory=list)
    # By status, verdict and the number of beliefs that reached the upstream.
    answers: Counter[tuple[int, str | None, str | None]] = field(default_factory=Counter)

    @property
    def rate(self) -> float:
        return self.answers.total() / self.seconds

    @property
    def median_ms(self) -> float:
        return 1000 * statistics.median(self.latencies_s)

    def require(self, guarded: bool) -> "Tally":
        """A figure counts only if every request succeeded and, through Factkeep, passed with all the beliefs."""
        expected = (200, "passed", str(len(workload.BELIEFS))) if guarded else (200,)
        if any(answer[: len(expected)] != expected for answer in self.answers):
            raise SystemExit(f"Not a valid run. By status, verdict and beliefs injected: {self.answers}")
        return self


def untouched() -> dict:
    return {"model": "bench", "messages": [{"role": "user", "content": workload.question(next(serials))}]}


def restating() -> dict:
    return {"model": "restate", "messages": [{"role": "user", "content": workload.PRICES_QUESTION % next(serials)}]}


def client() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2),
        headers={"Content-Type": "application/json", "Authorization": "Bearer sk-bench"},
        timeout=aiohttp.ClientTimeout(300),
    )


async def post(session: aiohttp.ClientSession, server: Server, body: dict, tally: Tally) -> bytes:
    data = orjson.dumps(body)
    sent = time.perf_counter()
    async with session.post(f"{server.url}/v1/chat/completions", data=data) as answer:
        raw = await answer.read()
    tally.latencies_s.append(time.perf_counter() - sent)
    tally.answers[answer.status, *map(answer.headers.get, ("X-Factkeep-Verdict", "X-Beliefs-Seen"))] += 1
    return raw


async def load(server: Server, tally: Tally, seconds: float, connections: int, make: Callable[[], dict]) -> Tally:
    async def caller() -> None:
        while time.monotonic() < started + seconds:
            await post(session, server, make(), tally)

    async with client() as session:
        started = time.monotonic()
        await asyncio.gather(*(caller() for _ in range(connections)))
        tally.seconds += time.monotonic() - started
    return tally


async def believe(server: Server, statements: Iterable[str], **fields: str) -> None:
    url, admin = f"{server.url}/admin/v1/projects/default/beliefs", {"Authorization": f"Bearer {TOKEN}"}
    async with client() as session:
        for statement in statements:
            async with session.post(url, json={"statement": statement, **fields}, headers=admin, raise_for_status=True):
                pass


@contextlib.contextmanager
def factkeep(
    upstream: Server, core: int | None, folder: Path, beliefs: Iterable[str] = workload.BELIEFS
) -> Iterator[Server]:
    """The default policy and models, with recording on."""
    serve = ("serve", "--port", "PORT", "--upstream", f"{upstream.url}/v1", "--data-dir", str(folder))
    threads = {} if core is None else {"FACTKEEP_MODEL_THREADS": "1"}
    with running("factkeep", *serve, core=core, folder=folder, FACTKEEP_ADMIN_TOKEN=TOKEN, **threads) as server:
        asyncio.run(believe(server, beliefs))
        yield server


@contextlib.contextmanager
def litellm(upstream: Server, core: int, folder: Path, environment: Path) -> Iterator[Server]:
    """LiteLLM's proxy with no guards, no database, and nothing fetched from the network."""
    target = {"api_base": f"{upstream.url}/v1", "api_key": "sk-bench"}
    models = [{"model_name": "bench", "litellm_params": {"model": "openai/bench", **target}}]
    config = folder / "litellm.yaml"
    config.write_bytes(orjson.dumps({"model_list": models, "general_settings": {"master_key": "sk-bench"}}))
    arguments = ("--config", str(config), "--host", "127.0.0.1", "--port", "PORT", "--telemetry", "False")
    python = os.fspath(environment.absolute() / "bin" / "python")
    with running("litellm.proxy.proxy_cli", *arguments, core=core, folder=folder, python=python, **_OFFLINE) as server:
        yield server


def recorded_as_passed(folder: Path) -> int:
    """With all the beliefs injected."""
    query = (
        "SELECT COUNT(*) FROM exchanges WHERE verdict = 'passed' "
        "AND injected_set IN (SELECT digest FROM belief_sets GROUP BY digest HAVING COUNT(*) = ?)"
    )
    with contextlib.closing(sqlite3.connect(folder / "factkeep.db")) as database:
        return database.execute(query, [len(workload.BELIEFS)]).fetchone()[0]


_BUNDLED = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
_OFFLINE = {f"LITELLM_LOCAL_{name}": "True" for name in _BUNDLED} | {
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOG": "ERROR",
}
