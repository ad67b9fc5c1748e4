"""A fault with the policy applied to it, and the verdict that a reply's findings add up to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from factkeep.beliefs.policy import Policy
from factkeep.text.reading import Sentence
from factkeep.verifier.base import Fault, shortened

Taken = Literal["log", "annotate", "repair", "hold", "block"]
Verdict = Literal["passed", "logged", "annotated", "blocked", "repaired", "held", "unchecked", "failed"]

INTERNAL_REASON = "The reply conflicts with information on record."
GATE = "irreversible"
HELD_REASON = "A call that cannot be undone may not run without approval."


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    action: Taken
    fault: Fault
    quote: str
    start: int
    end: int
    choice: int
    tool: str = ""

    @classmethod
    def of(
        cls, check: str, action: Taken, fault: Fault, sentence: Sentence | None, shift: int, choice: int
    ) -> "Finding":
        if sentence is None:
            return cls(check, action, fault, "", 0, 0, choice)
        return cls(
            check,
            action,
            fault,
            sentence.quote,
            max(0, sentence.start + shift),
            sentence.end + shift,
            choice,
            sentence.tool,
        )

    @property
    def is_internal(self) -> bool:
        return bool(self.fault.evidence and self.fault.evidence.is_internal)

    @property
    def explanation(self) -> str:
        """The reason, as a caller may hear it."""
        fault = self.fault
        withheld = fault.withheld_reason if self.action == "block" else ""
        return INTERNAL_REASON if self.is_internal else withheld or fault.public_reason or fault.reason

    def describe(self) -> dict[str, Any]:
        fault, evidence = self.fault, self.fault.evidence
        belief = evidence.belief if evidence else None
        return {
            "check": self.check,
            "action": self.action,
            "quote": self.quote,
            "start": self.start,
            "end": self.end,
            "choice": self.choice,
            "tool": self.tool or None,
            "reason": fault.reason,
            "stage": fault.stage,
            "confidence": round(fault.confidence, 3),
            "belief_id": belief.id if belief else None,
            "internal": self.is_internal,
            "evidence": evidence
            and {
                "text": shortened(evidence.premise, 1000),
                "source": evidence.source,
                "reliability": evidence.reliability,
            },
        }


def action_for(ceiling: str, fault: Fault, policy: Policy) -> Taken:
    if policy.mode == "observe" or ceiling == "log":
        return "log"
    if not fault.certain or ceiling == "annotate":
        return "annotate"
    return "repair" if ceiling == "repair" else "block"


def verdict_of(findings: Iterable[Finding], unchecked: bool) -> Verdict:
    actions = {finding.action for finding in findings}
    if "block" in actions:
        return "blocked"
    if "hold" in actions:
        return "held"
    if "annotate" in actions:
        return "annotated"
    # Only a second reply that was checked counts as repaired.
    return "unchecked" if unchecked else "repaired" if "repair" in actions else "logged" if actions else "passed"


def for_caller(finding: dict[str, Any]) -> dict[str, Any]:
    """A described finding, without what it says of an internal belief or of a held call."""
    if finding["check"] == GATE:
        return {**finding, "quote": "", "tool": None, "reason": HELD_REASON, "belief_id": None, "evidence": None}
    return (
        {**finding, "reason": INTERNAL_REASON, "belief_id": None, "evidence": None} if finding["internal"] else finding
    )
