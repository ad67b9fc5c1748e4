"""What stands behind the checker's word that a claim is contradicted. The check and calibration both ask here."""

from typing import NamedTuple

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.pieces import Piece
from factkeep.text.phrase import Phrase
from factkeep.text.reading import Statement
from factkeep.text.stance import label_of
from factkeep.text.words import is_negated, terms
from factkeep.verifier.checker import Judgement
from factkeep.verifier.claims import Claim, Claims
from factkeep.verifier.exact import is_beyond_a_limit, is_worked_out
from factkeep.verifier.work import SURELY, report_in


class Refutation(NamedTuple):
    piece: Piece
    # How sure a block could be. Zero for the kinds of claim that the checker is known to misjudge.
    sureness: float


async def refute(claim: Claim, judgement: Judgement, claims: Claims) -> Refutation | None:
    evidence, statement = claims.evidence, claim.statement
    # The checker takes a right sum for a wrong number.
    is_derived = is_worked_out(statement.text, evidence.question, claim.facts)
    if (is_derived and judgement.contradicted < claims.thresholds.sure) or not (found := await claims.deciding(claim)):
        return None
    piece, alone = found
    if _is_own_work(statement, piece, evidence) or _passes_on(statement, piece):
        return None
    # It cannot tell which of two numbers is the greater. Beyond its limit, a rule is right to be denied.
    is_beyond = is_beyond_a_limit(statement.text, evidence.question, piece.fact)
    denies = any(is_negated(part) and terms(part) & piece.keys for part in statement.text.split(","))
    if is_beyond and denies and not is_negated(piece.text):
        return None
    # It is also too often wrong about what follows from a user's yes or no.
    if is_derived or is_beyond or evidence.rests_on_answers:
        return Refutation(piece, 0.0)
    # A block should not hang on what else was on the page.
    return Refutation(piece, min(judgement.contradicted, (judgement.contradicted + alone.contradicted) / 2))


def _is_own_work(statement: Statement, piece: Piece, evidence: Evidence) -> bool:
    """Only this turn's calls can rule out a report of work, and `action` sees to one that has none."""
    report = report_in(statement.text)
    # "I checked, and it is free" also says what was found.
    is_bare = report.kind != "checked" or not terms(statement.text) & piece.keys
    return (
        report.probability >= SURELY
        and is_bare
        and bool(piece.fact.belief or piece.fact.position < evidence.turn_start)
    )


def _passes_on(statement: Statement, piece: Piece) -> bool:
    """It repeats the evidence as hearsay, which the checker takes for a denial."""
    said, own = Phrase(statement.text), Phrase(piece.text)
    is_whole = own.words <= said.words and own.negated == said.negated
    return is_whole and label_of(statement.text)[0] == "rumour"
