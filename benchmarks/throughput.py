"""Requests a second through Factkeep, as a share of a bare FastAPI relay's. Exits 1 under 40%.

The server under test has one core. The load and the upstream share another. The two servers
take turns, so that a busy spell on the machine falls on both.
"""

import argparse
import asyncio
import contextlib
import itertools
import os
import secrets
import sqlite3
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import aiohttp
import orjson

from benchmarks import workload
from benchmarks.processes import Server, running

TARGET = 0.4
_serials = itertools.count(1)


@dataclass
class Tally:
    seconds: float = 0
    cpu_seconds: float = 0
    # By status, verdict and the number of beliefs that reached the upstream.
    answers: Counter[tuple[int, str | None, str | None]] = field(default_factory=Counter)

    @property
    def rate(self) -> float:
        return self.answers.total() / self.seconds

    @property
    def cpu_ms(self) -> float:
        return 1000 * self.cpu_seconds / self.answers.total()


async def load(session: aiohttp.ClientSession, server: Server, connections: int, seconds: float, tally: Tally) -> None:
    async def caller() -> None:
        while time.monotonic() < started + seconds:
            messages = [{"role": "user", "content": workload.question(next(_serials))}]
            body = orjson.dumps({"model": "bench", "messages": messages})
            async with session.post(f"{server.url}/v1/chat/completions", data=body) as answer:
                await answer.read()
            tally.answers[answer.status, *map(answer.headers.get, ("X-Factkeep-Verdict", "X-Beliefs-Seen"))] += 1

    started, cpu_before = time.monotonic(), server.cpu_seconds()
    await asyncio.gather(*(caller() for _ in range(connections)))
    tally.seconds += time.monotonic() - started
    # The last batch of records is written after the last reply, and is part of the cost.
    await asyncio.sleep(0.3)
    tally.cpu_seconds += server.cpu_seconds() - cpu_before


async def measure(relay: Server, factkeep: Server, token: str, options: argparse.Namespace) -> list[Tally]:
    """The relay's tally, Factkeep's, and that of Factkeep's warm-up."""
    bare, guarded, warm_up = Tally(), Tally(), Tally()
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2),
        headers={"Content-Type": "application/json", "Authorization": "Bearer bench"},
        timeout=aiohttp.ClientTimeout(60),
    ) as session:
        url, admin = f"{factkeep.url}/admin/v1/projects/default/beliefs", {"Authorization": f"Bearer {token}"}
        for statement in workload.BELIEFS:
            async with session.post(url, json={"statement": statement}, headers=admin, raise_for_status=True):
                pass
        run = partial(load, session, connections=options.connections)
        await run(relay, seconds=1, tally=Tally())
        await run(factkeep, seconds=1, tally=warm_up)
        for _ in range(options.rounds):
            await run(relay, seconds=options.seconds, tally=bare)
            await run(factkeep, seconds=options.seconds, tally=guarded)
    return [bare, guarded, warm_up]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4, help="length of one turn")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each server")
    parser.add_argument("--connections", type=int, default=32)
    options = parser.parse_args()
    if min(vars(options).values()) <= 0:
        parser.error("every option must be above zero")
    if not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2:
        parser.error("this needs Linux and two cores")
    load_core, server_core = sorted(os.sched_getaffinity(0))[-2:]
    os.sched_setaffinity(0, {load_core})
    token = secrets.token_hex()
    with tempfile.TemporaryDirectory() as name:
        start = partial(running, core=server_core, folder=Path(name))
        with start("benchmarks.upstream", "PORT", core=load_core) as upstream:
            serve = ("serve", "--port", "PORT", "--upstream", f"{upstream.url}/v1", "--data-dir", name)
            with (
                start("benchmarks.relay", "PORT", f"{upstream.url}/v1") as relay,
                start("factkeep", *serve, FACTKEEP_ADMIN_TOKEN=token) as factkeep,
            ):
                print(f"Measuring. Factkeep is process {factkeep.pid}.", flush=True)
                bare, guarded, warm_up = asyncio.run(measure(relay, factkeep, token, options))
        with contextlib.closing(sqlite3.connect(Path(name) / "factkeep.db")) as database:
            [recorded] = database.execute("SELECT COUNT(*) FROM exchanges WHERE verdict = 'passed'").fetchone()
    return report(bare, guarded, recorded - warm_up.answers.total())


def report(bare: Tally, guarded: Tally, recorded: int) -> int:
    if set(bare.answers) != {(200, None, None)} or guarded.answers != {
        (200, "passed", str(len(workload.BELIEFS))): recorded
    }:
        print(f"Not a valid run. By status, verdict and beliefs injected:\n{bare.answers}\n{guarded.answers}")
        print(f"{recorded} exchanges were recorded as passed.")
        return 2
    share = guarded.rate / bare.rate
    print(f"{'':12}{'requests/s':>12}{'CPU ms each':>14}")
    for name, tally in (("Bare relay", bare), ("Factkeep", guarded)):
        print(f"{name:12}{tally.rate:12.0f}{tally.cpu_ms:14.2f}")
    print(f"{'Share':12}{share:12.1%}{bare.cpu_ms / guarded.cpu_ms:14.1%}   (the target is {TARGET:.0%} of requests/s)")
    print(f"All {recorded} exchanges carried {len(workload.BELIEFS)} beliefs, passed and were recorded.")
    return 0 if share >= TARGET else 1


if __name__ == "__main__":
    raise SystemExit(main())
