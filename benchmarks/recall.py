"""Recall from 10,000 and 100,000 beliefs, through a real server. Exits 1 where a target is missed.

A belief counts as recalled if its statement is in the request that reached the upstream. The beliefs and questions
are described in recall_corpus.py. The server has one core.
"""

import argparse
import asyncio
import contextlib
import io
import json
import os
import random
import re
import secrets
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable
from pathlib import Path

import aiohttp
from aiohttp import web

from benchmarks.processes import Server, running
from benchmarks.recall_corpus import Case, cases

LEAST_HITS = {"naming": 0.95, "paraphrased": 0.8}
MOST_MS = 25
MOST_RATIO = 2
_PROJECT = "/admin/v1/projects/default"
_TOKEN = secrets.token_hex(16)
Figures = dict[str, float]


class Upstream:
    """Says what it is told to, and keeps the last request."""

    def __init__(self) -> None:
        self.url, self.received, self.reply = "", "", "Let me see."

    async def _complete(self, request: web.Request) -> web.Response:
        self.received = await request.text()
        choice = {"index": 0, "message": {"role": "assistant", "content": self.reply}, "finish_reason": "stop"}
        return web.json_response({"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice]})

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator["Upstream"]:
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        try:
            yield self
        finally:
            await runner.cleanup()


class Client:
    def __init__(self, session: aiohttp.ClientSession, server: Server) -> None:
        self._session, self._server = session, server

    async def ask(self, question: str) -> tuple[str, float]:
        """The verdict, and the milliseconds until the whole reply."""
        body, started = {"model": "bench", "messages": [{"role": "user", "content": question}]}, time.perf_counter()
        async with self._session.post(f"{self._server.url}/v1/chat/completions", json=body) as answer:
            await answer.read()
        return answer.headers["X-Factkeep-Verdict"], 1000 * (time.perf_counter() - started)

    async def load(self, known: list[Case]) -> None:
        file = "\n".join(json.dumps(case.body()) for case in known).encode()
        url = f"{self._server.url}{_PROJECT}/beliefs/import?filename=beliefs.jsonl"
        async with self._session.post(
            url, data=io.BytesIO(file), headers={"Authorization": f"Bearer {_TOKEN}"}
        ) as answer:
            await answer.read()

    async def metric(self, series: str) -> float:
        async with self._session.get(f"{self._server.url}/metrics") as answer:
            found = re.search(rf"^factkeep_{re.escape(series)} (\S+)", await answer.text(), re.M)
        if not found:
            raise SystemExit(f"The server does not report factkeep_{series}.")
        return float(found[1])

    async def embedded(self) -> None:
        # The server looks for new work, and publishes its queues, at intervals.
        await asyncio.sleep(1.5)
        while await self.metric('queue_depth{queue="embedding"}'):  # noqa: ASYNC110
            await asyncio.sleep(1)

    async def serving_during(self, work: Awaitable[None]) -> tuple[float, float]:
        """The seconds that the work took, and the milliseconds of the slowest request made meanwhile."""
        started, task, slowest = time.perf_counter(), asyncio.ensure_future(work), 0.0
        while not (await asyncio.wait([task], timeout=0.2))[0]:
            slowest = max(slowest, (await self.ask("What do you sell?"))[1])
        task.result()
        return time.perf_counter() - started, slowest

    def memory_mb(self, field: str) -> float:
        status = Path(f"/proc/{self._server.pid}/status").read_text()
        return next(int(line.split()[1]) for line in status.splitlines() if line.startswith(field)) / 1024


@contextlib.asynccontextmanager
async def serving(folder: Path, upstream: Upstream, model: str) -> AsyncIterator[Client]:
    command = ("serve", "--port", "PORT", "--upstream", upstream.url, "--data-dir", str(folder), "--model", model)
    variables = {"FACTKEEP_ADMIN_TOKEN": _TOKEN, "FACTKEEP_EMBEDDING_MODEL": "english"}
    with running("factkeep", *command, core=max(os.sched_getaffinity(0)), folder=folder, **variables) as server:
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), raise_for_status=True) as session:
            yield Client(session, server)


