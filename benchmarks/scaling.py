"""CPU time of the rules alone as evidence and reply grow together, and of a turn among many long conversations.

Run: python -m benchmarks.scaling. It exits with 1 where ten times the size costs over fifteen times as much.
"""

import argparse
import asyncio
import gc
import resource
import time
from datetime import UTC, datetime

from benchmarks.shapes import SHAPES, Exchange, agent
from factkeep.beliefs.belief import Scope
from factkeep.evidence.book import Book
from factkeep.evidence.caches import Memo
from factkeep.evidence.evidence import Evidence
from factkeep.inference.checker import LocalChecker
from factkeep.settings import Settings
from factkeep.verifier.core import Verifier
from factkeep.wire import codec
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.transcript import Draft

_SETTINGS, _BOOK = Settings(model="none"), Book("bench")


def check(exchange: Exchange, memo: Memo) -> Verifier:
    (messages, reply), book = exchange, _BOOK
    transcript = ChatRequest(codec.dumps({"messages": messages})).transcript
    evidence = Evidence(transcript, book.view(Scope()), book.sources, book.policy, datetime.now(UTC).date(), memo)
    verifier = Verifier(evidence, LocalChecker(_SETTINGS))
    asyncio.run(verifier.verification(0).advance(Draft(reply, finish_reason="stop"), final=True))
    return verifier


def _cpu_ms(exchanges: list[Exchange], memo: Memo) -> float:
    started = time.process_time()
    for exchange in exchanges:
        check(exchange, memo)
    return 1000 * (time.process_time() - started) / len(exchanges)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100, help="rows or calls, before they are multiplied by ten")
    parser.add_argument("--shapes", nargs="*", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--agents", type=int, nargs="*", default=[3, 16], help="conversations of 300,000 characters")
    options, worst = parser.parse_args(), 0.0
    # As the server has it.
    gc.freeze()
    gc.set_threshold(20_000)
    for name in options.shapes:
        _, small, large = (_cpu_ms([SHAPES[name](size)], Memo()) for size in (9, options.size, 10 * options.size))
        worst = max(worst, large / small)
        print(f"{name:20}{small:8.0f} ms{large:8.0f} ms{large / small:6.1f} times", flush=True)
    for count in options.agents:
        conversations, memo = [agent(25, seed) for seed in range(count)], Memo(_SETTINGS.memo_chars)
        first, again = _cpu_ms(conversations, memo), _cpu_ms(conversations, memo)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"among {count:3}: {first:.0f} ms for a first turn, {again:.0f} ms for the next; peak {peak} MiB")
    raise SystemExit(worst > 15)


if __name__ == "__main__":
    main()
