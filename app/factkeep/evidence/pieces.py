"""Evidence in the portions that search ranks and the checker reads: a sentence or a row, under its heading."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from factkeep.text.segment import sentences
from factkeep.text.words import terms

if TYPE_CHECKING:
    from factkeep.evidence.fact import Fact

# An imported statement opens with the headings that it stood under: "Returns > Sale items: ...".
HEADING_JOINT = " > "

# A longer statement is cut between sentences, so that it cannot crowd out all the others.
_LONGEST = 420
_LONGEST_UNCUT = 800
_LONGEST_HEADING = 110
# An address costs many tokens, and only its host tells a reader anything.
_ADDRESS = re.compile(r"\((?:https?://(?P<host>[^\s/)]{1,200})/[^\s)]{12,2000}|(?<=\]\()[/#.][^\s)]{0,500})\)")


@dataclass(frozen=True, eq=False, slots=True)
class Piece:
    fact: "Fact"
    heading: str
    text: str
    keys: frozenset[str]
    # Its message, its place in that or among the beliefs, and its place in its fact.
    order: tuple[int, int, int]

    @property
    def whole(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


def pieces_of(fact: "Fact") -> list[Piece]:
    heading, body = _apart(fact)
    path = heading.split(HEADING_JOINT)
    while len(path) > 1 and len(HEADING_JOINT.join(path)) > _LONGEST_HEADING:
        del path[0]
    heading = HEADING_JOINT.join(path)[-2 * _LONGEST_HEADING :]
    place = fact.belief.number if fact.belief else fact.line
    return [
        Piece(fact, heading, text, terms(f"{heading} {text}"), (fact.position, place, at))
        for at, text in enumerate(_portions(without_addresses(body)))
    ]


def without_addresses(text: str) -> str:
    return _ADDRESS.sub(lambda found: f"({found['host']})" if found["host"] else "", text) if "(" in text else text


def _apart(fact: "Fact") -> tuple[str, str]:
    if not fact.belief or not fact.about:
        return fact.heading, fact.text
    before, found, body = fact.text.partition(fact.about + (" " if fact.about.endswith("?") else ": "))
    if found and (not before or before.endswith(HEADING_JOINT)):
        return before + fact.about, body
    heading, found, body = fact.text.partition(": ")
    if fact.attribute and found and fact.about in body:
        # A cell of a document's table: its subject is the row.
        return heading, body
    return "" if fact.about_terms <= fact.words else fact.about, fact.text


def _portions(text: str) -> Iterator[str]:
    if len(text) <= _LONGEST:
        yield " ".join(text.split())
        return
    portion = ""
    for sentence in sentences(text):
        for start in range(0, len(sentence), _LONGEST_UNCUT):
            part = sentence[start : start + _LONGEST_UNCUT]
            if portion and len(portion) + len(part) > _LONGEST:
                yield portion
                portion = ""
            portion = f"{portion} {part}".strip()
    yield portion


def fitting(ranked: Iterable[Piece], characters: int) -> list[Piece]:
    """The best that fit. The first always does, and a heading is paid for once."""
    chosen: list[Piece] = []
    for piece in ranked:
        cost = len(piece.text) + (0 if any(piece.heading == each.heading for each in chosen) else len(piece.heading))
        if cost <= characters or not chosen:
            chosen.append(piece)
            characters -= cost
    return chosen


def written(pieces: Sequence[Piece]) -> str:
    """In the order in which they stood, since one sentence often qualifies the one before."""
    in_order = sorted(pieces, key=lambda piece: piece.order)
    return " ".join(
        " ".join((f"## {heading}:" if heading else "##", *(piece.text for piece in under)))
        for heading, under in groupby(in_order, key=lambda piece: piece.heading)
    )
