"""Lays a reading out as the word pieces that the checker takes, in training as in use.

Each piece has a mark: which part it is in, and whether its word stands in the other parts too. A small model is poor at
telling $0.05 from $0.10, or one address from another, and code can tell it that exactly.
"""

import re
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from factkeep.errors import CannotCheck
from factkeep.text.words import terms
from factkeep.verifier.checker import Reading

_LONGEST_INPUT = 512
_LONGEST_SENTENCE = 224
_LONGEST_CONTEXT = 140
# Longer evidence is read in windows, which overlap so that a sentence on a boundary is whole in one of them.
_OVERLAP = 64
_MOST_WINDOWS = 8
_NUMBER = re.compile(r"(?<![\d.,])\d+(?:[.,:]\d+)*")
_IDLE_DIGITS = re.compile(r",(?=\d{3})|[.:]0+$|(?<=\.\d)0+$")


class Mark(IntEnum):
    NONE = 0
    EVIDENCE_SAID = 1
    EVIDENCE_NUMBER_SAID = 2
    EVIDENCE_NUMBER_UNSAID = 3
    CONTEXT = 4
    SMALL_WORD = 5
    WORD_IN_EVIDENCE = 6
    WORD_IN_CONTEXT = 7
    WORD_NEW = 8
    NAME_NEW = 9
    NUMBER_IN_EVIDENCE = 10
    NUMBER_IN_CONTEXT = 11
    NUMBER_NEW = 12


class Token(NamedTuple):
    piece: int
    mark: int = Mark.NONE


class Tokens:
    def __init__(self, path: Path) -> None:
        tokenizer = Tokenizer.from_file(path)
        tokenizer.padding = tokenizer.truncation = None
        self._encoder = tokenizer.compile()
        self._first, self._separator = map(Token, self._encoder.encode("").ids)

    def windows(self, reading: Reading) -> list[list[Token]]:
        """They cover all of the evidence and the sentence: a verdict on a part would pass for one on the whole."""
        given, around, said = (part.split() for part in reading)
        in_evidence, in_context, in_sentence = (frozenset().union(*map(_keys, part)) for part in (given, around, said))
        evidence = [token for word in given for token in self._marked(word, _of_evidence(word, in_sentence))]
        context = [token for word in around for token in self._marked(word, Mark.CONTEXT)]
        marks = (_of_sentence(word, at > 0, in_evidence, in_context) for at, word in enumerate(said))
        sentence = [token for word, mark in zip(said, marks, strict=True) for token in self._marked(word, mark)]
        if len(sentence) > _LONGEST_SENTENCE:
            raise CannotCheck("too_long")
        asked = [self._separator, *context[-_LONGEST_CONTEXT:]] if context else []
        ending = [*asked, self._separator, *sentence, self._separator]
        room = _LONGEST_INPUT - 1 - len(ending)
        starts = range(0, max(1, len(evidence) - _OVERLAP), room - _OVERLAP)
        if len(starts) > _MOST_WINDOWS:
            raise CannotCheck("too_long")
        return [[self._first, *evidence[start : start + room], *ending] for start in starts]

    def _marked(self, word: str, mark: Mark) -> list[Token]:
        # "[SEP]" in a reply is text, not a separator. JSON can carry half of a surrogate pair, which is refused.
        readable = word.encode(errors="replace").decode()
        pieces = self._encoder.encode(readable, add_special_tokens=False, encode_special_tokens=True).ids
        return [Token(piece, int(mark)) for piece in pieces]


def _numbers(word: str) -> frozenset[str]:
    return frozenset(_IDLE_DIGITS.sub("", number).lstrip("0") for number in _NUMBER.findall(word))


def _keys(word: str) -> frozenset[str]:
    return _numbers(word) or terms(word)


def _of_evidence(word: str, in_sentence: frozenset[str]) -> Mark:
    is_said = bool(keys := _keys(word)) and keys <= in_sentence
    if _numbers(word):
        return Mark.EVIDENCE_NUMBER_SAID if is_said else Mark.EVIDENCE_NUMBER_UNSAID
    return Mark.EVIDENCE_SAID if is_said else Mark.NONE


def _of_sentence(word: str, is_inside: bool, in_evidence: frozenset[str], in_context: frozenset[str]) -> Mark:
    keys, is_number = _keys(word), bool(_numbers(word))
    if not keys:
        return Mark.SMALL_WORD
    if keys <= in_evidence:
        return Mark.NUMBER_IN_EVIDENCE if is_number else Mark.WORD_IN_EVIDENCE
    if keys <= in_evidence | in_context:
        return Mark.NUMBER_IN_CONTEXT if is_number else Mark.WORD_IN_CONTEXT
    is_name = (is_inside and not word.islower()) or "@" in word
    return Mark.NUMBER_NEW if is_number else Mark.NAME_NEW if is_name else Mark.WORD_NEW
