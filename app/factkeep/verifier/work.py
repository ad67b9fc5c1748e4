"""Whether a sentence reports or promises the assistant's own work, and whether the calls bear it out."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.results import Result
from factkeep.text.ngrams import ANEW, WORK

# The classifier only spares the checker the sentences that are plainly something else. Alone, it must be sure.
MAY_BE, SURELY = 0.04, 0.85


class Report(NamedTuple):
    kind: str
    # That it is a report of any kind.
    probability: float


@lru_cache(maxsize=4096)
def report_in(text: str) -> Report:
    odds = WORK(text.removeprefix("> "))
    none = odds.pop("none")
    return Report(max(odds, key=odds.__getitem__), 1 - none)


def is_worth_reading(report: Report, evidence: Evidence) -> bool:
    """An app with no tools mostly tells how things are done, in words much like a report's."""
    if evidence.results:
        return report.probability >= MAY_BE
    has_read = len(evidence.beliefs) or any(each.is_material for each in evidence.passages)
    if report.kind == "checked" and has_read and not evidence.transcript.tools:
        # "I found this in the policy" is true of what the request carried.
        return False
    # With no call at all, the checker doubts whatever it is shown.
    return report.probability >= (0.5 if evidence.transcript.tools else SURELY)


def unperformed(report: Report, doubt: float) -> float:
    """The checker's doubt, lessened where the sentence is more likely no report at all."""
    weight = min(1.0, report.probability / max(1e-6, 1 - report.probability))
    return weight * doubt / (weight * doubt + 1 - doubt)


def stale_check(report: Report, text: str, evidence: Evidence) -> float:
    """That it claims a fresh look, where all that was looked up is of earlier turns. The checker would credit those."""
    is_unmoved = evidence.results and not (evidence.this_turn or evidence.has_fresh_material)
    return report.probability * ANEW(text)["anew"] if is_unmoved and report.kind == "checked" else 0.0


def is_seen_by_code(report: Report, evidence: Evidence) -> bool:
    """It is surely a report, and every call that could bear it out has failed, or there is none."""
    is_absent = not evidence.this_turn and has_no_call(report, evidence)
    return report.probability >= SURELY and (is_absent or failure_behind(report, evidence) is not None)


def failure_behind(report: Report, evidence: Evidence) -> Result | None:
    """The last call of this turn that could have done such work, where none of them did."""
    calls = _fitting(report, evidence.this_turn)
    return calls[-1] if calls and not has_run(report, calls) else None


def has_no_call(report: Report, evidence: Evidence) -> bool:
    """No call in the whole conversation could have done such work."""
    return not has_run(report, evidence.results)


def has_run(report: Report, results: Sequence[Result]) -> bool:
    """A statement that changed no row did look, but did nothing."""
    return any(
        each.outcome != "failed" and (report.kind == "checked" or not each.changed_no_row)
        for each in _fitting(report, results)
    )


def _fitting(report: Report, results: Sequence[Result]) -> list[Result]:
    return [each for each in results if each.is_act or report.kind == "checked"]
