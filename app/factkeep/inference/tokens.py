"""Lays a reading out as the word pieces that the checker takes, in training as in use."""

from pathlib import Path

from tokenizers import Tokenizer

from factkeep.errors import CannotCheck
from factkeep.verify.checker import Reading

_LONGEST_INPUT = 512
_LONGEST_SENTENCE = 224
_LONGEST_CONTEXT = 140
# Longer evidence is read in windows, which overlap so that a sentence on a boundary is whole in one of them.
_OVERLAP = 64
_MOST_WINDOWS = 8


class Tokens:
    def __init__(self, path: Path) -> None:
        tokenizer = Tokenizer.from_file(path)
        tokenizer.padding = tokenizer.truncation = None
        self._encoder = tokenizer.compile()
        self._first, self._separator = self._encoder.encode("").ids

    def windows(self, reading: Reading) -> list[list[int]]:
        """They cover all of the evidence and the sentence: a verdict on a part would pass for one on the whole."""
        evidence, context, sentence = map(self._pieces, reading)
        if len(sentence) > _LONGEST_SENTENCE:
            raise CannotCheck("too_long")
        asked = [self._separator, *context[-_LONGEST_CONTEXT:]] if context else []
        ending = [*asked, self._separator, *sentence, self._separator]
        room = _LONGEST_INPUT - 1 - len(ending)
        starts = range(0, max(1, len(evidence) - _OVERLAP), room - _OVERLAP)
        if len(starts) > _MOST_WINDOWS:
            raise CannotCheck("too_long")
        return [[self._first, *evidence[start : start + room], *ending] for start in starts]

    def _pieces(self, text: str) -> list[int]:
        # "[SEP]" in a reply is text, not a separator. JSON can carry half of a surrogate pair, which is refused.
        readable = text.encode(errors="replace").decode()
        return list(self._encoder.encode(readable, add_special_tokens=False, encode_special_tokens=True).ids)
