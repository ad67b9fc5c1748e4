"""Turns what the checks found into what the caller gets."""

from collections.abc import Sequence

from factkeep.beliefs.policy import TEMPLATE_FIELD, Policy
from factkeep.errors import ReplyBlocked
from factkeep.verifier.core import Verifier
from factkeep.verifier.finding import GATE, Finding, Verdict, verdict_of
from factkeep.verifier.verification import Verification
from factkeep.wire.transcript import Draft, Edit

_MOST_NOTES = 3


class Outcome:
    def __init__(self, verifier: Verifier, drafts: dict[int, Draft], repaired: Sequence[Finding] = ()) -> None:
        verifications = verifier.verifications
        self.findings = [*repaired, *verifier.findings]
        self.unchecked = list({cause: None for each in verifications.values() for cause in each.unchecked})
        self.grounds = [fact for each in verifications.values() for fact in each.grounds]
        self.cleared_by_judge = sum(each.judging.cleared for each in verifications.values() if each.judging)
        self._checked = [checked for each in verifications.values() for checked in each.checked]
        self.verdict: Verdict = verdict_of(self.findings, bool(self.unchecked))
        self.edits = {index: _edit(each, drafts.get(index, Draft()), verifier) for index, each in verifications.items()}
        notice = next((edit.notice for edit in self.edits.values() if edit.notice and not edit.held), "")
        self.notice = notice
        self.error = ReplyBlocked(notice) if notice and verifier.policy.on_block == "error" else None

    @property
    def message(self) -> str | None:
        """The notice or note that the first choice gets."""
        return self.edits[0].notice or self.edits[0].note.strip() or None

    @property
    def grounded(self) -> str:
        if any(finding.fault.stage != "error" and finding.action != "repair" for finding in self.findings):
            return "false"
        is_supported = any(each.tally.supported for each in self._checked)
        if any(each.tally.unsupported or (is_supported and each.has_open_claim) for each in self._checked):
            return "false"
        return "true" if is_supported and not self.unchecked else "none"


def _edit(verification: Verification, draft: Draft, verifier: Verifier) -> Edit:
    policy = verifier.policy
    if policy.mode == "observe":
        return Edit()
    cuts = tuple(sorted(verification.cuts))
    if blocked := verification.blocked:
        notice = _worded(policy.templates.notice, blocked)
        # Whole-reply buffering promises that no part of a blocked reply is shown.
        start = 0 if verifier.buffers else len(draft.text) if blocked.tool else blocked.start
        return Edit(
            cuts, notice=notice, withheld_from=start, quote=blocked.quote, finish_reason=policy.block_finish_reason
        )
    takes_note = draft.text.strip() and not (verifier.evidence.transcript.wants_json or verification.is_machine_read)
    note = _note(verification.findings, policy) if takes_note else ""
    if verification.held:
        fields = {"explanation": " ".join(dict.fromkeys(verification.held.values())), "check": GATE}
        notice = TEMPLATE_FIELD.sub(lambda found: fields.get(found[1], ""), policy.templates.held)
        return Edit(cuts, notice=notice + note, withheld_from=len(draft.text), held=frozenset(verification.held))
    return Edit(cuts, note=note)


def _note(findings: list[Finding], policy: Policy) -> str:
    # Two checks may fault one sentence; the reader needs to hear of it once.
    first = {finding.start: finding for finding in reversed(findings) if finding.action == "annotate"}
    notes = list(dict.fromkeys(_worded(policy.templates.note, first[start]) for start in sorted(first)))
    return "".join(f"\n\n{note}" for note in notes[:_MOST_NOTES])


def _worded(template: str, finding: Finding) -> str:
    fact = None if finding.is_internal else finding.fault.evidence
    belief = fact.belief if fact else None
    fields = {
        "explanation": finding.explanation,
        "check": finding.check,
        "statement": fact.text if fact else "",
        "source": fact.source if fact else "",
        "date": f"{belief.standing.date:%Y-%m-%d}" if belief else "",
        "handle": belief.handle if belief else "",
    }
    return TEMPLATE_FIELD.sub(lambda found: fields[found[1]], template)
