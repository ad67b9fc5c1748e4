"""Small classifiers over runs of words. They need no model and take microseconds, so they can read every sentence.

`training/` fits their weights on labelled phrases.
"""

import math
import re
from functools import cached_property, lru_cache
from importlib.resources import files
from itertools import groupby, repeat
from typing import NamedTuple
from zlib import crc32

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from factkeep.errors import StartupError
from factkeep.text.words import FUNCTION_WORDS, term

_MOST_WORDS = 80
# Chinese has no spaces, so each of its characters is a word.
_TOKEN = re.compile(r"[^\W_\u4e00-\u9fff]+|[\u4e00-\u9fff]|['’][^\W_]+|[^\w\s]")
_OPENINGS = [crc32(b"-%dfirst" % copy) for copy in range(1, 5)]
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


def features(*parts: str) -> np.ndarray:
    """The hashes of each term, each run of up to three words, and each run of two to four shapes."""
    hashes: list[int] = []
    for at, part in enumerate(parts):
        tokens = _TOKEN.findall(part[:1000].lower().replace("’", "'"))[:_MOST_WORDS]
        words, shapes, roots = zip(*map(_forms, ("^", *tokens, "$")), strict=True)
        # The opening word says most, in whichever part: a tool's description teaches the verbs of names.
        hashes += map(crc32, repeat(roots[1]), _OPENINGS) if roots[1].strip() else ()
        hashes += _runs(b"%dt" % at, roots, 1) + _runs(b"%dw" % at, words, 3)
        hashes += _runs(b"%ds" % at, shapes, 4)[len(shapes) - 1 :]
    return np.fromiter(set(hashes), np.uint32)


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


def _runs(kind: bytes, words: tuple[bytes, ...], longest: int) -> list[int]:
    """The hash of each run, the shortest first. It goes on from that of the run one word shorter."""
    runs, found = [crc32(kind)] * len(words), list[int]()
    for size in range(longest):
        found += (runs := list(map(crc32, words[size:], runs)))
    return found


@lru_cache(maxsize=20_000)
def _forms(word: str) -> tuple[bytes, ...]:
    # JSON can carry half of a surrogate pair.
    word = word.encode(errors="replace").decode()
    return tuple(f" {form}".encode() for form in (word, _shape(word), term(word)))


def _shape(word: str) -> str:
    """Grammar lies in the small words and the endings, so a verb that training never saw still has a form."""
    if word in FUNCTION_WORDS or not word.isalnum():
        return word
    return "0" if word[0].isdigit() else next((end for end in ("ed", "ing", "ly", "s") if word.endswith(end)), "-")


class Weights(NamedTuple):
    # The features that training met, in order, and a row for each. Any other counts for nothing.
    hashes: np.ndarray
    rows: np.ndarray

    def places(self, found: np.ndarray) -> np.ndarray:
        nearest = self.hashes.searchsorted(found)
        return np.asarray(nearest[self.hashes.take(nearest, mode="clip") == found])

    def logits(self, *parts: str) -> list[float]:
        return list(np.add.reduce(self.rows.take(self.places(features(*parts)), 0)).tolist())


class NgramClassifier:
    def __init__(self, name: str, labels: tuple[str, ...]) -> None:
        self.name, self.labels = name, labels

    @cached_property
    def weights(self) -> Weights:
        path = files(__package__) / "classifiers" / f"{self.name}.safetensors"
        try:
            stored = load(path.read_bytes())
            hashes = stored["hashes"]
            return Weights(hashes, stored["rows"].astype(np.float32).reshape(len(hashes), len(self.labels)))
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise StartupError(f"The classifier {path} is missing or damaged. Install Factkeep again.") from error

    def __call__(self, *parts: str) -> dict[str, float]:
        """The probability of each label."""
        logits = self.weights.logits(*parts)
        top = max(logits)
        total = sum(odds := [math.exp(each - top) for each in logits])
        return {label: each / total for label, each in zip(self.labels, odds, strict=True)}


# Does a sentence report or promise the assistant's own work?
WORK = NgramClassifier("work", ("none", "done", "checked", "promised"))
# Does a report of a check say that it was made afresh, in this turn?
ANEW = NgramClassifier("anew", ("none", "anew"))
# What does a tool do, going by its name, its description and its parameters?
TOOL = NgramClassifier("tool", ("lookup", "act", "shell", "thought", "recall", "remember"))
# Does a user's sentence tell of something lasting in their own life?
PERSONAL = NgramClassifier("personal", ("none", "own", "leans", "frame", "play"))
# Does a sentence of a reply disown an earlier answer, or give way?
RETRACTION = NgramClassifier("retraction", ("none", "invented", "wrong", "concedes"))
# Does a user's message dispute the answer before it?
PUSHBACK = NgramClassifier("pushback", ("none", "disputes"))
# Does a sentence only say where the claim before it comes from? A cited id is written REF.
POINTER = NgramClassifier("pointer", ("none", "source", "memory"))
# Does the writer of a clause vouch for it, or only pass it on?
STANCE = NgramClassifier("stance", ("none", "stated", "cited", "confirms", "rumour", "disclaims"))
# Is a grave word meant as such, or is it only the battery that is dead?
SENSE = NgramClassifier("sense", ("literal", "figurative"))
# Does a user's sentence ask for fiction, or for a given text to be reworked whatever it claims?
FICTION = NgramClassifier("fiction", ("none", "fiction"))
# Is a figure worded as the writer's own calculation?
WORKED = NgramClassifier("worked", ("copied", "worked"))
# Does a user's sentence ask for data to be destroyed, moved or written over?
DEED = NgramClassifier("deed", ("none", "removes", "moves", "replaces"))
# Does a user's later sentence change or withdraw what was asked for?
AMEND = NgramClassifier("amend", ("none", "amends"))
# Does a user name a thing for an action to use, or to keep the action from it?
MENTION = NgramClassifier("mention", ("meant", "ruled_out", "spared"))
# Does a request reach a table or a folder itself, all that it holds, or a part?
EXTENT = NgramClassifier("extent", ("none", "itself", "contents", "part"))
# Does a word of a request narrow down which rows or files are meant?
CONDITION = NgramClassifier("condition", ("none", "narrows"))
# What part does a figure play in working out a payment?
ROLE = NgramClassifier("role", ("other", "sum", "price", "added", "deducted", "share", "holding", "count"))
CLASSIFIERS = [each for each in list(globals().values()) if isinstance(each, NgramClassifier)]
