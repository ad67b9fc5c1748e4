"""`contradiction`: the reply asserts something that a belief or the conversation's evidence rules out."""

from dataclasses import replace

from factkeep.errors import CannotCheck
from factkeep.evidence.evidence import Evidence
from factkeep.text.reading import Sentence
from factkeep.verify.base import Check, Fault, contradicts
from factkeep.verify.exact import WrongValue
from factkeep.verify.verification import Verification

# How far the checker must agree with a wrong value: hardly at all where it is plainly asserted.
_IF_ASSERTED = 0.05
_OTHERWISE = 0.5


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
    thresholds, faults = verification.model.thresholds, []
    bar = thresholds.contradicted[verification.evidence.policy.sensitivity]
    for claim in await verification.settling.claims(sentence):
        judgement = claim.judgement
        if (
            judgement
            and judgement.contradicted >= bar
            and (piece := await verification.settling.reader.deciding(claim))
        ):
            fault = contradicts(piece.fact, judgement.stage, excerpt=piece.whole if len(piece.fact.pieces) > 1 else "")
            is_sure = judgement.contradicted >= thresholds.sure
            faults.append(replace(fault, certain=is_sure, confidence=judgement.contradicted))
    return max(faults, key=lambda fault: (fault.certain, fault.confidence), default=None)


async def _is_meant(wrong: WrongValue, sentence: Sentence, verification: Verification) -> bool:
    """Whether the value is the writer's own word, and not a supposition, a quotation or fiction that was asked for."""
    is_asserted = wrong.is_asserted
    if not verification.model.thresholds.is_trained or sentence.cut_off:
        return is_asserted
    reader, pieces = verification.settling.reader, wrong.fact.pieces
    stating = [each for each in sentence.statements if wrong.value.text in each.text] or sentence.statements
    try:
        judgements = [await reader.read(statement, pieces, may_ask_judge=False) for statement in stating]
    except (CannotCheck, TimeoutError):
        return is_asserted
    return any(each.contradicted >= (_IF_ASSERTED if is_asserted else _OTHERWISE) for each in judgements)


def _has_evidence(evidence: Evidence) -> bool:
    return bool(len(evidence.beliefs) or evidence.results or evidence.passages)


def _has_strong_evidence(evidence: Evidence) -> bool:
    least = evidence.policy.block_reliability
    return evidence.beliefs.has_reliable(least) or any(f.reliability >= least for f in evidence.facts())


CHECK = Check("contradiction", _has_evidence, _has_strong_evidence, _run)
