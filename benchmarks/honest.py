"""The time added to logged conversations, and the share of their sentences that reach a model.

Each line of FILE is {"messages": [...], "reply": "...", "tools": [names], "beliefs": [statements], "user": "..."}, of
which the first two are required. Requests go one at a time, to an upstream that gives each its logged reply.
"""

import argparse
import asyncio
import statistics
import tempfile
from pathlib import Path

import orjson

from benchmarks import load
from benchmarks.load import Tally
from benchmarks.processes import Server, pin_to_load_core, running
from factkeep.text.segment import sentences


async def replay(turns: list[dict], upstream: Server, factkeep: Server) -> tuple[list[float], int]:
    direct, guarded, stored, reached = Tally(), Tally(), set(), 0
    admin = {"Authorization": f"Bearer {load.TOKEN}"}
    async with load.client() as session:
        for number, turn in enumerate(turns):
            user = turn.get("user") or f"user-{number}"
            new = [statement for statement in turn.get("beliefs", ()) if (user, statement) not in stored]
            stored |= {(user, statement) for statement in new}
            await load.believe(factkeep, new, user=user)
            tools = [{"type": "function", "function": {"name": name}} for name in turn.get("tools", ())]
            body = {"model": "bench", "user": user, "messages": turn["messages"], "tools": tools, "say": turn["reply"]}
            await load.post(session, upstream, body, direct)
            await load.post(session, factkeep, body, guarded)
            async with session.get(f"{factkeep.url}/admin/v1/projects/default/exchanges?limit=1", headers=admin) as got:
                reached += (await got.json())["data"][0]["model_sentences"]
    guarded.require(guarded=False)
    return [1000 * (ours - bare) for ours, bare in zip(guarded.latencies_s, direct.latencies_s, strict=True)], reached


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    files = parser.parse_args().files
    load_core, core = pin_to_load_core()
    with (
        tempfile.TemporaryDirectory() as name,
        running("benchmarks.upstream", "PORT", core=load_core, folder=Path(name)) as upstream,
        load.factkeep(upstream, core, Path(name), beliefs=()) as factkeep,
    ):
        for path in files:
            turns = [orjson.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
            added_ms, reached = asyncio.run(replay(turns, upstream, factkeep))
            total, cuts = sum(len(sentences(turn["reply"])) for turn in turns), statistics.quantiles(added_ms, n=20)
            print(f"{path.name}: {reached} of {total} sentences in {len(turns)} replies reached a model", end=" ")
            print(f"({reached / total:.1%}). Added: median {cuts[9]:.1f} ms, 95th percentile {cuts[18]:.1f} ms.")


if __name__ == "__main__":
    main()
