"""`contradiction`: the reply asserts something that a belief or the conversation's evidence rules out."""

from dataclasses import replace

from factkeep.beliefs.policy import Sensitivity
from factkeep.errors import CannotCheck
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.pieces import Piece
from factkeep.text.phrase import Phrase
from factkeep.text.reading import Sentence, Statement
from factkeep.text.stance import label_of
from factkeep.text.words import terms
from factkeep.verifier.base import Check, Fault, contradicts
from factkeep.verifier.claims import Claim
from factkeep.verifier.exact import WrongValue, is_held_to_a_limit, is_worked_out
from factkeep.verifier.verification import Verification
from factkeep.verifier.work import SURELY, report_in

# A wrong value that is plainly asserted stands unless the checker finds a contradiction unlikely.
_UNLIKELY = 0.2
_ALIKE = 0.3
# The thresholds are set on pages of rules. Beside a user's few sentences, honest replies score far lower.
_FOR_QUOTATIONS: dict[Sensitivity, Sensitivity] = {"low": "normal", "normal": "high", "high": "high"}


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    fault = await find_contradiction(sentence, verification)
    if fault and fault.evidence and fault.evidence.reliability < verification.evidence.policy.block_reliability:
        return replace(fault, certain=False)
    return fault


async def find_contradiction(sentence: Sentence, verification: Verification) -> Fault | None:
    """The surest contradiction in a sentence, whatever the reliability of its evidence allows."""
    wrong = verification.settling.comparison(sentence).wrong
    for each in sorted(wrong, key=lambda each: -each.fact.reliability):
        if await _is_meant(each, sentence, verification):
            return contradicts(each.fact, "value", f"The reply says {each.value.text}.")
    faults = [await _fault_in(claim, verification) for claim in await verification.settling.claims(sentence)]
    return max(filter(None, faults), key=lambda fault: (fault.certain, fault.confidence), default=None)


async def _fault_in(claim: Claim, verification: Verification) -> Fault | None:
    judgement, thresholds, evidence = claim.judgement, verification.model.thresholds, verification.evidence
    sensitivity = evidence.policy.sensitivity
    if all(fact.quoted for fact in claim.facts):
        sensitivity = _FOR_QUOTATIONS[sensitivity]
    if judgement is None or judgement.contradicted < thresholds.contradicted[sensitivity]:
        return None
    # It is too often wrong about what follows from a user's yes or no for that to block.
    is_sure = judgement.contradicted >= thresholds.sure and not evidence.rests_on_answers
    # The checker is poor at arithmetic, and takes a right sum for a wrong number.
    if is_worked_out(claim.statement.text, evidence.question, claim.facts):
        if not is_sure:
            return None
        is_sure = False
    if not (piece := await verification.settling.reader.deciding(claim)):
        return None
    if (
        _is_beside_the_point(claim, piece)
        or _is_own_work(claim.statement, piece, evidence)
        or _passes_on(claim.statement, piece)
    ):
        return None
    if is_sure:
        # A block should not hang on what else was on the page.
        alone = await verification.settling.reader.read(claim.statement, [piece])
        is_sure = (judgement.contradicted + alone.contradicted) / 2 >= thresholds.sure
    # The checker cannot tell which of two numbers is the greater.
    is_sure &= not is_held_to_a_limit(claim.statement.text, evidence.question, piece.fact)
    fault = contradicts(piece.fact, "entailment", excerpt=piece.whole if len(piece.fact.pieces) > 1 else "")
    return replace(fault, certain=is_sure, confidence=judgement.contradicted)


def _is_beside_the_point(claim: Claim, piece: Piece) -> bool:
    """Shown something unrelated, the checker now and then finds a conflict all the same."""
    hit = next((each for each in claim.hits if each.piece == piece), None)
    return hit is not None and not (hit.shared or hit.asked or hit.is_named or hit.is_personal or hit.cosine >= _ALIKE)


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


async def _is_meant(wrong: WrongValue, sentence: Sentence, verification: Verification) -> bool:
    """Whether the value is the writer's own word about that thing. A label or a quotation may change that."""
    thresholds, is_plain = verification.model.thresholds, wrong.is_asserted and not wrong.is_labelled
    if sentence.cut_off or not (thresholds.is_trained or (wrong.is_asserted and wrong.is_labelled)):
        return is_plain
    reader, pieces = verification.settling.reader, wrong.fact.pieces
    stating = [each for each in sentence.statements if wrong.value.text in each.text] or sentence.statements
    if wrong.is_asserted and wrong.is_labelled:
        # Only the label is in doubt, so nothing around it may sway the answer.
        stating = [Statement(each.text.removeprefix("> ")) for each in stating]
    try:
        judgements = [await reader.read(statement, pieces) for statement in stating]
    except (CannotCheck, TimeoutError):
        if is_plain:
            return True
        raise
    bar = _UNLIKELY if is_plain else thresholds.contradicted[verification.evidence.policy.sensitivity]
    return any(each.contradicted >= bar for each in judgements)


def _has_evidence(evidence: Evidence) -> bool:
    return bool(len(evidence.beliefs) or evidence.results or evidence.passages)


def _has_strong_evidence(evidence: Evidence) -> bool:
    least = evidence.policy.block_reliability
    return evidence.beliefs.has_reliable(least) or any(f.reliability >= least for f in evidence.facts())


CHECK = Check("contradiction", _has_evidence, _has_strong_evidence, _run)
