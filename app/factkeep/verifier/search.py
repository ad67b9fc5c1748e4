"""Finds the pieces of evidence nearest to a sentence, by words and by meaning, wherever they come from."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.holders import Holder
from factkeep.evidence.pieces import Piece, fitting, without_addresses, written
from factkeep.evidence.vectors import Vector, directions
from factkeep.text.phrase import USER, Phrase
from factkeep.text.reading import Statement
from factkeep.verifier.checker import Embedding, Reading

# Up to this many facts are all compared by meaning. Among more, words and stored vectors choose the candidates.
_FEW = 150
_CANDIDATES = 24
_NEAR = 0.25
_RANKED = 12
PAGE_PIECES = 6
PAGE_CHARACTERS = 750
# What the sentence, the question and the reply so far count for, by meaning and by words.
_MEANING = (0.55, 0.35, 0.1)
_WORDS = (1.0, 0.5, 0.2)
# What the best match of words adds to a cosine, and what a piece gains from standing beside one of the best two.
_WORDS_WORTH = 0.25
_NEIGHBOUR = 0.05
# What a word still counts for once a chosen piece has it.
_REPEATED = 0.5


class Hit(NamedTuple):
    piece: Piece
    # With the sentence or the question, whichever is greater. Zero without the embedding model.
    cosine: float
    # How many of the sentence's terms it has, and how many of the question's.
    shared: int
    asked: int
    # It has a name that the sentence has: all that links two languages.
    is_named: bool
    # It quotes the user, and the sentence is about them. A fact in passing is seldom like the claim that it rules out.
    is_personal: bool = False

    @property
    def is_near(self) -> bool:
        return self.cosine >= _NEAR or self.is_named or self.is_personal or self.shared + min(1, self.asked) >= 2


def reading_of(statement: Statement, evidence: Evidence, pieces: Sequence[Piece]) -> Reading:
    so_far = f" Assistant: {statement.before}" if statement.before else ""
    return Reading(written(pieces), without_addresses(evidence.dialogue + so_far), without_addresses(statement.text))


def pages_of(hits: Sequence[Hit]) -> Iterator[list[Piece]]:
    """The hits in portions that the checker reads at once, nearest first."""
    rest = [hit.piece for hit in hits]
    while rest:
        page = fitting(rest[:PAGE_PIECES], PAGE_CHARACTERS)
        yield page
        rest = [piece for piece in rest if piece not in page]


async def search(
    statement: Statement, evidence: Evidence, embedding: Embedding | None, least: float, holders: Sequence[Holder] = ()
) -> list[Hit]:
    """The nearest first, among evidence at least this reliable. `holders` stand in for the request's own."""
    if not is_worth_searching(statement, evidence):
        return []
    said = _said(statement, evidence)
    weights: dict[str, float] = {}
    for phrase, weight in reversed(list(zip(said, _WORDS, strict=True))):
        weights |= dict.fromkeys(phrase.words, weight)
    asked = await embedding.vectors([phrase.text or statement.text for phrase in said]) if embedding else None
    query = np.einsum("q,qd->d", _MEANING, directions(asked)) if asked else None
    facts = dict.fromkeys(_candidates(evidence, holders or evidence.holders_for(weights), weights, query))
    pieces = [piece for fact in facts if fact.reliability >= least for piece in fact.pieces]
    vectors = await _vectors(pieces, evidence, embedding) if asked and embedding and pieces else None
    if not (vectors and asked):
        cosines = np.zeros((len(pieces), len(said)))
    else:
        cosines = directions(vectors) @ directions(asked).T
    # A bare "Yes" says what the question says.
    own = said[0].words or said[1].words
    hits = []
    for at in _ranked(pieces, (cosines @ _MEANING).tolist(), weights):
        keys, cosine = pieces[at].keys, float(cosines[at, :2].max())
        shared = len(keys & own), len(keys & said[1].words)
        is_personal = bool(vectors and pieces[at].fact.quoted) and USER in said[0].words
        hits.append(Hit(pieces[at], cosine, *shared, bool(keys & said[0].names), is_personal))
    return hits


