"""A sentence as the local checks left it, and what of that is open to the judge."""

from dataclasses import dataclass, field

from factkeep.text.reading import Sentence
from factkeep.verifier.base import Check, Fault
from factkeep.verifier.finding import Finding
from factkeep.verifier.judging.form import FAULTY
from factkeep.verifier.settling import Tally

# The judge can stand in where only the local model was lacking.
_MODEL_CAUSES = ("no_model", "model_busy", "timeout", "language", "too_long")


@dataclass(eq=False, slots=True)
class Checked:
    sentence: Sentence
    # Where the text that holds it starts in the reply.
    shift: int
    tally: Tally = field(default_factory=Tally)
    findings: list[Finding] = field(default_factory=list)
    # Those of its findings that ask what the judge is asked; and of these, the ones that it may clear.
    comparable: list[Finding] = field(default_factory=list)
    unsure: list[Finding] = field(default_factory=list)
    # The checks that could not run, each with its cause.
    gaps: list[tuple[str, str]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(statement.text for statement in self.sentence.statements)

    @property
    def start(self) -> int:
        return max(0, self.sentence.start + self.shift)

    @property
    def has_open_claim(self) -> bool:
        """It claims something that was found neither right nor wrong."""
        clauses = self.sentence.asserted if self.tally.is_unsettled else ()
        return self.tally.is_withdrawn or any(len(each.words) > 1 and not each.is_about_speaker for each in clauses)

    def add(self, check: Check, finding: Finding) -> None:
        self.findings.append(finding)
        fault = finding.fault
        # Only a reversal that the checker found says no more than that the evidence rules the sentence out.
        if self.text and (is_judged(check) or (check.name == "drift" and fault.stage == "entailment")):
            self.comparable.append(finding)
            if not _is_exact(fault):
                self.unsure.append(finding)

    def drop(self, finding: Finding) -> None:
        for findings in (self.findings, self.comparable, self.unsure):
            findings[:] = [each for each in findings if each is not finding]

    def may_wait(self, check: Check, cause: str) -> bool:
        return bool(self.text) and cause in _MODEL_CAUSES and (is_judged(check) or check.name == "drift")


def is_judged(check: Check) -> bool:
    """A topic's rule is reported as `unsupported` too, but the judge is not told of topics."""
    return check.name in FAULTY and check.own_ceiling is None


def _is_exact(fault: Fault) -> bool:
    return fault.stage != "entailment" and (fault.certain or fault.confidence == 1)
