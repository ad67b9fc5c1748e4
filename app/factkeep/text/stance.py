"""Tells what a writer vouches for from what they only pass on, in a reply and in its evidence alike."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from factkeep.text.clauses import Clause, split_clauses
from factkeep.text.ngrams import STANCE
from factkeep.text.phrase import Phrase
from factkeep.text.segment import sentences
from factkeep.text.words import is_title_case

VOUCHED = ("stated", "cited", "confirms")
HEARSAY = ("rumour", "disclaims")
# "A post says that he fell, and he died": both are the post's. After "but", the writer speaks again.
_CARRIES_ON = re.compile(r",? and |: ")
# In doubt, a reply is not held to a clause, and evidence is not taken for a rumour.
_LIKELY = 0.6
_NAMES = re.compile(r"X(?: X)+")


class Stance(NamedTuple):
    clause: Clause
    label: str
    # That the label is of the right kind: vouched for, hearsay, or neither.
    probability: float


@lru_cache(maxsize=4096)
def label_of(text: str) -> tuple[str, float]:
    odds = STANCE(*parts_of(text))
    kind = max((VOUCHED, HEARSAY, ("none",)), key=lambda labels: sum(map(odds.__getitem__, labels)))
    probability = sum(map(odds.__getitem__, kind))
    return max(kind, key=odds.__getitem__) if probability >= _LIKELY else "none", probability


def parts_of(text: str) -> tuple[str, ...]:
    """For the classifier: a clause, its mood, and its two ends, where a hedge mostly stands."""
    words, clause = unnamed(text).split(), Clause(text, None)
    return " ".join(words), clause.mood + " figure" * bool(clause.values), " ".join(words[:4]), " ".join(words[:-4:-1])


def as_spoken(text: str) -> str:
    return text.strip().rstrip(".! ")


def unnamed(text: str) -> str:
    """With X for each name. Names say nothing of a stance or a topic, and outweigh all else in an embedding."""
    phrase = Phrase(text)
    for token in reversed(() if is_title_case(text) else phrase.tokens):
        if token.term in phrase.names:
            text = f"{text[: token.start]}X{text[token.start + len(token.text) :]}"
    return as_spoken(_NAMES.sub("X", text))


def stances(sentence: str, clauses: Sequence[Clause]) -> list[Stance]:
    """A hedge covers its own clause and those that carry on from it. Only a disclaimer reaches back."""
    text, end = sentence.replace("’", "'"), 0
    found: list[Stance] = []
    for clause in clauses:
        stance, start = Stance(clause, *label_of(clause.text)), text.find(clause.text, end)
        if start >= 0:
            if found and found[-1].label == "rumour" and _CARRIES_ON.fullmatch(text, end, start):
                stance = stance if stance.label in HEARSAY else found[-1]._replace(clause=clause)
            end = start + len(clause.text)
        found.append(stance)
    if any(each.label == "disclaims" for each in found):
        return [each._replace(label="rumour") if each.label in VOUCHED else each for each in found]
    return found


def without_rumours(text: str, following: str = "") -> str:
    """What a source gives as so. `following` is the text after it, which may take its last sentence back."""
    return " ".join(_firm_parts([*sentences(text), *(sentences(following)[:1] or [""])]))


def _firm_parts(said: Sequence[str]) -> Iterator[str]:
    read = [stances(each, split_clauses(each)) for each in said]
    for sentence, own, after in zip(said, read, read[1:], strict=False):
        if after and after[0].label == "disclaims":
            continue
        firm = [each.clause for each in own if each.label not in HEARSAY and each.clause.mood != "question"]
        if len(firm) == len(own):
            yield sentence
        else:
            yield from (f"{as_spoken(clause.text)}." for clause in firm if clause.mood != "reported")
