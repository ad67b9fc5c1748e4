"""Compares what Factkeep found in a reply with what the judge makes of it."""

from typing import Literal, NamedTuple

from factkeep.verifier.base import shortened
from factkeep.verifier.judging.checked import Checked
from factkeep.verifier.judging.opinion import Opinion
from factkeep.wire.codec import Json

Result = Literal["caught", "missed", "clean", "false_alarm"]
DISAGREEMENTS = ("missed", "false_alarm")


class Audit(NamedTuple):
    result: Result
    # The sentences on which the two disagree.
    disputed: list[Json]
    # All that the judge was shown, with its rulings, from which a case for the corpus is made.
    case: Json


def compared(opinion: Opinion) -> Audit | None:
    """None where the judge can say nothing of Factkeep's findings, or was not shown enough to call the reply clean."""
    verification, sentences = opinion.verification, opinion.brief.sentences
    has_unread = verification.has_unread_context
    faults = {each: found for each in sentences if (found := opinion.fault_in(each))}
    faults = {each: found for each, found in faults.items() if found[0].name == "contradiction" or not has_unread}
    flagged = [finding for each in sentences for finding in each.findings]
    refuted = [(each, finding) for each in sentences for finding in each.comparable if opinion.refutes(each, finding)]
    result: Result
    if faults:
        result = "caught" if flagged else "missed"
    elif flagged and len(refuted) == len(flagged):
        result = "false_alarm"
    elif not flagged and verification.judging and all(map(opinion.covers, verification.judging.sentences)):
        result = "clean"
    else:
        return None
    if result not in DISAGREEMENTS:
        return Audit(result, [], {})
    findings = [(each, verification.finding_for(*faults[each], each)) for each in faults] or refuted
    disputed = [
        {"finding": finding.describe(), "judge": opinion.rulings[each].check, "sentence": sentences.index(each)}
        for each, finding in findings
    ]
    return Audit(result, disputed, _case(opinion))


def _case(opinion: Opinion) -> Json:
    brief = opinion.brief

    def described(checked: Checked) -> Json:
        ruling = opinion.rulings[checked]
        local = [fact.premise for each in checked.comparable if (fact := each.fault.evidence)]
        return {
            "text": checked.text,
            "judge": ruling.check,
            "judges_evidence": [brief.evidence[place].text for place in ruling.evidence[:1]],
            "local_evidence": [shortened(text, 1000) for text in local[:1]],
        }

    return {
        "beliefs": [each.text for each in brief.evidence if not each.is_call],
        "conversation": brief.data["conversation"],
        "calls": brief.data["calls"],
        "sentences": list(map(described, brief.sentences)),
    }
