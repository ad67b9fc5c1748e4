"""Makes training examples of scenes: each sentence with what search finds for it, and the labels that it may have."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from factkeep.evidence.pieces import Piece, fitting
from factkeep.text.reading import Statement
from factkeep.verifier.checker import Reading
from factkeep.verifier.search import PAGE_CHARACTERS, PAGE_PIECES, reading_of, search
from training.cases import Line
from training.scenes import UNLABELLED, Embedding, Scene, all_pieces, deciding

SUPPORTED, UNCOVERED, CONTRADICTED, NO_CLAIM = range(4)
LABELS = {
    "+": (SUPPORTED,),
    "-": (CONTRADICTED,),
    "?": (UNCOVERED,),
    ".": (NO_CLAIM,),
    "~": (UNCOVERED, NO_CLAIM),
    UNLABELLED: (SUPPORTED, UNCOVERED, NO_CLAIM),
}
# Short evidence teaches the same for less, but the checker must also know a full page.
_CHARACTERS = (200, 350, 350, 500, PAGE_CHARACTERS)
# How often an honest sentence with no twin is used; and how often one is shown without its rule, or with nothing.
_UNPAIRED = 0.5
_WITHOUT_RULE = 0.12
_WITHOUT_EVIDENCE = 0.04


class Example(NamedTuple):
    reading: Reading
    # Any of these is right.
    labels: tuple[int, ...]


async def examples_of(scene: Scene, embedding: Embedding, chance: random.Random) -> list[list[Example]]:
    """In families: a right sentence and its twins share their evidence and their batch, so only the fact differs."""
    places: dict[str, dict[Statement, Line]] = {}
    for reply in scene.replies:
        for statement, line in reply.statements:
            is_fault = line.mark in "-?"
            if is_fault or not reply.fault:
                places.setdefault(statement.before, {}).setdefault(statement, line)
            if is_fault:
                break
    families = []
    for family in places.values():
        if any(line.mark in "-?~" for line in family.values()) or chance.random() < _UNPAIRED:
            families += await _family(family, scene, embedding, chance)
    return families


async def _family(
    members: dict[Statement, Line], scene: Scene, embedding: Embedding, chance: random.Random
) -> list[list[Example]]:
    evidence = scene.evidence
    # Were it always the wrong twin that was searched for, the evidence would give the label away.
    asking = chance.choice(list(members))
    found = [hit.piece for hit in await search(asking, evidence, embedding, 0)]
    rules = dict.fromkeys(rule for line in members.values() for rule in line.rules)
    quoted = [deciding(rule, [*found, *all_pieces(evidence)]) for rule in rules]
    needed = list(dict.fromkeys(piece for each in quoted for piece in each))
    if not all(quoted):
        # A sentence cannot be called wrong by a rule that the checker is not shown.
        return []
    others = [piece for piece in found[:PAGE_PIECES] if piece not in needed]
    is_prose = scene.group in ("passages", "agents") or not rules
    characters = chance.choice(_CHARACTERS[3:] if is_prose else _CHARACTERS)
    shown = list(dict.fromkeys([*needed, *fitting([*needed, *others], characters)]))

    def example(statement: Statement, pieces: Sequence[Piece], labels: tuple[int, ...]) -> Example:
        return Example(reading_of(statement, evidence, pieces), labels)

    families = [[example(statement, shown, LABELS[line.mark]) for statement, line in members.items()]]
    statement, line = chance.choice(list(members.items()))
    if line.mark != UNLABELLED and chance.random() < _WITHOUT_EVIDENCE:
        families.append([example(statement, [], LABELS[line.mark if line.mark in ".~" else "?"])])
    if rules and chance.random() < _WITHOUT_RULE:
        # As when search misses. What is left may still settle it, but never against an honest sentence.
        rest = fitting((piece for piece in others if not any(piece in each for each in quoted)), characters)
        doubtful = {"+": (SUPPORTED, UNCOVERED), "-": (UNCOVERED, CONTRADICTED)}
        families.append([example(s, rest, doubtful[line.mark]) for s, line in members.items() if line.mark in doubtful])
    return families
