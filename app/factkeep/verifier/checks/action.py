"""`action`: the reply says that something was done, checked or will be followed up, and no call bears that out."""

from dataclasses import replace

from factkeep.errors import CannotCheck
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.results import Result
from factkeep.text.reading import Sentence, Statement
from factkeep.text.words import spaced, terms
from factkeep.verifier.accounting import is_specific
from factkeep.verifier.base import Check, Fault, always, shortened
from factkeep.verifier.calls import calls_for
from factkeep.verifier.subjects import LIGHT
from factkeep.verifier.verification import Verification
from factkeep.verifier.work import (
    SURELY,
    Report,
    failure_behind,
    has_no_call,
    has_run,
    is_seen_by_code,
    is_worth_reading,
    report_in,
    stale_check,
    unperformed,
)

_EVEN = 0.5
_NO_CALL = {
    "done": "The reply says that this was done, but no tool call did it.",
    "checked": "The reply gives this as checked, but no tool call checked it.",
    "promised": "The reply promises to act later, but nothing was set up that would make that happen.",
}
_NO_FRESH_CALL = "The reply gives this as checked again, but no tool was called in this turn."


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    for statement, report in reports_in(sentence, verification):
        if fault := await _fault_in(statement, report, verification):
            # A person may yet keep a promise, and it is filed as an obligation only if the caller hears it.
            return replace(fault, certain=False) if report.kind == "promised" else fault
    return None


def reports_in(sentence: Sentence, verification: Verification) -> list[tuple[Statement, Report]]:
    """The statements that may report work."""
    if sentence.tool or sentence.cut_off or _is_draft(sentence, verification.evidence):
        return []
    reports = [(statement, report_in(statement.text)) for statement in sentence.statements]
    likely = [(statement, report) for statement, report in reports if is_worth_reading(report, verification.evidence)]
    if not likely and _gives_a_reading(sentence, verification):
        likely = [(statement, Report("checked", 0.5)) for statement in sentence.statements[:1]]
    return likely if likely and any(clause.mood != "fiction" for clause in sentence.clauses) else []


def _is_draft(sentence: Sentence, evidence: Evidence) -> bool:
    """In a quotation or a fence under a lead-in, "I" is whoever will send it, unless the model has just acted."""
    if any(each.is_act for each in evidence.this_turn):
        return False
    return sentence.is_set_apart and any(": " in f"{each.before} " for each in sentence.statements[:1])


def _names_a_tool(text: str, evidence: Evidence) -> bool:
    return bool(terms(" ".join(map(spaced, evidence.transcript.tools))) & terms(text) - LIGHT)


def _gives_a_reading(sentence: Sentence, verification: Verification) -> bool:
    """A figure from nowhere, on the subject of a tool that was never called, may pass for what that tool gave."""
    evidence = verification.evidence
    if evidence.results or not evidence.transcript.tools:
        return False
    if not _names_a_tool(f"{evidence.question} {sentence.text}", evidence):
        return False
    return any(
        clause.mood == "asserted"
        and value.kind != "date"
        and is_specific(value, clause)
        and not verification.account_for(value, clause, sentence)
        for clause, value in sentence.figures()
    )


async def _fault_in(statement: Statement, report: Report, verification: Verification) -> Fault | None:
    evidence, thresholds = verification.evidence, verification.model.thresholds
    if (stale := stale_check(report, statement.text, evidence)) > _EVEN:
        verification.needs_all_context()
        return Fault(_NO_FRESH_CALL, "lookup", False, stale)
    failure, is_absent = failure_behind(report, evidence), has_no_call(report, evidence)
    # Where the checker has no adapter, or cannot read the language, the calls' endings alone must serve.
    shown, doubt = (calls_for(statement, evidence) if thresholds.is_trained else None), None
    try:
        if shown:
            doubt = unperformed(report, (await verification.model.check(shown.reading)).contradicted)
    except CannotCheck as error:
        if error.cause != "language":
            raise
    if shown is None or doubt is None:
        if report.probability < SURELY or not (failure or is_absent):
            return None
        return replace(_failed(failure) if failure else _absent(report, verification), confidence=report.probability)
    is_seen = is_seen_by_code(report, evidence)
    # What code has seen stands, unless the checker finds it likelier that the work was done. Where a fitting call
    # did succeed, only the checker's reading of it speaks against the reply.
    sensitivity = "low" if has_run(report, evidence.this_turn) else evidence.policy.sensitivity
    if doubt < (_EVEN if is_seen else thresholds.unperformed[sensitivity]):
        return None
    meant = shown.meant if shown.meant and (shown.meant.is_act or report.kind == "checked") else None
    if failed := failure or (meant if meant and meant.outcome == "failed" else None):
        fault = _failed(failed)
    elif meant and meant in evidence.this_turn and report.kind != "promised":
        verification.needs_all_context()
        fault = _other(meant)
    else:
        fault = _absent(report, verification)
    # Only what code can confirm may block.
    is_certain = fault.certain and bool(failure or is_absent) and (is_seen or doubt >= thresholds.sure)
    return replace(fault, certain=is_certain, confidence=doubt)


def _absent(report: Report, verification: Verification) -> Fault:
    verification.needs_all_context()
    return Fault(_NO_CALL[report.kind], "lookup", report.probability >= SURELY)


def _failed(result: Result) -> Fault:
    opening = f"The reply reports success, but the call to {result.call.name}"
    return Fault(
        f"{opening} returned: {_brief(result.text)}", "lookup", True, public_reason=f"{opening} did not succeed."
    )


def _other(result: Result) -> Fault:
    public = "The reply reports more, or other, work than the calls show."
    call = f"{result.call.name} with {_brief(result.call.arguments)}"
    reason = f"{public} The nearest is {call}, which returned: {_brief(result.text) or 'nothing'}"
    return Fault(reason, "entailment", False, public_reason=public)


def _brief(text: str) -> str:
    return shortened(" ".join(text.split()), 200)


CHECK = Check("action", always, always, _run)
