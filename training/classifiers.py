"""Fits the small classifiers: `python -m training.classifiers [NAME ...]`. Each takes seconds."""

import random
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save

from factkeep.text import ngrams
from factkeep.text.ngrams import BUCKETS, CLASSIFIERS, NgramClassifier, features
from factkeep.text.reading import words_of
from factkeep.text.words import spaced
from training import cases
from training.recipe import corpus_files

PHRASES = Path(__file__).parent / "phrases"
# Replies from documents report no work, and show the classifier what ordinary traffic is like.
_NO_WORK = ("handbooks/*", "sites/*", "manuals/*", "passages/*", "facts/*", "claims/*", "interviews/*", "personal/*")
_PASSES = 12
_RATE = 0.12
# Each feature is hidden this often, so that no single word decides.
_DROPPED = 0.3


class Phrase(NamedTuple):
    label: str
    parts: tuple[str, ...]
    # Forms of one phrase share this, and so fall on one side of the split.
    key: str


def phrases_of(name: str) -> list[Phrase]:
    lines = (line for path in sorted((PHRASES / name).glob("*.txt")) for line in path.read_text("utf-8").splitlines())
    rows = [[part.strip() for part in f"{line} ".split(" | ")] for line in lines if line.strip()]
    found = {"work": _work, "tool": _tools}.get(name, _as_written)(rows)
    return list(dict.fromkeys(found))


def _as_written(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    return (Phrase(label, tuple(parts), parts[0]) for label, *parts in rows)


def _work(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    labelled = [(label, " | ".join(text)) for label, *text in rows]
    for pattern in ("work/*", *_NO_WORK):
        lines = [
            line for path in corpus_files(pattern, False) for case in cases.read(path).cases for line in case.lines
        ]
        labelled += [(line.work or "none", line.text) for line in lines[:: 1 if pattern == "work/*" else 4]]
    return (Phrase(label, (words_of(text),), text) for label, text in labelled)


def _tools(rows: Sequence[list[str]]) -> Iterator[Phrase]:
    """Many apps give a tool no description, so each is also shown without."""
    for label, name, *rest in rows:
        description, parameters, *_ = (*(part.strip("| ") for part in rest), "", "")
        for shown in ((description, spaced(parameters)), ("", spaced(parameters)), ("", "")):
            yield Phrase(label, (spaced(name), *shown), name)


def fitted(labels: Sequence[str], phrases: Sequence[Phrase]) -> np.ndarray:
    """Logistic regression by AdaGrad."""
    rows = [(np.array(features(*each.parts)), labels.index(each.label)) for each in phrases]
    weights, squares = np.zeros((BUCKETS, len(labels)), np.float32), np.full((BUCKETS, 1), 0.1, np.float32)
    order, hiding = random.Random(0), np.random.default_rng(0)
    for _ in range(_PASSES):
        order.shuffle(rows)
        for present, label in rows:
            shown = present[hiding.random(len(present)) > _DROPPED]
            logits = weights[shown].sum(0) / (1 - _DROPPED)
            odds = np.exp(logits - logits.max())
            error = odds / odds.sum() - (np.arange(len(labels)) == label)
            squares[shown] += error @ error
            weights[shown] -= _RATE * error / np.sqrt(squares[shown])
    return weights


def measured(classifier: NgramClassifier, phrases: Sequence[Phrase]) -> str:
    """On a fifth of the phrases, with weights fitted on the rest."""
    apart = {each: zlib.crc32(each.key.encode()) % 5 == 0 for each in phrases}
    weights = fitted(classifier.labels, [each for each in phrases if not apart[each]])
    tested = [each for each in phrases if apart[each]]
    guesses = (classifier.labels[weights[features(*each.parts)].sum(0).argmax()] for each in tested)
    right = Counter(each.label for each, guess in zip(tested, guesses, strict=True) if guess == each.label)
    return ", ".join(f"{label} {right[label]}/{count}" for label, count in Counter(e.label for e in tested).items())


def main() -> None:
    for classifier in (each for each in CLASSIFIERS if each.name in sys.argv[1:] or not sys.argv[1:]):
        phrases = phrases_of(classifier.name)
        print(f"{classifier.name}: {len(phrases)} phrases; right among those held out: {measured(classifier, phrases)}")
        path = Path(ngrams.__file__).parent / "classifiers" / f"{classifier.name}.safetensors"
        path.write_bytes(save({"weights": fitted(classifier.labels, phrases).astype(np.float16)}))


if __name__ == "__main__":
    main()
