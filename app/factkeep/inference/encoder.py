"""Runs a sentence-embedding model: the mean of a transformer's last layer, as one byte a dimension."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from factkeep.beliefs.belief import Belief
from factkeep.evidence.vectors import Vector
from factkeep.inference import runtime

_LONGEST_INPUT = 256
_MOST_CHARACTERS = 4000
_BATCH = 16
_LastLayer = Callable[[np.ndarray, np.ndarray], np.ndarray]


def belief_text(belief: Belief) -> str:
    statement, subject = belief.claim.statement, belief.claim.subject
    return f"{subject}: {statement}" if subject and subject.lower() not in statement.lower() else statement


def _published(graph: Path, options: runtime.SessionOptions) -> _LastLayer:
    session = runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    inputs = [each.name for each in session.get_inputs()]

    def run(ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        return np.asarray(session.run(None, {name: given[name] for name in inputs})[0])

    return run


def _built(weights: Path, options: runtime.SessionOptions) -> _LastLayer:
    # The library that builds graphs is slow to import.
    from factkeep.inference.bert import Bert

    return Bert(weights, options)


@functools.cache
def shared(graph: Path, tokenizer: Path) -> "Encoder":
    """Recall and the checks' search use one copy."""
    return Encoder(graph, tokenizer)


class Encoder:
    def __init__(self, graph: Path, tokenizer: Path) -> None:
        self._identity = hashlib.blake2b(digest_size=16)
        for path in (graph, tokenizer):
            with path.open("rb") as file:
                self._identity.update(hashlib.file_digest(file, "sha256").digest())
        pieces = Tokenizer.from_file(tokenizer)
        pieces.padding = pieces.truncation = None
        self._tokenizer = pieces.compile()
        options = runtime.SessionOptions()
        # It runs on the thread that calls it, so a backlog never takes more than one core.
        options.intra_op_num_threads = 1
        # An arena would keep what the longest batch needed for good.
        options.enable_cpu_mem_arena = False
        self._last_layer = (_built if graph.suffix == ".safetensors" else _published)(graph, options)

    def digest(self, text: str) -> bytes:
        """Names the vector that this model gives this text."""
        digest = self._identity.copy()
        digest.update(text.encode(errors="replace"))
        return digest.digest()

    def encode(self, texts: Sequence[str]) -> list[Vector]:
        pieces = [self._pieces(text) for text in texts]
        # Texts of like length go together, since padding costs as much as words.
        order = sorted(range(len(texts)), key=lambda at: len(pieces[at]))
        vectors: dict[int, Vector] = {}
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            vectors.update(zip(batch, self._run([pieces[at] for at in batch]), strict=True))
        return [vectors[at] for at in range(len(texts))]

    def _pieces(self, text: str) -> list[int]:
        # JSON can carry half of a surrogate pair, which the tokenizer refuses.
        readable = text[:_MOST_CHARACTERS].encode(errors="replace").decode()
        ids = self._tokenizer.encode(readable, encode_special_tokens=True).ids
        return ids if len(ids) <= _LONGEST_INPUT else [*ids[: _LONGEST_INPUT - 1], ids[-1]]

    def _run(self, batch: list[list[int]]) -> Vector:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, pieces in enumerate(batch):
            ids[row, : len(pieces)], mask[row, : len(pieces)] = pieces, 1
        states = self._last_layer(ids, mask)
        sums = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
        scaled: Vector = np.rint(127 * sums / np.abs(sums).max(axis=1, keepdims=True)).astype(np.int8)
        return scaled
