"""Direct, a bare relay, LiteLLM's proxy and Factkeep in one run. Exits 1 where a target is missed.

The server under test has one core. The load and the upstream share another.
"""

import argparse
import asyncio
import statistics
import tempfile
from pathlib import Path

import orjson

from benchmarks import load, rates, streams
from benchmarks.load import Tally, untouched
from benchmarks.processes import Server, pin_to_load_core, running
from benchmarks.rates import DIRECT, FACTKEEP, LITELLM, RELAY, WORKLOADS, Rates

Target = tuple[str, float, str, float]


async def converse(server: Server, guarded: bool) -> tuple[float, float]:
    """Conversations grow a turn at a time, as real ones do. The median ms of turns 8 to 12, and of 98 to 102."""
    early, late, others = Tally(), Tally(), Tally()
    async with load.client() as session:
        for _ in range(10):
            messages: list[dict] = []
            for turn in range(1, 103):
                messages += untouched()["messages"]
                tally = early if 8 <= turn <= 12 else late if turn >= 98 else others
                raw = await load.post(session, server, {"model": "bench", "messages": messages}, tally)
                messages.append(orjson.loads(raw)["choices"][0]["message"])
    return early.require(guarded).median_ms, late.require(guarded).median_ms


def of_rates(measured: Rates) -> list[Target]:
    def added(name: str) -> float:
        return measured.median_ms(name, "1 connection") - measured.median_ms(DIRECT, "1 connection")

    def times(name: str, work: str) -> float:
        return measured.rate(FACTKEEP, work) / measured.rate(name, work)

    names = list(dict.fromkeys(name for name, _ in measured.turns))
    print(f"{'requests/s':18}" + "".join(f"{name:>12}" for name in names))
    for work in WORKLOADS:
        print(f"{work:18}" + "".join(f"{measured.rate(name, work):12.0f}" for name in names))
    print(f"{'median ms, at 1':18}" + "".join(f"{measured.median_ms(name, '1 connection'):12.2f}" for name in names))
    at_256 = measured.rate(FACTKEEP, "256 connections") / measured.rate(FACTKEEP, "32 connections")
    rows = [
        ("Rate, as a share of the relay's", times(RELAY, "32 connections"), ">=", 0.4),
        ("Rate at 256 connections, over that at 32", at_256, ">=", 0.8),
    ]
    if LITELLM in names:
        rows += [
            ("Rate, over LiteLLM's", times(LITELLM, "32 connections"), ">=", 15),
            ("Rate when restating, over LiteLLM's", times(LITELLM, "32, restating"), ">=", 5),
            ("Added latency, over LiteLLM's", added(FACTKEEP) / added(LITELLM), "<=", 0.1),
        ]
    return rows


def of_turns(upstream: Server, server: Server) -> list[Target]:
    direct, guarded = asyncio.run(converse(upstream, False)), asyncio.run(converse(server, True))
    early, late = (ours - bare for ours, bare in zip(guarded, direct, strict=True))
    print(f"Median ms added: {early:.2f} at 10 turns, {late:.2f} at 100.")
    return [("Added time at 100 turns, over that at 10", late / early, "<=", 3)]


def of_streams(server: Server) -> list[Target]:
    lone, many = (asyncio.run(streams.stream(server, *size)) for size in ((1, 6), (200, 3)))
    for name, run in (("One stream", lone), ("200 streams", many)):
        last, following = (
            statistics.quantiles(each, n=20) for each in (run.after_last_token_s, run.after_next_token_s)
        )
        print(f"{name}: {run.whole} whole. Held {1000 * last[9]:.1f} ms after the last token, and", end=" ")
        print(f"{1000 * following[9]:.1f} ms after the next (95th percentile {1000 * following[18]:.1f}).")
    return [
        ("Sentence released, ms after the next token", 1000 * statistics.median(lone.after_next_token_s), "<=", 10),
        ("Errors in 200 streams at once", many.errors, "<=", 0),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=5, help="length of one turn")
    parser.add_argument("--rounds", type=int, default=2, help="turns for each server and workload")
    parser.add_argument("--litellm", type=Path, metavar="VENV", help="an environment with litellm[proxy] installed")
    options = parser.parse_args()
    if min(options.seconds, options.rounds) <= 0:
        parser.error("--seconds and --rounds must be above zero")
    load_core, core = cores = pin_to_load_core()
    with tempfile.TemporaryDirectory() as name:
        targets = of_rates(rates.measure(Path(name), cores, options.litellm, options.rounds, options.seconds))
    with (
        tempfile.TemporaryDirectory() as name,
        running("benchmarks.upstream", "PORT", core=load_core, folder=Path(name)) as upstream,
        load.factkeep(upstream, core, Path(name)) as server,
    ):
        targets += of_turns(upstream, server) + of_streams(server)
    met = []
    for what, value, sign, target in targets:
        met.append(value >= target if sign == ">=" else value <= target)
        print(f"{'ok  ' if met[-1] else 'MISS'} {what}: {value:.3g} ({sign} {target})")
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
