"""Direct, a bare relay, LiteLLM's proxy and Factkeep in one run. Exits 1 where a target is missed.

The server under test has one core. The load and the upstream share another. The servers
take turns, so that a busy spell on the machine falls on all of them.
"""

import argparse
import asyncio
import contextlib
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import orjson

from benchmarks import load, streams
from benchmarks.load import Tally, restating, untouched
from benchmarks.processes import Server, pin_to_load_core, running

DIRECT, RELAY, LITELLM, FACTKEEP = "Direct", "Bare relay", "LiteLLM", "Factkeep"
# By name: the connections, and what each request is.
WORKLOADS = {
    "1 connection": (1, untouched),
    "32 connections": (32, untouched),
    "32, restating": (32, restating),
    "256 connections": (256, untouched),
}
Tallies = dict[tuple[str, str], Tally]


async def measure(servers: dict[str, Server], rounds: int, seconds: float) -> Tallies:
    tallies: Tallies = defaultdict(Tally)
    for name, server in servers.items():
        for make in (untouched, restating):
            await load.load(server, tallies[name, "warm-up"], 1, 8, make)
    for _ in range(rounds):
        for workload, (connections, make) in WORKLOADS.items():
            for name, server in servers.items():
                await load.load(server, tallies[name, workload], seconds, connections, make)
    for name in (DIRECT, FACTKEEP):
        await converse(servers[name], tallies[name, "10 turns"], tallies[name, "100 turns"], tallies[name, "warm-up"])
    return {key: tally.require(guarded=key[0] == FACTKEEP) for key, tally in tallies.items()}


async def converse(server: Server, early: Tally, late: Tally, others: Tally) -> None:
    """Conversations grow a turn at a time, as real ones do. Turns 8 to 12 and 98 to 102 are timed."""
    async with load.client() as session:
        for _ in range(10):
            messages: list[dict] = []
            for turn in range(1, 103):
                messages += untouched()["messages"]
                tally = early if 8 <= turn <= 12 else late if turn >= 98 else others
                raw = await load.post(session, server, {"model": "bench", "messages": messages}, tally)
                messages.append(orjson.loads(raw)["choices"][0]["message"])


def targets(tallies: Tallies, lone: streams.Streamed, many: streams.Streamed) -> list[tuple[str, float, str, float]]:
    def added(name: str, workload: str) -> float:
        return tallies[name, workload].median_ms - tallies[DIRECT, workload].median_ms

    def times(name: str, workload: str) -> float:
        return tallies[FACTKEEP, workload].rate / tallies[name, workload].rate

    at_256 = tallies[FACTKEEP, "256 connections"].rate / tallies[FACTKEEP, "32 connections"].rate
    rows = [
        ("Rate, as a share of the relay's", times(RELAY, "32 connections"), ">=", 0.4),
        ("Rate at 256 connections, over that at 32", at_256, ">=", 0.8),
        (
            "Added time at 100 turns, over that at 10",
            added(FACTKEEP, "100 turns") / added(FACTKEEP, "10 turns"),
            "<=",
            3,
        ),
        ("Sentence released, ms after the next token", 1000 * statistics.median(lone.after_next_token_s), "<=", 10),
        ("Errors in 200 streams at once", many.errors, "<=", 0),
    ]
    if (LITELLM, "1 connection") in tallies:
        rows += [
            ("Rate, over LiteLLM's", times(LITELLM, "32 connections"), ">=", 10),
            ("Rate when restating, over LiteLLM's", times(LITELLM, "32, restating"), ">=", 5),
            (
                "Added latency, over LiteLLM's",
                added(FACTKEEP, "1 connection") / added(LITELLM, "1 connection"),
                "<=",
                0.1,
            ),
        ]
    return rows


def report(tallies: Tallies, names: list[str], lone: streams.Streamed, many: streams.Streamed) -> bool:
    print(f"{'requests/s':18}" + "".join(f"{name:>12}" for name in names))
    for workload in WORKLOADS:
        print(f"{workload:18}" + "".join(f"{tallies[name, workload].rate:12.0f}" for name in names))
    print(f"{'median ms, at 1':18}" + "".join(f"{tallies[name, '1 connection'].median_ms:12.2f}" for name in names))
    print(f"{'CPU ms, at 32':18}" + "".join(f"{tallies[name, '32 connections'].cpu_ms:12.2f}" for name in names))
    for turns in ("10 turns", "100 turns"):
        direct, guarded = (tallies[name, turns].median_ms for name in (DIRECT, FACTKEEP))
        print(f"Median ms at {turns}: {direct:.2f} direct, {guarded:.2f} through Factkeep.")
    for name, run in (("One stream", lone), ("200 streams", many)):
        last, following = (
            statistics.quantiles(each, n=20) for each in (run.after_last_token_s, run.after_next_token_s)
        )
        print(f"{name}: {run.whole} whole. Held {1000 * last[9]:.1f} ms after the last token, and", end=" ")
        print(f"{1000 * following[9]:.1f} ms after the next (95th percentile {1000 * following[18]:.1f}).")
    met = []
    for what, value, sign, target in targets(tallies, lone, many):
        met.append(value >= target if sign == ">=" else value <= target)
        print(f"{'ok  ' if met[-1] else 'MISS'} {what}: {value:.3g} ({sign} {target})")
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="length of one turn")
    parser.add_argument("--rounds", type=int, default=3, help="turns for each server and workload")
    parser.add_argument("--litellm", type=Path, metavar="VENV", help="an environment with litellm[proxy] installed")
    options = parser.parse_args()
    if min(options.seconds, options.rounds) <= 0:
        parser.error("--seconds and --rounds must be above zero")
    load_core, core = pin_to_load_core()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with contextlib.ExitStack() as stack:
            upstream = stack.enter_context(running("benchmarks.upstream", "PORT", core=load_core, folder=folder))
            starting = {RELAY: running("benchmarks.relay", "PORT", f"{upstream.url}/v1", core=core, folder=folder)}
            if options.litellm:
                starting[LITELLM] = load.litellm(upstream, core, folder, options.litellm)
            starting[FACTKEEP] = load.factkeep(upstream, core, folder)
            servers = {DIRECT: upstream} | {name: stack.enter_context(each) for name, each in starting.items()}
            print(f"Measuring. Factkeep is process {servers[FACTKEEP].pid}.", flush=True)
            tallies = asyncio.run(measure(servers, options.rounds, options.seconds))
            lone, many = (asyncio.run(streams.stream(servers[FACTKEEP], *size)) for size in ((1, 6), (200, 3)))
        answered = sum(tally.answers.total() for (name, _), tally in tallies.items() if name == FACTKEEP)
        if (recorded := load.recorded_as_passed(folder)) != answered + lone.whole + many.whole:
            raise SystemExit(
                f"Not a valid run: {recorded} exchanges were recorded as passed, which is not all of them."
            )
    print(f"All {recorded} exchanges passed and were recorded.")
    return 0 if report(tallies, list(servers), lone, many) else 1


if __name__ == "__main__":
    raise SystemExit(main())
