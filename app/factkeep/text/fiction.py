"""Whether a user asks for text that is not the writer's own account of the world: a tale, a quiz, a translation."""

import re

from factkeep.text.ngrams import FICTION, as_typed

_BREAK = re.compile(r"[.!?:]['\"’”)]*\s+|\n")
_SUBJECT = re.compile(r"^((?:\S+ ){3,}?(?:about|on)) [^,;]*")
# An order stands at one end of a long message. What lies between may be a paste.
_AT_EACH_END = 2
_MOST_SENTENCES = 8
_LONGEST_END = 600
# From here on no claim in the reply is checked. Below it the checker decides, as it reads the request too.
SURELY = 0.92
# From here on a contradiction does not block.
PERHAPS = 0.6


def as_ordered(sentence: str) -> tuple[str]:
    """Without its subject, since a poem about a refund is no less a poem."""
    return as_typed(_SUBJECT.sub(r"\1", sentence.rstrip("?: ")))[:1]


def chance_of_fiction(request: str) -> float:
    first, last = _sentences(request[:_LONGEST_END]), _sentences(request[-_LONGEST_END:])
    read = first[:_MOST_SENTENCES] if len(request) <= _LONGEST_END else first[:_AT_EACH_END]
    read = list(dict.fromkeys((*read, *last[-_AT_EACH_END:])))
    return max((FICTION(*as_ordered(sentence))["fiction"] for sentence in read), default=0.0)


def _sentences(text: str) -> list[str]:
    return list(filter(str.strip, _BREAK.split(text)))
