"""`unsupported`: the reply makes a factual claim that the evidence does not support. For strict retrieval apps."""

from factkeep.text.reading import Sentence
from factkeep.verifier.base import UNSUPPORTED, Check, Fault, always
from factkeep.verifier.verification import Verification


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    settling, thresholds = verification.settling, verification.model.thresholds
    # Without an adapter the model cannot tell a claim from small talk.
    if not thresholds.is_trained and not any(clause.is_factual for clause in sentence.clauses):
        return None
    for claim in await settling.claims(sentence):
        if claim.judgement or thresholds.is_trained:
            judgement = claim.judgement or await settling.reader.read(claim.statement, [])
            doubt = judgement.unsupported
        else:
            doubt = 1.0
        if doubt >= thresholds.unsupported[verification.evidence.policy.sensitivity]:
            verification.needs_all_context()
            is_certain = doubt >= thresholds.unsupported["low"]
            return Fault(UNSUPPORTED, "entailment", is_certain, doubt)
    return None


CHECK = Check("unsupported", always, always, _run)
