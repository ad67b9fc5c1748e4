"""`figure`: the reply answers from evidence with a number, date or amount that is not in it, nor derivable from it."""

import re

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.phrase import PRICE
from factkeep.text.reading import Sentence
from factkeep.text.value import Value
from factkeep.verifier.accounting import is_specific
from factkeep.verifier.base import UNKNOWN_FIGURE, Check, Fault, on_record
from factkeep.verifier.checks.rows import taken_from_another_row
from factkeep.verifier.judging.checked import Checked
from factkeep.verifier.subjects import LIGHT, is_general_remark
from factkeep.verifier.verification import Verification


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    # Every value is accounted for, even after a fault, since later ones may be worked out from it.
    faults = [
        _fault_in(value, clause, sentence, verification)
        for clause, value in sentence.figures()
        if is_specific(value, clause)
    ]
    return next(filter(None, faults), None)


def _misread(what: str, right: Fact) -> Fault:
    return Fault(f"{what} {on_record(right)}", "value", False, 0.8, right)


def _fault_in(value: Value, clause: Clause, sentence: Sentence, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    account = verification.account_for(value, clause, sentence)
    # A phone number is no estimate, however tentatively it is offered.
    is_offered = clause.mood in ("condition", "supposed") and value.unit in ("phone", "email")
    is_stated = clause.mood in ("asserted", "question", "directive") or is_offered
    is_masked = value.unit == "email" and value.text not in sentence.quote
    if not is_stated or is_masked or sentence.is_cut_at(clause, value) or clause.denies(value):
        return None
    if isinstance(account, Fact):
        if right := taken_from_another_row(value, clause, sentence, evidence):
            return _misread(f"{value.text} belongs to another entry in the result.", right)
        verification.grounds[account] = None
    if account is not None or not _answers_from_evidence(clause, value, evidence):
        return None
    verification.needs_all_context()
    if sentence.kind == "prose":
        verification.accounts.note_wording(value, sentence.text)
    reason = f"{value.text} is not in the evidence, and cannot be worked out from it."
    certain = clause.mood == "asserted" and bool(evidence.this_turn) and not verification.accounts.is_calculating
    return Fault(reason, "value", certain, 0.8, withheld_reason=UNKNOWN_FIGURE)


def _answers_from_evidence(clause: Clause, value: Value, evidence: Evidence) -> bool:
    keys = evidence.supplied_terms
    own = (clause.terms | ({PRICE} if value.is_money else set())) - LIGHT
    on_subject = bool(own & keys)
    if value.unit in ("phone", "email") and evidence.has_values_like(value) and not clause.names - keys:
        return True
    if clause.mood == "directive" or is_general_remark(clause):
        return len(own & keys) >= max(3, len(own) / 2) and evidence.has_fresh_material
    if clause.mood == "question" and (
        not (evidence.this_turn or clause.names & keys) or re.search(r"\bor\b", clause.text)
    ):
        return False
    if (clause.names & clause.subject) - keys and not on_subject and ": " not in clause.text:
        return False
    # Passages in the system prompt come with every turn, whatever the turn is about.
    is_standing = not evidence.this_turn and all(passage.is_system for passage in evidence.passages)
    if evidence.has_fresh_material and (
        not is_standing or on_subject or any((phrase.terms & keys) - LIGHT for phrase in clause.context[:1])
    ):
        return True
    # A system prompt is mostly instructions, so it covers no subject.
    has_material = evidence.found or any(not passage.is_system for passage in evidence.passages)
    return bool(has_material) and (on_subject or (value.kind != "amount" and not own))


def _withdraw(verification: Verification) -> list[Checked]:
    """Code retraces only short sums. So in a reply that calculates, the checker must doubt the sentence too."""
    bar = verification.model.thresholds.unsupported[verification.evidence.policy.sensitivity]
    accounts = verification.accounts
    spared = [
        each
        for each in verification.checked
        if each.findings and (each.tally.doubt or 0.0) < bar
        if accounts.unknown_codes.isdisjoint(value.text for _, value in each.sentence.figures())
    ]
    return spared if spared and accounts.is_calculating else []


def _has_material(evidence: Evidence) -> bool:
    return bool(evidence.results or evidence.passages)


CHECK = Check("figure", _has_material, _has_material, _run, withdraw=_withdraw)
