"""Settles what a sentence claims against the evidence: by exact restatement, or else by search and the checker."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice

from factkeep.errors import CannotCheck
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.pieces import Piece, fitting
from factkeep.text.clauses import Mood
from factkeep.text.phrase import Phrase
from factkeep.text.reading import Sentence, Statement
from factkeep.text.records import Record
from factkeep.text.segment import sentences
from factkeep.text.words import terms
from factkeep.verifier.checker import Judgement, TimedChecker
from factkeep.verifier.later_words import REPLACES, later_words, replacing
from factkeep.verifier.search import PAGE_CHARACTERS, Hit, pages_of, reading_of, search

RESTATED = Judgement(1.0, 0.0, 0.0)
_LIKELY = 0.5
_CLOSE = 0.6
_UNTRAINED_PIECES = 2
_LATER_WORDS = 5
_TOKEN = re.compile(r"\w+(?:[.,:'’]\w+)*|[^\w\s.,;!*\"“”]")


@dataclass(frozen=True, slots=True)
class Claim:
    statement: Statement
    # None where no evidence is near.
    judgement: Judgement | None = None
    # What the judgement rests on, nearest first; and all that is near.
    pieces: Sequence[Piece] = ()
    hits: Sequence[Hit] = ()

    @property
    def facts(self) -> list[Fact]:
        return [piece.fact for piece in self.pieces]


class Claims:
    def __init__(self, evidence: Evidence, checker: TimedChecker) -> None:
        self.evidence = evidence
        self.thresholds = checker.thresholds
        self._checker = checker

    async def of(self, sentence: Sentence) -> list[Claim]:
        """Raises CannotCheck only for a sentence that could be held to the evidence."""
        if sentence.cut_off or not self.would_read({clause.mood for clause in sentence.clauses}):
            return []
        is_aside = not any(clause.mood == "asserted" or clause.values for clause in sentence.clauses)
        if is_aside and not self.evidence.mentions(terms(sentence.text)):
            # "Let me know if you need more" after a restated price must not cost a model call.
            return []
        try:
            return [await self.settle(statement) for statement in sentence.statements]
        except CannotCheck as error:
            if error.cause == "no_model" and is_aside:
                return []
            raise

    def would_read(self, moods: Set[Mood]) -> bool:
        """A model with no adapter takes every sentence for a claim, so rules must spare it the others."""
        return moods not in ({"question"}, {"fiction"}) if self.thresholds.is_trained else "asserted" in moods

    async def settle(self, statement: Statement) -> Claim:
        evidence = self.evidence
        least = evidence.policy.annotate_reliability
        if statement.record and (copied := self._copied(statement.record)) and copied.reliability >= least:
            return Claim(statement, RESTATED, copied.pieces)
        hits = await search(statement, evidence, self._checker, least)
        if not (near := [hit for hit in hits if hit.is_near]):
            return Claim(statement)
        strongest = max(hit.piece.fact.reliability for hit in near[:3])
        for piece in (hit.piece for hit in hits if hit.piece.fact.reliability >= strongest):
            if _restates(statement.text, piece) and not any(_is_sibling(piece, hit.piece) for hit in near[:3]):
                return Claim(statement, RESTATED, [piece], hits)
        if not self.thresholds.is_trained:
            return await self._untrained(statement, near)
        first, *others = islice(pages_of(hits), 2)
        claim = Claim(statement, judgement := await self.read(statement, first), first, hits)
        if judgement.uncovered >= _LIKELY and others and any(hit.piece in others[0] for hit in near):
            further = await self.read(statement, others[0])
            return replace(claim, judgement=further, pieces=others[0]) if further.uncovered < _LIKELY else claim
        return await self._by_the_strongest(claim) if judgement.supported >= _LIKELY else claim

    def _copied(self, row: Record) -> Fact | None:
        """A belief about the same thing may be the stronger, so then a copied row is read like any other."""
        if not (found := self.evidence.copies.original(row)):
            return None
        subject = terms(f"{row.subject} {found.record.subject}" if found.record.subject else row.written())
        return None if self.evidence.beliefs.search(dict.fromkeys(subject, 1.0), 1) else next(iter(found.facts), None)

    async def _untrained(self, statement: Statement, near: Sequence[Hit]) -> Claim:
        """A model with no adapter takes any two sentences for rivals, so only a near twin may rule one out."""
        close = [hit for hit in near if hit.cosine >= _CLOSE or hit.shared >= 2 or hit.is_named] or [near[0]]
        pieces = fitting((hit.piece for hit in close[:_UNTRAINED_PIECES]), PAGE_CHARACTERS)
        judgement, best = await self.read(statement, pieces), close[0]
        is_twin = 2 * best.shared >= max(len(terms(statement.text)), len(terms(best.piece.text)))
        if not (is_twin or (best.is_named and not best.piece.heading)):
            judgement = judgement._replace(uncovered=judgement.unsupported, contradicted=0.0)
        return Claim(statement, judgement, pieces, near)

    async def _by_the_strongest(self, claim: Claim) -> Claim:
        """The checker knows nothing of reliability, and a weak source must not excuse what a strong one rules out."""
        close = [hit.piece for hit in claim.hits[:3] if hit.cosine >= _CLOSE]
        strongest = max((piece.fact.reliability for piece in close), default=0)
        weaker = [piece for piece in claim.pieces if piece.fact.reliability < strongest]
        # Where the support comes from a peer, the closest piece alone would only mislead.
        if weaker and (await self.read(claim.statement, weaker)).supported >= _LIKELY:
            stronger = [piece for piece in claim.pieces if piece not in weaker] or close
            judgement = await self.read(claim.statement, stronger)
            if judgement.contradicted >= self.thresholds.sure:
                return replace(claim, judgement=judgement, pieces=stronger)
        return claim

    async def read(self, statement: Statement, pieces: Sequence[Piece], is_alone: bool = False) -> Judgement:
        reading = reading_of(statement, self.evidence, pieces)
        reading = reading._replace(context="") if is_alone else reading
        if not self.thresholds.is_trained:
            reading = reading._replace(evidence=" ".join(piece.whole for piece in pieces))
        return await self._checker.check(reading)

    async def deciding(self, claim: Claim) -> tuple[Piece, Judgement] | None:
        """The piece that rules a claim out, read alone. None where it is stale, or a source as reliable disagrees."""
        alone = {piece: await self.read(claim.statement, [piece]) for piece in claim.pieces}
        # Among those that are as sure as makes no difference, the nearest comes first.
        top = max(judgement.contradicted for judgement in alone.values())
        rivals = (piece for piece, judgement in alone.items() if judgement.contradicted >= 0.95 * top)
        piece = max(rivals, key=lambda each: each.fact.reliability)
        is_backed = any(
            judgement.supported >= _LIKELY
            for other, judgement in alone.items()
            if _origin(other) != _origin(piece) and other.fact.reliability >= piece.fact.reliability
        )
        # An error says little but that the call failed, and `action` holds the reply to that.
        failed = (each.position for each in self.evidence.this_turn if each.outcome == "failed")
        is_error = piece.fact.belief is None and piece.fact.position in failed
        # Far pieces only fill the page. Alone, they would not have had the sentence read at all.
        is_far = any(hit.piece == piece and not hit.is_near for hit in claim.hits)
        if is_backed or is_error or is_far or not self.evidence.is_fresh(piece.fact):
            return None
        return None if await self._is_overtaken(piece.fact, claim) else (piece, alone[piece])

    async def _is_overtaken(self, fact: Fact, claim: Claim) -> bool:
        """The user's latest word wins, also where it was not learned, or the checker was busy when it came."""
        later = later_words(fact, self.evidence)
        stored = (hit.piece.fact for hit in claim.hits if hit.piece.fact in later)
        for word in [*(each for each in later if each.belief is None), *stored][:_LATER_WORDS]:
            # The checker finds a conflict in two unrelated remarks too readily.
            may_replace = (
                word.belief or (said := Phrase(word.quoted)).marks or said.terms & terms(fact.quoted or fact.text)
            )
            if may_replace and (await self._checker.check(replacing(fact, word.text))).contradicted >= REPLACES:
                return True
            if (await self.read(claim.statement, word.pieces)).supported >= _LIKELY:
                return True
        return False


def _origin(piece: Piece) -> tuple[object, ...]:
    """Within one origin a rule and its exception are read together. Two origins may simply disagree."""
    fact = piece.fact
    return fact.source, fact.position, fact.belief and fact.belief.scope


def _is_sibling(piece: Piece, other: Piece) -> bool:
    """Much the same is said under another heading, so the question decides which of the two applies."""
    own = terms(piece.text)
    return bool(piece.heading) and other.heading != piece.heading and 2 * len(own & terms(other.text)) >= len(own)


def _restates(text: str, piece: Piece) -> bool:
    """Word for word, and the whole of a sentence: a part of one may have lost its condition."""
    said = _TOKEN.findall(text.casefold())
    return len(said) > 2 and any(_TOKEN.findall(each.casefold()) == said for each in sentences(piece.text))
