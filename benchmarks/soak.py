"""A worker's memory under steady mixed load, with its models loaded. Exits 1 above 1.5 GB, or if it keeps growing."""

import argparse
import asyncio
import tempfile
from pathlib import Path

from benchmarks import load, streams, workload
from benchmarks.load import Tally
from benchmarks.processes import Server, pin_to_load_core, running

MOST_MB = 1500
MOST_GROWTH_MB = 20


def _needing_the_model() -> dict:
    serial = next(load.serials)
    messages = [{"role": "user", "content": workload.question(serial)}]
    return {"model": "bench", "user": "cook", "messages": messages}


async def soak(server: Server, minutes: int) -> list[float]:
    await load.believe(server, workload.KITCHEN_BELIEFS, user="cook")
    readings = []
    for minute in range(1, minutes + 1):
        plain, restated, judged, streamed = await asyncio.gather(
            load.load(server, Tally(), 60, 16, load.untouched),
            load.load(server, Tally(), 60, 4, load.restating),
            load.load(server, Tally(), 60, 1, _needing_the_model),
            streams.stream(server, 10, 18),
        )
        if streamed.errors:
            raise SystemExit(f"Not a valid run: {streamed.errors} streams failed.")
        done = sum(
            each.answers.total() for each in (plain.require(True), restated.require(True), judged.require(False))
        )
        readings.append(server.resident_mb())
        print(f"Minute {minute}: {done + streamed.whole} exchanges, {readings[-1]:.0f} MB resident", flush=True)
    return readings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10, choices=range(2, 1000), metavar="N")
    minutes = parser.parse_args().minutes
    load_core, core = pin_to_load_core()
    with (
        tempfile.TemporaryDirectory() as name,
        running("benchmarks.upstream", "PORT", core=load_core, folder=Path(name)) as upstream,
        load.factkeep(upstream, core, Path(name)) as server,
    ):
        readings = asyncio.run(soak(server, minutes))
    growth = readings[-1] - readings[len(readings) // 2 - 1]
    print(f"At most {max(readings):.0f} MB. The second half added {growth:.0f} MB.")
    return 0 if max(readings) <= MOST_MB and growth <= MOST_GROWTH_MB else 1


if __name__ == "__main__":
    raise SystemExit(main())
