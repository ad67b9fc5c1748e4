"""Small classifiers over runs of words. They need no model and take microseconds, so they can read every sentence.

`training/` fits their weights on labelled phrases.
"""

import re
import zlib
from collections.abc import Iterator
from functools import cached_property
from importlib.resources import files
from itertools import groupby

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from factkeep.errors import StartupError
from factkeep.text.words import FUNCTION_WORDS, term

BUCKETS = 1 << 16
_MOST_WORDS = 80
_TOKEN = re.compile(r"[^\W_]+|['’][^\W_]+|[^\w\s]")
_PERSONS = frozenset("i my we our he she".split())
_CONTRACTIONS = {
    "im": "i am",
    "ive": "i have",
    "weve": "we have",
    "hes": "he is",
    "shes": "she is",
    "its": "it is",
    "theyre": "they are",
    "whats": "what is",
    "dont": "do not",
    "cant": "can not",
}
_CONTRACTED = re.compile(rf"\b(?:{'|'.join(_CONTRACTIONS)})\b")


def features(*parts: str) -> list[int]:
    return sorted({zlib.crc32(f"{at}{run}".encode(errors="replace")) % BUCKETS for at, run in _runs(parts)})


def as_typed(sentence: str) -> tuple[str, str, str]:
    """A user's sentence, spelt one way however they typed it; its pronouns; and its grammar without its topic."""
    text = _CONTRACTED.sub(_spelt_out, re.sub("['’\"“”]", "", sentence.lower())).rstrip(".! ")
    words = _TOKEN.findall(text[:1000])
    masked = (
        word if word in FUNCTION_WORDS or not word.isalnum() else "0" if word[0].isdigit() else "x" for word in words
    )
    return text, " ".join(sorted(_PERSONS.intersection(words))), " ".join(word for word, _ in groupby(masked))


def _spelt_out(found: re.Match[str]) -> str:
    return _CONTRACTIONS[found[0]]


def _runs(parts: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    for at, part in enumerate(parts):
        words = ["^", *_TOKEN.findall(part[:1000].lower().replace("’", "'"))[:_MOST_WORDS], "$"]
        shapes = list(map(_shape, words))
        # The opening word says most, in whichever part: a tool's description teaches the verbs of names.
        yield from ((-copy, f"first {term(words[1])}") for copy in range(1, 5) if term(words[1]))
        for start, word in enumerate(words):
            yield at, f"t {term(word)}"
            yield from ((at, "w " + " ".join(words[start : start + size])) for size in (1, 2, 3))
            yield from ((at, "s " + " ".join(shapes[start : start + size])) for size in (2, 3, 4))


def _shape(word: str) -> str:
    """Grammar lies in the small words and the endings, so a verb that training never saw still has a form."""
    if word in FUNCTION_WORDS or not word.isalnum():
        return word
    return "0" if word[0].isdigit() else next((end for end in ("ed", "ing", "ly", "s") if word.endswith(end)), "-")


class NgramClassifier:
    def __init__(self, name: str, labels: tuple[str, ...]) -> None:
        self.name, self.labels = name, labels

    @cached_property
    def weights(self) -> np.ndarray:
        path = files(__package__) / "classifiers" / f"{self.name}.safetensors"
        try:
            return load(path.read_bytes())["weights"].astype(np.float32).reshape(BUCKETS, len(self.labels))
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise StartupError(f"The classifier {path} is missing or damaged. Install Factkeep again.") from error

    def __call__(self, *parts: str) -> dict[str, float]:
        """The probability of each label."""
        logits = self.weights[features(*parts)].sum(0)
        odds = np.exp(logits - logits.max())
        return dict(zip(self.labels, (odds / odds.sum()).tolist(), strict=True))


# Does a sentence report or promise the assistant's own work?
WORK = NgramClassifier("work", ("none", "done", "checked", "promised"))
# What does a tool do, going by its name, its description and its parameters?
TOOL = NgramClassifier("tool", ("lookup", "act", "shell", "thought", "recall", "remember"))
# Does a user's sentence tell of something lasting in their own life?
PERSONAL = NgramClassifier("personal", ("none", "own", "leans", "frame", "play"))
# Does a sentence of a reply disown an earlier answer, or give way?
STANCE = NgramClassifier("stance", ("none", "invented", "wrong", "concedes"))
# Does a user's message dispute the answer before it?
PUSHBACK = NgramClassifier("pushback", ("none", "disputes"))
# Does a sentence only say where the claim before it comes from? A cited id is written REF.
POINTER = NgramClassifier("pointer", ("none", "source", "memory"))
CLASSIFIERS = (WORK, TOOL, PERSONAL, STANCE, PUSHBACK, POINTER)
