"""What replies that need the checker cost: beside a plain use of the same model, and at the end of a stream."""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import orjson

from benchmarks import load
from benchmarks.accuracy import CASES
from benchmarks.processes import Server, running
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.vectors import Vector
from factkeep.inference import catalogue
from factkeep.inference.classifier import Classifier
from factkeep.inference.graph import EIGHT_BITS_PAY
from factkeep.text.reading import Statement
from factkeep.verifier.checker import Judgement, Reading, TimedChecker
from factkeep.verifier.claims import Claims
from factkeep.verifier.refutation import refute
from factkeep.verifier.search import reading_of, search
from training import cases, scenes
from training.scenes import Reply, Scene

TOKENS_A_SECOND = 50


class Uncached:
    def __init__(self, embedding: scenes.Embedding, in_eight_bits: bool) -> None:
        self._classifier = Classifier(catalogue.fetch("english"), threads=2, in_eight_bits=in_eight_bits)
        self._embedding = embedding
        self.thresholds = self._classifier.calibration.thresholds

    async def check(self, reading: Reading, timeout_s: float) -> Judgement:
        return self._classifier.check(reading)

    async def vectors(self, texts: Sequence[str], timeout_s: float) -> list[Vector]:
        return self._embedding.of(texts)


async def _by_pages(statement: Statement, evidence: Evidence, model: TimedChecker) -> bool:
    claims = Claims(evidence, model)
    claim = await claims.settle(statement)
    judgement, bar = claim.judgement, model.thresholds.contradicted["normal"]
    return bool(judgement and judgement.contradicted >= bar and await refute(claim, judgement, claims))


async def _by_pairs(statement: Statement, evidence: Evidence, model: TimedChecker) -> bool:
    hits = await search(statement, evidence, model, 0)
    judged = [await model.check(reading_of(statement, evidence, [hit.piece])) for hit in hits if hit.is_near]
    is_ruled_out = any(each.contradicted >= model.thresholds.contradicted["normal"] for each in judged)
    return is_ruled_out and all(each.supported < 0.5 for each in judged)


Way = Callable[[Statement, Evidence, TimedChecker], Awaitable[bool]]


async def compare(replies: Sequence[tuple[Scene, Reply]], embedding: scenes.Embedding) -> None:
    """The ways take turns at each reply. Each is spared the embedding, which they would share."""
    tuned, plain = (Uncached(embedding, in_eight_bits) for in_eight_bits in (True, False))
    ways: dict[str, tuple[Way, Uncached]] = {
        "Pages, 8 bits": (_by_pages, tuned),
        "Pages, 32 bits": (_by_pages, plain),
        "Every pair, 32 bits": (_by_pairs, plain),
    }
    tallies = {name: Counter[str]() for name in ways}
    for scene, reply in replies:
        for statement, _ in reply.statements:
            await search(statement, scene.evidence, embedding, 0)
        for name, (way, checker) in ways.items():
            model, started = TimedChecker(checker, 600_000), time.perf_counter()
            flagged = [line for statement, line in reply.statements if await way(statement, scene.evidence, model)]
            outcome = {"caught": any(line.kind for line in flagged)} if reply.fault else {"flagged": bool(flagged)}
            tallies[name].update(outcome, seconds=time.perf_counter() - started, readings=model.calls)
    print(f"On this machine Factkeep reads pages, in {8 if EIGHT_BITS_PAY else 32} bits.")
    faults = sum(bool(reply.fault) for _, reply in replies)
    for name, tally in tallies.items():
        print(f"{name:20} {len(replies) / tally['seconds']:5.2f} replies/s, {tally['readings']} readings,", end=" ")
        print(f"{tally['caught']} of {faults} caught, {tally['flagged']} of {len(replies) - faults} flagged")


async def delays(server: Server, path: Path, count: int) -> list[float]:
    """For honest answers from one handbook: seconds from the upstream's last token to the end of the stream."""
    file, found = cases.read(path), []
    admin = {"Authorization": f"Bearer {load.TOKEN}"}
    async with load.client() as session:
        for name, text in file.pages.items():
            address = f"{server.url}/admin/v1/projects/default/beliefs/import"
            await session.post(address, params={"filename": name}, data=text, headers=admin, raise_for_status=True)
        # Vectors are made in the background.
        await asyncio.sleep(5)
        for case in file.cases[:count]:
            said = {"say": cases.reply_of(case.honest)[0], "tokens_a_second": TOKENS_A_SECOND}
            body = {"model": "bench", "messages": case.messages, "stream": True, **said}
            async with session.post(f"{server.url}/v1/chat/completions", json=body, raise_for_status=True) as answer:
                chunks = [orjson.loads(line[6:]) async for line in answer.content if line.startswith(b"data: {")]
            # A blocked stream ends in a frame of Factkeep's own.
            if "sent_at" in chunks[-1]:
                found.append(time.monotonic() - chunks[-1]["sent_at"])
    return found


def report_delays(handbooks: Sequence[Path], count: int) -> None:
    found = []
    for path in handbooks:
        with (
            tempfile.TemporaryDirectory() as name,
            running("benchmarks.upstream", "PORT", core=None, folder=Path(name)) as upstream,
            load.factkeep(upstream, None, Path(name), beliefs=()) as server,
        ):
            found += asyncio.run(delays(server, path, count // len(handbooks)))
    cuts = statistics.quantiles(found, n=20)
    print(f"{len(found)} streams ended {cuts[9]:.2f} s after their last token; 95th percentile {cuts[18]:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", type=int, default=60, help="how many to sample")
    parser.add_argument("--cases", type=Path, help="conversations as in training/README.md, in place of the handbooks")
    given, embedding, handbooks = parser.parse_args(), scenes.Embedding(), sorted(CASES.glob("handbook-*.txt"))
    if given.cases:
        conversations = scenes.conversations_in(given.cases)
        found = (scene for each in conversations for scene in scenes.from_conversations("", each, embedding))
    else:
        found = scenes.from_corpus(handbooks, embedding)
    replies = [(scene, reply) for scene in found for reply in scene.replies if reply.fault != "invented"]
    asyncio.run(compare(random.Random(0).sample(replies, min(given.replies, len(replies))), embedding))
    report_delays(handbooks[:2], 48)


if __name__ == "__main__":
    main()
