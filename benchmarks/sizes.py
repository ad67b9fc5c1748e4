"""CPU time and memory of one exchange at a usual size, and at ten and a hundred times that. Linux only.

Run: python -m benchmarks.sizes. Each request meets a server that has not seen its text. At a hundred times,
prompts and results pass the limit on text that is read as evidence, and so cost less.
"""

import argparse
import gzip
import itertools
import json
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx

from benchmarks.processes import Server, running

_TOKEN = "benchmark"
_serials = itertools.count(10_000)
Body = dict[str, Any]


def _prose(characters: int) -> str:
    return " ".join(f"The courier took crate {next(_serials)} to the depot." for _ in range(characters // 43))


def _body(messages: list[Body], reply: str = "The Pro plan costs $49 per month.", stream: bool = False) -> Body:
    return {"model": "bench", "messages": messages, "stream": stream, "metadata": {"say": reply}}


def _asked(text: str = "How much is the Pro plan?") -> Body:
    return {"role": "user", "content": text}


def _result(data: object, reply: str) -> Body:
    call = {"id": "call_1", "type": "function", "function": {"name": "get_data", "arguments": "{}"}}
    answer = {"role": "tool", "tool_call_id": "call_1", "content": json.dumps(data)}
    return _body([_asked("What does the data say?"), {"role": "assistant", "tool_calls": [call]}, answer], reply)


def _history(turns: int) -> Body:
    pairs = ([_asked(_prose(130)), {"role": "assistant", "content": _prose(260)}] for _ in range(turns))
    return _body([*itertools.chain(*pairs), _asked()])


def _rows(count: int) -> Body:
    rows = [
        {"id": f"A-{n}", "price": n % 9973 / 10, "quantity": n % 47, "status": "shipped"}
        for n in itertools.islice(_serials, count)
    ]
    return _result({"orders": rows}, f"Order {rows[0]['id']} has a price of $77,777.")


# The usual size, and the request for a size. An invented figure makes the checks read a whole result.
_CASES: dict[str, tuple[int, Callable[[int], Body]]] = {
    "prompt, characters": (20_000, lambda size: _body([{"role": "system", "content": _prose(size)}, _asked()])),
    "gzip prompt, characters": (20_000, lambda size: _body([{"role": "system", "content": _prose(size)}, _asked()])),
    "history, turns": (30, _history),
    "tool result, rows": (300, _rows),
    "tool result, numbers": (
        1000,
        lambda size: _result(
            {"readings": [n / 100 for n in itertools.islice(_serials, size)]}, "The peak is 7,777,777."
        ),
    ),
    "stream, characters": (4000, lambda size: _body([_asked()], _prose(size), stream=True)),
    "held stream, characters": (4000, lambda size: _body([_asked()], json.dumps({"log": _prose(size)}), stream=True)),
}


def _memory_mib(server: Server, field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]) / 1024


def _measure(server: Server, http: httpx.Client, body: Body, packed: bool) -> tuple[float, float]:
    """CPU milliseconds, and how far the peak of resident memory rose."""
    data = json.dumps(body).encode()
    Path(f"/proc/{server.pid}/clear_refs").write_text("5")
    cpu, memory = server.cpu_seconds(), _memory_mib(server, "VmRSS")
    headers = {"Content-Encoding": "gzip"} if packed else {}
    response = http.post("/v1/chat/completions", content=gzip.compress(data) if packed else data, headers=headers)
    if not response.is_success or (body["stream"] and not response.text.endswith("[DONE]\n\n")):
        raise SystemExit(f"The exchange failed: {response.text[-300:]}")
    return 1000 * (server.cpu_seconds() - cpu), _memory_mib(server, "VmHWM") - memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10, 100], help="multiples of the usual size")
    multiples, cores = parser.parse_args().times, sorted(os.sched_getaffinity(0))
    print(f"{'':26}{'usual':>8}", *(f"{f'x{each}: CPU ms':>14}{'MiB':>6}" for each in multiples))
    with (
        tempfile.TemporaryDirectory() as name,
        running("benchmarks.parrot", "PORT", core=cores[0], folder=Path(name)) as upstream,
    ):
        for number, (case, (usual, make)) in enumerate(_CASES.items()):
            flags = (
                "--port",
                "PORT",
                "--upstream",
                f"{upstream.url}/v1",
                "--model",
                "none",
                "--data-dir",
                f"{name}/{number}",
            )
            with (
                running(
                    "factkeep", "serve", *flags, core=cores[-1], folder=Path(name), FACTKEEP_ADMIN_TOKEN=_TOKEN
                ) as server,
                httpx.Client(base_url=server.url, timeout=600, trust_env=False) as http,
            ):
                belief, admin = (
                    {"statement": "The Pro plan costs $49 per month."},
                    {"Authorization": f"Bearer {_TOKEN}"},
                )
                http.post("/admin/v1/projects/default/beliefs", json=belief, headers=admin).raise_for_status()
                _, *measured = [_measure(server, http, make(usual * each), "gzip" in case) for each in (1, *multiples)]
            print(f"{case:26}{usual:8}", *(f"{cpu:14.0f}{memory:6.0f}" for cpu, memory in measured), flush=True)


if __name__ == "__main__":
    main()
