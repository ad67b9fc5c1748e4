"""Runs a DeBERTa-v3 entailment model on one pair of texts."""

import contextlib
import ctypes
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors import safe_open
from tokenizers import Tokenizer

from factkeep.errors import CannotCheck, StartupError
from factkeep.inference import deberta
from factkeep.verify.base import Judgement

_LONGEST_INPUT = 512
_LONGEST_HYPOTHESIS = 256
# A longer premise is read in windows, which overlap so that a sentence on a boundary is whole in one of them.
_OVERLAP = 64
_MOST_WINDOWS = 6
# English DeBERTa has 128,100 word pieces; the multilingual one has 251,000.
_MULTILINGUAL_VOCABULARY = 200_000


def _return_freed_memory() -> None:
    """Loading leaves half a gigabyte free in the middle of the heap, which glibc would keep."""
    with contextlib.suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)


class Classifier:
    def __init__(self, files: Mapping[str, Path], threads: int) -> None:
        try:
            self._load(files, threads)
        except StartupError:
            raise
        except Exception as error:  # Each of four libraries has errors of its own for a damaged file.
            folder = files["config.json"].parent
            raise StartupError(f"The model in {folder} cannot be read ({error}). Fetch its files again.") from error
        _return_freed_memory()

    def _load(self, files: Mapping[str, Path], threads: int) -> None:
        self._config = config = json.loads(files["config.json"].read_bytes())
        labels = {label.lower(): int(index) for index, label in config.get("id2label", {}).items()}
        if not deberta.is_supported(config) or not {"entailment", "contradiction"} <= labels.keys():
            raise StartupError(f"{files['config.json'].parent} does not hold a DeBERTa-v3 entailment model.")
        self._tokenizer = Tokenizer.from_file(files["tokenizer.json"])
        self._tokenizer.padding = self._tokenizer.truncation = None
        with safe_open(files["model.safetensors"], "np") as weights:
            # Only a few rows are needed at a time, so the largest matrix stays out of the graph, at its stored size.
            self._words = weights.get_tensor("deberta.embeddings.word_embeddings.weight")
            graph, matrices = deberta.build(config, lambda name: weights.get_tensor(name).astype(np.float32))
        self._encoder = self._tokenizer.compile()
        self._first, self._separator = self._encoder.encode("").ids
        self._entails, self._contradicts = labels["entailment"], labels["contradiction"]
        self.is_multilingual = len(self._words) > _MULTILINGUAL_VOCABULARY
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads that spin would take the CPU from the event loop.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(matrix) for matrix in matrices.values()]
        options.add_external_initializers(list(matrices), values)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        # It has copied the matrices, and could not be made again on another provider.
        self._session.disable_fallback()

    def judge(self, premise: str, hypothesis: str) -> Judgement:
        """Reads all of both texts or raises CannotCheck, since a verdict on a part would pass for one on the whole."""
        first, second = self._pieces(premise), self._pieces(hypothesis)
        if len(second) > _LONGEST_HYPOTHESIS:
            raise CannotCheck("too_long")
        room = _LONGEST_INPUT - 3 - len(second)
        starts = range(0, max(1, len(first) - _OVERLAP), room - _OVERLAP)
        if len(starts) > _MOST_WINDOWS:
            raise CannotCheck("too_long")
        judged = [self._run(first[start : start + room], second) for start in starts]
        # Support anywhere in the premise clears the hypothesis.
        best = max(judged, key=lambda each: each[0])
        return Judgement(*(best if best[0] > 0.5 else max(judged, key=lambda each: each[1])))

    def _run(self, first: list[int], second: list[int]) -> tuple[float, float]:
        """The probabilities of entailment and of contradiction."""
        pieces = [self._first, *first, self._separator, *second, self._separator]
        inputs = {
            "words": self._words[pieces].astype(np.float32),
            "buckets": deberta.position_buckets(len(pieces), self._config),
        }
        logits = self._session.run(None, inputs)[0][0]
        odds = np.exp(logits - logits.max())
        return float(odds[self._entails] / odds.sum()), float(odds[self._contradicts] / odds.sum())

    def _pieces(self, text: str) -> list[int]:
        # "[SEP]" in a reply is text, not a separator.
        return list(self._encoder.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)
