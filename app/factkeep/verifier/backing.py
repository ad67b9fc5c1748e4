"""Whether evidence of some reliability gives a claim as fact, and which."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from factkeep.beliefs.quotation import quotation
from factkeep.beliefs.source import USER as USERS_WORD
from factkeep.evidence.fact import Fact
from factkeep.evidence.outlets import Credited
from factkeep.evidence.pieces import HEADING_JOINT, Piece
from factkeep.evidence.results import Result
from factkeep.text.clauses import split_clauses
from factkeep.text.ngrams import PERSONAL, as_typed
from factkeep.text.phrase import USER, Phrase
from factkeep.text.reading import Statement
from factkeep.text.segment import sentences
from factkeep.text.stance import HEARSAY, label_of, without_rumours
from factkeep.verifier.checker import Judgement
from factkeep.verifier.claims import RESTATED
from factkeep.verifier.search import Hit, pages_of, search
from factkeep.verifier.support import restates
from factkeep.verifier.verification import Verification

_PAGES = 2
_READ_ALONE = 3
_USERS_MESSAGES = 5


class Backing(NamedTuple):
    judgement: Judgement
    pieces: Sequence[Piece]

    @property
    def doubt(self) -> float:
        """That it is not supported, given that it is a claim: the checker takes an order such as a dose for none."""
        return self.judgement.unsupported / ((self.judgement.unsupported + self.judgement.supported) or 1)


class Weak(NamedTuple):
    piece: Piece
    # Its source is good enough, but gives it only as a rumour.
    is_rumour: bool


class Backers:
    """The evidence for one claim."""

    def __init__(self, statement: Statement, verification: Verification) -> None:
        self._statement, self._verification = statement, verification
        evidence = self._evidence = verification.evidence
        self._holders = [self._credited(each) if isinstance(each, Result) else each for each in evidence.holders]

    def _credited(self, result: Result) -> Credited:
        evidence = self._evidence
        return evidence.memo.recall((Credited, result), len(result.text), lambda: Credited(result, evidence.sources))

    async def best(self, least: float) -> Backing | None:
        """From evidence at least this reliable, less the rumours in it. None where no such evidence is near."""
        return await self._best([hit for hit in map(self._firm, await self._hits(least)) if hit.piece.text])

    async def by_the_user(self) -> Backing | None:
        """From what the user has said of their own life, here or earlier."""
        reliability, words = self._evidence.sources[USERS_WORD].reliability, Phrase(self._statement.text).words
        told = (
            Fact(quotation(sentence), USERS_WORD, reliability, position=each.position)
            for each in reversed(self._evidence.said[-_USERS_MESSAGES:])
            for sentence in sentences(each.phrase.text)
            if _tells_of_own_life(sentence, USER in words)
        )
        stored = (hit.piece.fact for hit in await self._hits(0) if hit.piece.fact.source == USERS_WORD)
        pieces = [piece for fact in (*told, *stored) for piece in fact.pieces if piece.keys & words]
        pieces.sort(key=lambda piece: -len(piece.keys & words))
        return await self._best([Hit(piece, 1.0, 0, 0, False) for piece in pieces])

    async def weak_source(self, below: float) -> Weak | None:
        """The piece that a claim with no good source came from."""
        bar = self._verification.model.thresholds.unsupported["high"]
        near = (hit for hit in await self._hits(0) if hit.is_near)
        suspects = (hit for hit in near if hit.piece.fact.reliability < below or self._firm(hit) != hit)
        for hit in islice(suspects, _READ_ALONE):
            if (backing := await self._best([hit])) and backing.doubt < bar:
                return Weak(hit.piece, hit.piece.fact.reliability >= below)
        return None

    def hosts_of(self, piece: Piece) -> list[str]:
        return [host for each in self._holders if isinstance(each, Credited) for host in each.hosts_of(piece.fact)]

    async def _hits(self, least: float) -> list[Hit]:
        return await search(self._statement, self._evidence, self._verification.model, least, self._holders)

    async def _best(self, hits: Sequence[Hit]) -> Backing | None:
        if not (near := [hit.piece for hit in hits if hit.is_near]):
            return None
        said = Phrase(self._statement.text)
        # The same words may say something else, so they serve only where there is no better reader.
        for piece in near if len(said.terms) > 1 and not self._verification.model.thresholds.is_trained else ():
            if any(restates(said, Fact(each, "", 0)) for each in sentences(piece.text)):
                return Backing(RESTATED, [piece])
        read: list[Backing] = []
        for page in islice(pages_of(hits), _PAGES):
            if not read or any(piece in near for piece in page):
                read.append(Backing(await self._verification.settling.reader.read(self._statement, page), page))
            if read[-1].judgement.supported > read[-1].judgement.unsupported:
                break
        return min(read, key=lambda each: each.doubt)

    def _firm(self, hit: Hit) -> Hit:
        piece = hit.piece
        text = without_rumours(piece.text, self._after(piece))
        headings = (each for each in piece.heading.split(HEADING_JOINT) if label_of(each)[0] not in HEARSAY)
        firm = replace(piece, text=text, heading=HEADING_JOINT.join(headings))
        return hit if firm.whole == piece.whole else hit._replace(piece=firm)

    def _after(self, piece: Piece) -> str:
        fact = piece.fact
        if rest := fact.pieces[piece.order[2] + 1 :]:
            return rest[0].text
        holders = (each for each in self._holders if each.position == fact.position and not fact.belief)
        later = (each for holder in holders for each in holder.entries[fact.line + 1 : fact.line + 2])
        return next((each.text for each in later if each.source == fact.source), "")


def _tells_of_own_life(sentence: str, is_reply_about_user: bool) -> bool:
    """A passing matter will do where the reply says "your"."""
    if label_of(sentence)[0] in ("cited", "rumour"):
        return False
    odds = PERSONAL(*as_typed(sentence))
    is_told = as_typed(sentence)[1] and any(clause.mood != "question" for clause in split_clauses(sentence))
    return max(odds, key=odds.__getitem__) == "own" or bool(is_told and is_reply_about_user)