async def build(client: Client, known: list[Case]) -> Figures:
    import_s, during_import = await client.serving_during(client.load(known))
    embed_s, during_embedding = await client.serving_during(client.embedded())
    return {
        "import, beliefs a second": len(known) / import_s,
        "slowest request while importing, ms": during_import,
        "embedding, beliefs a second": len(known) / embed_s,
        "slowest request while embedding, ms": during_embedding,
        "peak memory while building, MB": client.memory_mb("VmHWM"),
    }


async def recall(client: Client, upstream: Upstream, asked: list[Case]) -> Figures:
    figures, recall_ms, request_ms = {}, [], []
    clock = 'stage_seconds_sum{stage="recall"}'
    upstream.reply, before = "Let me see.", await client.metric(clock)
    for kind in LEAST_HITS:
        hits = 0
        for case in asked:
            request_ms.append((await client.ask(getattr(case, kind)))[1])
            hits += case.statement in upstream.received
            now = await client.metric(clock)
            recall_ms.append(1000 * (now - before))
            before = now
        figures[f"recalled, {kind}"] = hits / len(asked)
    if not all(recall_ms):
        raise SystemExit("The server did not time its recall.")
    return figures | {
        "recall, median ms": statistics.median(recall_ms),
        "recall, 95th percentile ms": statistics.quantiles(recall_ms, n=20)[-1],
        "whole request, median ms": statistics.median(request_ms),
    }


async def check(client: Client, upstream: Upstream, asked: list[Case]) -> Figures:
    """Replies to a question about something else, so that the belief which they bear on is not injected."""
    flagged, request_ms = {"wrong": 0, "statement": 0}, []
    for case in asked:
        for kind in flagged:
            upstream.reply = getattr(case, kind)
            verdict, ms = await client.ask("Any news?")
            flagged[kind] += verdict in ("blocked", "annotated") and case.statement not in upstream.received
            request_ms.append(ms)
    return {
        "wrong replies flagged": flagged["wrong"] / len(asked),
        "right replies flagged": flagged["statement"] / len(asked),
        "whole checked request, median ms": statistics.median(request_ms),
    }


async def measure(folder: Path, size: int, options: argparse.Namespace) -> Figures:
    known, built = cases(size), folder / "built.json"
    asked = random.Random(2).sample(known, options.questions)
    if not all(case.is_fair for case in asked):
        raise SystemExit("A paraphrased question shares a term with its belief.")
    async with Upstream().running() as upstream:
        if not built.exists():
            is_fresh = not (folder / "factkeep.db").exists()
            async with serving(folder, upstream, options.model) as client:
                figures = await build(client, known)
            # Finishing an interrupted build says nothing about rates.
            figures = figures if is_fresh else {}
            built.write_text(json.dumps(figures))
        else:
            figures = {f"{name} (earlier run)": value for name, value in json.loads(built.read_text()).items()}
        started = time.perf_counter()
        async with serving(folder, upstream, options.model) as client:
            figures["restart until ready, s"] = time.perf_counter() - started
            await client.embedded()
            figures["restart until vectors are read, s"] = time.perf_counter() - started
            figures |= await recall(client, upstream, asked) | await check(client, upstream, asked[:100])
            return figures | {"memory, MB": client.memory_mb("VmRSS"), "peak memory, MB": client.memory_mb("VmHWM")}


def misses(results: dict[int, Figures]) -> list[str]:
    small, large = results[min(results)], results[max(results)]
    found = [f"{kind} under {least:.0%}" for kind, least in LEAST_HITS.items() if large[f"recalled, {kind}"] < least]
    most_ms = min(MOST_MS, MOST_RATIO * small["recall, median ms"])
    return found + [f"recall over {most_ms:.1f} ms"] * (large["recall, median ms"] > most_ms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--questions", type=int, default=400, help="of each kind")
    parser.add_argument("--model", default="english", help="the entailment model, which counts towards memory")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the stores, and to reuse them from")
    options, results = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as temporary:
        for size in options.sizes:
            folder = (options.keep or Path(temporary)) / str(size)
            folder.mkdir(parents=True, exist_ok=True)
            results[size] = asyncio.run(measure(folder, size, options))
            print(f"{size:,} beliefs")
            for name, value in results[size].items():
                print(
                    f"  {name:52} {value:10.1%}"
                    if "recalled" in name or "flagged" in name
                    else f"  {name:52} {value:10,.1f}",
                    flush=True,
                )
    if missed := misses(results):
        raise SystemExit(f"Missed: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
