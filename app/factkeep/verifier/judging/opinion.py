"""What the judge's rulings come to: the faults that code can stand behind, and the local findings that they refute."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from factkeep.verifier.base import UNKNOWN_FIGURE, UNSUPPORTED, Check, Fault, contradicts
from factkeep.verifier.finding import Finding
from factkeep.verifier.judging.brief import Brief
from factkeep.verifier.judging.checked import Checked, is_judged
from factkeep.verifier.judging.form import HONEST, Ruling
from factkeep.verifier.plan_talk import is_excused

if TYPE_CHECKING:
    from factkeep.verifier.verification import Verification

# A caller hears these, and never the judge's own words, which a reply or a page may have steered.
_MISSING = {
    "no_evidence": "The reply gives specifics, but the lookup found nothing to answer from.",
    "action": "The reply reports work that no tool call bears out.",
    "figure": UNKNOWN_FIGURE,
    "unsupported": UNSUPPORTED,
}


@dataclass
class Opinion:
    verification: "Verification"
    brief: Brief
    rulings: dict[Checked, Ruling]

    def covers(self, checked: Checked) -> bool:
        """Whether the judge read the sentence with all that is near it."""
        return checked in self.rulings and checked not in self.brief.partial

    def refutes(self, checked: Checked, finding: Finding) -> bool:
        if not self.covers(checked) or (finding.check == "action" and not self.brief.has_all_calls):
            return False
        ruled = self.rulings[checked].check
        return ruled != "contradiction" if finding.check in ("contradiction", "drift") else ruled in HONEST

    def fault_in(self, checked: Checked) -> tuple[Check, Fault] | None:
        """Under the check that the policy has for it."""
        ruling = self.rulings.get(checked)
        # A value that was cut off looks like a wrong one.
        if ruling is None or ruling.check in HONEST or checked.sentence.cut_off:
            return None
        checks = {check.name: check for check in self.verification.checks if is_judged(check)}
        check = checks.get(ruling.check) or (checks.get("unsupported") if ruling.check != "action" else None)
        if check is None:
            return None
        fault = self._contradiction(ruling) if check.name == "contradiction" else self._missing(checked, check, ruling)
        is_real = fault and not is_excused(check.name, fault, checked.sentence, self.verification.evidence)
        return (check, fault) if fault and is_real else None

    def _contradiction(self, ruling: Ruling) -> Fault | None:
        evidence = self.verification.evidence
        cited = (self.brief.evidence[place] for place in ruling.evidence)
        least = evidence.policy.annotate_reliability
        usable = [each for each in cited if each.fact.reliability >= least and evidence.is_fresh(each.fact)]
        if not usable:
            return None
        fact, text, _ = max(usable, key=lambda each: each.fact.reliability)
        reason = ruling.reason if fact.is_internal else self._words(ruling)
        fault = contradicts(fact, "judge", reason, excerpt=text if len(fact.pieces) > 1 else "")
        return replace(fault, certain=fact.reliability >= evidence.policy.block_reliability)

    def _missing(self, checked: Checked, check: Check, ruling: Ruling) -> Fault | None:
        if not self.covers(checked) or (check.name == "action" and not self.brief.has_all_calls):
            return None
        public = _MISSING[check.name]
        # The judge saw only what search found. An operator who blocks on `unsupported` has accepted that.
        is_certain = check.name == "unsupported"
        return Fault(f"{public} {self._words(ruling)}".strip(), "judge", is_certain, public_reason=public)

    def _words(self, ruling: Ruling) -> str:
        """A caller may read the reason of a finding that is not internal, and the judge may quote whatever it saw."""
        return "" if self.brief.has_internal else ruling.reason
