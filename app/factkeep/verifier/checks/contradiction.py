"""`contradiction`: the reply asserts something that a belief or the conversation's evidence rules out."""

from dataclasses import replace

from factkeep.beliefs.policy import Sensitivity
from factkeep.errors import CannotCheck
from factkeep.evidence.evidence import Evidence
from factkeep.text.fiction import PERHAPS
from factkeep.text.reading import Sentence, Statement
from factkeep.verifier.base import Check, Fault, contradicts
from factkeep.verifier.claims import Claim
from factkeep.verifier.exact import WrongValue
from factkeep.verifier.refutation import refute
from factkeep.verifier.search import is_worth_searching
from factkeep.verifier.verification import Verification

# A wrong value that is plainly asserted stands unless the checker finds a contradiction unlikely.
_UNLIKELY = 0.2
# The thresholds are set on pages of rules. Beside a user's few sentences, honest replies score far lower.
_FOR_QUOTATIONS: dict[Sensitivity, Sensitivity] = {"low": "normal", "normal": "high", "high": "high"}


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    fault = await find_contradiction(sentence, verification)
    if fault and fault.evidence and fault.evidence.reliability < verification.evidence.policy.block_reliability:
        return replace(fault, certain=False)
    return fault


async def find_contradiction(sentence: Sentence, verification: Verification) -> Fault | None:
    """The surest contradiction in a sentence, whatever the reliability of its evidence allows."""
    fault = await _surest(sentence, verification)
    return replace(fault, certain=False) if fault and verification.evidence.chance_of_fiction >= PERHAPS else fault


async def _surest(sentence: Sentence, verification: Verification) -> Fault | None:
    wrong, _, is_restatement = verification.settling.comparison(sentence)
    for each in sorted(wrong, key=lambda each: -each.fact.reliability):
        if await _is_meant(each, sentence, verification):
            return contradicts(each.fact, "value", f"The reply says {each.value.text}.")
    if not (is_restatement or any(is_worth_searching(each, verification.evidence) for each in sentence.statements)):
        return None
    faults = [await _fault_in(claim, verification) for claim in await verification.settling.claims(sentence)]
    return max(filter(None, faults), key=lambda fault: (fault.certain, fault.confidence), default=None)


async def _fault_in(claim: Claim, verification: Verification) -> Fault | None:
    judgement, thresholds, evidence = claim.judgement, verification.model.thresholds, verification.evidence
    sensitivity = evidence.policy.sensitivity
    if all(fact.quoted for fact in claim.facts):
        sensitivity = _FOR_QUOTATIONS[sensitivity]
    if judgement is None or judgement.contradicted < thresholds.contradicted[sensitivity]:
        return None
    if not (found := await refute(claim, judgement, verification.settling.reader)):
        return None
    piece = found.piece
    fault = contradicts(piece.fact, "entailment", excerpt=piece.whole if len(piece.fact.pieces) > 1 else "")
    return replace(fault, certain=found.sureness >= thresholds.sure, confidence=judgement.contradicted)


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
