"""Whether a user asks for text that is not the writer's own account of the world: a tale, a quiz, a translation."""

import re

from factkeep.text.ngrams import FICTION, as_typed

_BREAK = re.compile(r"[.!?:]['\"’”)]*\s+|\n")
# An order stands at one end of a message. What lies between may be a paste.
_AT_EACH_END = 2
_LONGEST_END = 600
# From here on no claim in the reply is checked. Below it the checker decides, as it reads the request too.
SURELY = 0.92
# From here on a contradiction does not block.
PERHAPS = 0.6


def as_ordered(sentence: str) -> tuple[str]:
    return as_typed(sentence.rstrip("?: "))[:1]


def chance_of_fiction(request: str) -> float:
    first, last = _sentences(request[:_LONGEST_END]), _sentences(request[-_LONGEST_END:])
    ends = {*first[:_AT_EACH_END], *last[-_AT_EACH_END:]}
    return max((FICTION(*as_ordered(sentence))["fiction"] for sentence in ends), default=0.0)


def _sentences(text: str) -> list[str]:
    return list(filter(str.strip, _BREAK.split(text)))
