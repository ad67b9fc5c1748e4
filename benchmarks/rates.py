"""Requests a second of a bare relay, LiteLLM's proxy and Factkeep, with wrk as the load and nginx as the upstream.

The servers take turns, so that a busy spell on the machine falls on all of them.
"""

import contextlib
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from benchmarks import load, workload
from benchmarks.processes import Server, free_port, running, started

DIRECT, RELAY, LITELLM, FACTKEEP = "Direct", "Bare relay", "LiteLLM", "Factkeep"
# By name: the connections, and whether the reply restates a stored price.
WORKLOADS = {
    "1 connection": (1, False),
    "32 connections": (32, False),
    "32, restating": (32, True),
    "256 connections": (256, False),
}
_SCRIPT = Path(__file__).with_name("questions.lua")
_NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{ worker_connections 4096; }}
http {{
  access_log off; keepalive_requests 1000000; default_type application/json;
  {choices}
  server {{
    listen 127.0.0.1:{port} backlog=1024;
    if (-f {folder}/restate) {{ return 200 '{restating}'; }}
    return 200 '{untouched}';
  }}
}}
"""


class Turn(NamedTuple):
    requests: int
    seconds: float
    median_ms: float


class Rates:
    def __init__(self) -> None:
        self.turns: defaultdict[tuple[str, str], list[Turn]] = defaultdict(list)

    def rate(self, name: str, work: str) -> float:
        turns = self.turns[name, work]
        return sum(turn.requests for turn in turns) / sum(turn.seconds for turn in turns)

    def median_ms(self, name: str, work: str) -> float:
        return statistics.median(turn.median_ms for turn in self.turns[name, work])


def measure(folder: Path, cores: tuple[int, int], litellm: Path | None, rounds: int, seconds: int) -> Rates:
    (load_core, core), rates = cores, Rates()
    with contextlib.ExitStack() as stack:
        upstream = stack.enter_context(_nginx(folder, load_core))
        starting = {RELAY: running("benchmarks.relay", "PORT", f"{upstream.url}/v1", core=core, folder=folder)}
        if litellm:
            starting[LITELLM] = load.litellm(upstream, core, folder, litellm)
        starting[FACTKEEP] = load.factkeep(upstream, core, folder)
        servers = {DIRECT: upstream} | {name: stack.enter_context(each) for name, each in starting.items()}
        for server in servers.values():
            _turn(server, folder, 2, 8, is_restating=True)
        for _ in range(rounds):
            for work, (connections, is_restating) in WORKLOADS.items():
                for name, server in servers.items():
                    rates.turns[name, work].append(_turn(server, folder, seconds, connections, is_restating))
    answered = sum(turn.requests for work in WORKLOADS for turn in rates.turns[FACTKEEP, work])
    if (recorded := load.recorded_as_passed(folder)) < answered:
        raise SystemExit(f"Not a valid run: of {answered} exchanges, {recorded} passed with all the beliefs.")
    return rates


def _turn(server: Server, folder: Path, seconds: int, connections: int, is_restating: bool) -> Turn:
    flag = folder / "restate"
    flag.touch() if is_restating else flag.unlink(missing_ok=True)
    first = next(load.serials) * 1_000_000
    question = workload.PRICES_QUESTION if is_restating else workload.question(0).replace("table 0", "table %d")
    options = ("-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "60s", "-s", _SCRIPT)
    command = (_program("wrk"), *options, f"{server.url}/v1/chat/completions", "--", question, str(first))
    *_, line = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    result = orjson.loads(line)
    if result.pop("failures"):
        raise SystemExit(f"Not a valid run: requests to {server.url} failed, or did not pass.")
    _await_idle(server)
    return Turn(**result)


def _await_idle(server: Server) -> None:
    """wrk leaves requests behind, which would slow the next server's turn."""
    before = -1.0
    while (used := server.cpu_seconds()) - before > 0.03:
        before = used
        time.sleep(0.3)


@contextlib.contextmanager
def _nginx(folder: Path, core: int) -> Iterator[Server]:
    """It draws each reply's words by the request's random id, so that no cache helps."""
    choices = (
        f'split_clients "${{request_id}}{name}" ${name} {{'
        + "".join(f' {int(10_000 / len(words)) / 100}% "{word}";' for word in words[1:])
        + f' * "{words[0]}"; }}'
        for name, words in workload.CHOICES.items()
    )
    names = {name: f"${{{name}}}" for name in workload.CHOICES} | {"serial": "${connection}${connection_requests}"}
    replies = {
        "untouched": _completion(workload.REPLY.format(**names)),
        "restating": _completion(workload.RESTATED.format(**names)),
    }
    port, config = free_port(), folder / "nginx.conf"
    config.write_text(_NGINX.format(folder=folder, port=port, choices="\n  ".join(choices), **replies))
    with started([_program("nginx"), "-c", str(config)], port, core, folder / "nginx.log") as server:
        yield server


def _completion(text: str) -> str:
    choices = [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]
    usage = {"prompt_tokens": 20, "completion_tokens": 50, "total_tokens": 70}
    head = {"id": "chatcmpl-$request_id", "object": "chat.completion", "created": 1, "model": "bench"}
    return orjson.dumps({**head, "choices": choices, "usage": usage}).decode()


def _program(name: str) -> str:
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return path
    raise SystemExit(f"This needs {name}. On Debian: apt-get install wrk nginx-light")
