"""Runs a DeBERTa-v3 entailment model, with its adapter merged in, on one reading."""

import contextlib
import ctypes
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from safetensors import safe_open

from factkeep.errors import StartupError
from factkeep.inference import adapter, catalogue, deberta, runtime
from factkeep.inference.adapter import Calibration
from factkeep.inference.graph import EIGHT_BITS_PAY, Array
from factkeep.inference.tokens import Token, Tokens
from factkeep.verifier.checker import Judgement, Reading

_PUBLISHED_LABELS = ("entailment", "neutral", "contradiction", "")
# Calibration is done in English. In other languages a model is less sure of everything, and its own odds are kept, but
# for a shift that makes its 0.8 for a contradiction an even chance.
_FOREIGN = Calibration(shifts=(0.0, 0.0, -1.4, 0.0))
# English DeBERTa has 128,100 word pieces; the multilingual one has 251,000.
_MULTILINGUAL_VOCABULARY = 200_000


def _return_freed_memory() -> None:
    """Loading leaves half a gigabyte free in the middle of the heap, which glibc would keep."""
    with contextlib.suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)


def _tensor(path: Path, name: str) -> Array:
    """What has been read of a file counts as memory for as long as it is open."""
    with safe_open(path, "np") as weights:
        return np.asarray(weights.get_tensor(name))


class Classifier:
    def __init__(
        self,
        files: Mapping[str, Path],
        threads: int,
        adapters: Path = adapter.FOLDER,
        in_eight_bits: bool = EIGHT_BITS_PAY,
    ) -> None:
        try:
            self._load(files, threads, adapters, in_eight_bits)
        except StartupError:
            raise
        except Exception as error:  # Each of four libraries has errors of its own for a damaged file.
            folder = files["config.json"].parent
            raise StartupError(f"The model in {folder} cannot be read ({error}). Fetch its files again.") from error

    def _load(self, files: Mapping[str, Path], threads: int, adapters: Path, in_eight_bits: bool) -> None:
        self._config = config = json.loads(files["config.json"].read_bytes())
        labels = {label.lower(): int(index) for index, label in config.get("id2label", {}).items()}
        if not deberta.is_supported(config) or not {"entailment", "contradiction"} <= labels.keys():
            raise StartupError(f"{files['config.json'].parent} does not hold a DeBERTa-v3 entailment model.")
        self._tokens = Tokens(files["tokenizer.json"])
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads that spin would take the CPU from the event loop.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        weight = partial(_tensor, files["model.safetensors"])
        own = adapter.Adapter(catalogue.name_of(weight("classifier.weight").tobytes()), adapters)
        self._session = deberta.Deberta(config, own.merged(weight), in_eight_bits).session(own.marks, options)
        _return_freed_memory()
        # Only a few rows are needed at a time, so the largest matrix stays out of the graph, at its stored size.
        self._words = weight("deberta.embeddings.word_embeddings.weight")
        self.calibration = own.calibration
        # An adapter brings a head of its own, in the order of a Judgement.
        self._labels = None if own.calibration.sha256 else [labels.get(name) for name in _PUBLISHED_LABELS]
        self.is_multilingual = len(self._words) > _MULTILINGUAL_VOCABULARY

    def check(self, reading: Reading, is_foreign: bool = False) -> Judgement:
        """Reads all of the evidence and the sentence, or raises CannotCheck."""
        return self.judgement(self.logits(reading), _FOREIGN if is_foreign else None)

    def logits(self, reading: Reading) -> list[Array]:
        """For each window of the evidence."""
        return list(map(self._run, self._tokens.windows(reading._replace(context="") if self._labels else reading)))

    def judgement(self, logits: list[Array], scaling: Calibration | None = None) -> Judgement:
        judged = [_scaled(each, scaling or self.calibration) for each in logits]
        # Support anywhere in the evidence clears the sentence.
        best = max(judged, key=lambda each: each.supported)
        return best if best.supported > 0.5 else max(judged, key=lambda each: each.contradicted)

    def _run(self, tokens: list[Token]) -> Array:
        pieces, marks = np.array(tokens, np.int64).T
        inputs = {
            "words": self._words[pieces].astype(np.float32),
            "marks": np.ascontiguousarray(marks),
            "buckets": deberta.position_buckets(len(pieces), self._config),
        }
        logits = self._session.run(None, inputs)[0][0]
        return np.array([-np.inf if at is None else logits[at] for at in self._labels or range(len(logits))])


def _scaled(logits: Array, scaling: Calibration) -> Judgement:
    scaled = logits / scaling.temperature + scaling.shifts
    odds = np.exp(scaled - scaled.max())
    supported, uncovered, contradicted, no_claim = (odds / odds.sum()).tolist()
    return Judgement(supported, uncovered, contradicted, no_claim)