def _said(statement: Statement, evidence: Evidence) -> tuple[Phrase, ...]:
    return Phrase(statement.text), Phrase(evidence.question), Phrase(statement.before)


def is_worth_searching(statement: Statement, evidence: Evidence) -> bool:
    """What the app supplied bears on the conversation, and among many beliefs one may do so in other words."""
    view = evidence.beliefs
    if evidence.holders or any(shelf.vectors for shelf in view.shelves.values()):
        return True
    return view.mentions(frozenset().union(*(phrase.words for phrase in _said(statement, evidence))))


def _candidates(
    evidence: Evidence, holders: Sequence[Holder], weights: dict[str, float], query: Vector | None
) -> Iterator[Fact]:
    view = evidence.beliefs
    yield from (fact for _, fact in view.search(weights, _CANDIDATES))
    if query is not None and len(view) <= _FEW:
        yield from view
    elif query is not None:
        scaled = np.rint(127 * query / np.abs(query).max()).astype(np.int8)
        for shelf in view.shelves.values():
            if shelf.vectors:
                yield from view.public_among(shelf.vectors.nearest(scaled, _CANDIDATES))
    room = _FEW
    for holder in reversed(holders):
        if len(holder.entries) <= room:
            room -= len(holder.entries)
            yield from holder.entries
        else:
            yield from (fact for _, fact in holder.entry_index.search(weights, _CANDIDATES if room else 4))
            room = max(0, room - _CANDIDATES)


async def _vectors(pieces: Sequence[Piece], evidence: Evidence, embedding: Embedding) -> list[Vector] | None:
    """A belief that is one piece may have its vector already."""
    stored = [evidence.beliefs.vector_of(piece.fact) if len(piece.fact.pieces) == 1 else None for piece in pieces]
    made = await embedding.vectors([piece.whole for piece, each in zip(pieces, stored, strict=True) if each is None])
    if made is None:
        return None
    rest = iter(made)
    return [next(rest) if each is None else each for each in stored]


def _ranked(pieces: Sequence[Piece], by_meaning: Sequence[float], weights: dict[str, float]) -> list[int]:
    """Each choice makes its words worth less, so that a sentence that joins two rules is shown both."""
    asked = frozenset(weights)
    shared = [piece.keys & asked for piece in pieces]
    counts = Counter(key for keys in shared for key in keys)
    worth = {key: weights[key] * math.log(1 + (len(pieces) + 5) / count) for key, count in counts.items()}
    # Many pieces share the same words with the sentence, and each set of them is added up once.
    kinds = {keys: at for at, keys in enumerate(dict.fromkeys(shared))}
    kind_of = np.array([kinds[keys] for keys in shared], np.intp)
    lengths = np.array([0.75 + len(piece.keys) / 60 for piece in pieces])

    def by_words() -> np.ndarray:
        # A plain sum would depend on the order of a set, which differs from one process to the next.
        return np.asarray(np.array([math.fsum(map(worth.__getitem__, keys)) for keys in kinds])[kind_of] / lengths)

    best = by_words().max(initial=0) or 1
    scores, chosen = np.array(by_meaning, float), list[int]()
    while len(chosen) < min(_RANKED, len(pieces)):
        chosen.append(top := int((scores + _WORDS_WORTH * by_words() / best).argmax()))
        scores[top] = -np.inf
        for key in shared[top]:
            worth[key] *= _REPEATED
        if len(chosen) <= 2:
            scores[[at for at, piece in enumerate(pieces) if _are_neighbours(piece, pieces[top])]] += _NEIGHBOUR
    return chosen


def _are_neighbours(one: Piece, other: Piece) -> bool:
    is_alike = one.order[0] == other.order[0] and one.heading == other.heading
    return is_alike and abs(one.order[1] - other.order[1]) <= 1
