"""Trains the adapter, round by round. Stopped at any point, it goes on from its last checkpoint."""

import asyncio
import math
import os
import pickle
import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from safetensors.torch import load_file

from factkeep.inference import adapter, catalogue
from factkeep.inference.tokens import Token, Tokens
from training import scenes, work_examples
from training.examples import Example, examples_of
from training.model import Model
from training.recipe import ADAPTED_LAYERS, ROUNDS, Round, corpus_files, public_cases
from training.scenes import Embedding, Scene

Batch = list[tuple[list[Token], tuple[int, ...]]]

_BATCH = 8
_BATCHES_A_STEP = 2
_LONGEST = 384
_WARM_STEPS = 25
_SAVE_EVERY = 20
# Each takes a part of the batch on one core. Threads that share one product all stall when another program runs.
_workers = ThreadPoolExecutor(os.cpu_count(), initializer=torch.set_num_threads, initargs=(1,))


def train(work: Path, public: Path | None, rounds: int, after: int = 0) -> Model:
    """The shipped adapter stands for the rounds up to `after`."""
    files = catalogue.fetch("english")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = Model(files, ADAPTED_LAYERS, precision())
    if after:
        model.go_on_from(load_file(adapter.FOLDER / "english.safetensors"))
    for number, plan in enumerate(ROUNDS[after:rounds], after + 1):
        prepared = work / f"round-{number}.batches"
        if not prepared.exists():
            batches = asyncio.run(_batches(plan, public, Tokens(files["tokenizer.json"]), random.Random(number)))
            prepared.with_suffix(".part").write_bytes(pickle.dumps(batches))
            prepared.with_suffix(".part").replace(prepared)
        _run(model, pickle.loads(prepared.read_bytes()), plan, work / f"round-{number}.pt")
    return model


def precision() -> torch.dtype:
    """Sixteen bits are twice as fast where the processor has them, and far slower where it has not."""
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def _scenes(plan: Round, public: Path | None, embedding: Embedding) -> Iterator[tuple[Scene, float]]:
    shares: dict[Path, float] = {}
    for pattern, share in plan.corpus.items():
        shares = dict.fromkeys(corpus_files(pattern, held_out=False), share) | shares
    for path, share in shares.items():
        yield from ((scene, share) for scene in scenes.from_corpus([path], embedding))
    for name, share in plan.public.items() if public else ():
        for case in public_cases(public, name, held_out=False):
            yield from ((scene, share) for scene in scenes.from_conversations(name, case, embedding))


async def _batches(plan: Round, public: Path | None, tokens: Tokens, chance: random.Random) -> list[Batch]:
    embedding, found, families = Embedding(), list[list[Example]](), list[Batch]()
    is_drawn = False
    for scene, share in _scenes(plan, public, embedding):
        if scene.group != "work":
            found += await examples_of(scene, embedding, chance) if chance.random() < share else ()
        elif is_drawn := is_drawn if scene.is_again else chance.random() < share:
            # The same words over other calls teach most when they share a batch.
            found.append([*(found.pop() if scene.is_again else ()), *work_examples.of_corpus(scene, chance)])
    for name, share in plan.public_work.items() if public else ():
        for case in public_cases(public, name, held_out=False):
            steps = scenes.from_conversations(name, case, embedding)
            found += (family for scene in steps for family in work_examples.of_honest_run(scene, share, chance))
    for family in found:
        members = [(tokens.windows(each.reading)[0], each.labels) for each in family]
        if members := [member for member in members if len(member[0]) <= _LONGEST]:
            families.append(members)
    # Padding costs as much as words, so families of like length go together.
    families.sort(key=lambda family: max(len(pieces) for pieces, _ in family) + chance.uniform(0, 8))
    batches: list[Batch] = [[]]
    for family in families:
        if len(batches[-1]) >= _BATCH:
            batches.append([])
        batches[-1] += family
    chance.shuffle(batches)
    return batches


def _run(model: Model, batches: Sequence[Batch], plan: Round, checkpoint: Path) -> None:
    others = [weight for weight in model.parameters() if weight is not model.marks]
    optimiser = torch.optim.AdamW([{"params": others}, {"params": [model.marks]}], betas=(0.9, 0.98), weight_decay=0.01)
    done, steps = 0, math.ceil(len(batches) / _BATCHES_A_STEP)
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    examples = [each for batch in batches for each in batch]
    print(f"{checkpoint.stem}: {len(examples)} examples, {sum(len(pieces) for pieces, _ in examples)} tokens")
    losses, started = [], time.monotonic()
    for step in range(done + 1, steps + 1):
        # Level for most of the round, then down to nothing.
        for group, rate in zip(optimiser.param_groups, (plan.rate, plan.marks_rate), strict=True):
            group["lr"] = rate * min(1, step / _WARM_STEPS, 1.6 * (1 - step / (steps + 1)))
        chosen = batches[(step - 1) * _BATCHES_A_STEP : step * _BATCHES_A_STEP]
        halves = sorted((half for batch in chosen for half in (batch[::2], batch[1::2]) if half), key=_cost)
        results = list(_workers.map(lambda half: _gradients(model, half), halves))
        for weight, *gradients in zip(model.parameters(), *(each for _, each in results), strict=True):
            weight.grad = sum(gradients) / (_BATCH * _BATCHES_A_STEP)
        losses += [loss for each, _ in results for loss in each]
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if step % _SAVE_EVERY == 0 or step == steps:
            state = {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "step": step}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            minutes = (time.monotonic() - started) / 60
            print(f"step {step} of {steps}: loss {sum(losses) / len(losses):.3f}, {minutes:.1f} min", flush=True)
            losses = []


def _cost(batch: Batch) -> int:
    return -len(batch) * max(len(pieces) for pieces, _ in batch)


def _gradients(model: Model, batch: Batch) -> tuple[list[float], tuple[torch.Tensor, ...]]:
    """The loss is minus the logarithm of the probability that falls on any right label."""
    logarithms = model([pieces for pieces, _ in batch]).log_softmax(-1)
    is_wrong = torch.tensor([[label not in labels for label in range(4)] for _, labels in batch])
    losses = -logarithms.masked_fill(is_wrong, -1e4).logsumexp(-1)
    return losses.tolist(), torch.autograd.grad(losses.sum(), list(model.parameters()))
