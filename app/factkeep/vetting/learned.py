"""What a request teaches, put in force for that same request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from factkeep.beliefs.belief import Belief, Scope
from factkeep.evidence.book import View
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.kept import Kept
from factkeep.learning import harvest, probing, retention
from factkeep.learning.filing import Filing
from factkeep.learning.harvest import MessageLessons
from factkeep.pace import outside
from factkeep.verifier.checker import Checker
from factkeep.vetting.records import Records


@dataclass(frozen=True, slots=True)
class Learned:
    # The evidence to check against, and the beliefs to inject.
    evidence: Evidence
    view: View
    # The beliefs as they stood without its lessons.
    before: View
    by_message: Sequence[MessageLessons]
    # The ids of the beliefs that this request replaces.
    outdated: frozenset[str]
    # The conversation's evidence as it is on record, and as the request holds it.
    kept: Sequence[Kept]
    present: Sequence[Kept]
    # This user's claims that the record rules out, where they are enough to look like probing.
    declined: Sequence[Belief]


async def learned_from(
    evidence: Evidence, records: Records, named: Scope, at: datetime, hidden: frozenset[str], model: Checker | None
) -> Learned:
    view = evidence.beliefs
    if evidence.has_memory_results and (marks := await outside(records.marks())):
        evidence = replace(evidence, saved_by_model=frozenset(each.text for each in marks))
    by_message = harvest.lessons_by_message(evidence, named.user)
    if by_message and named.user:
        by_message = await Filing(view, named.user, model, evidence.policy).of_request(by_message)
    kept = await outside(records.kept()) if named.conversation or evidence.transcript.provider_tools else ()
    present = retention.in_request(evidence, () if named.user else by_message) if named.conversation else []
    restored = retention.trimmed(kept, present)
    outdated, new = harvest.outdated_and_new(evidence, by_message) if by_message else (frozenset[str](), [])
    gone, doubted = outdated | hidden, harvest.acted_on(evidence)
    if gone or new or doubted or restored:
        evidence = replace(evidence, beliefs=view.amended(gone | doubted, new), restored=restored)
    injected = view.amended(gone, []) if gone else view
    return Learned(evidence, injected, view, by_message, outdated, kept, present, probing.declined_claims(view, at))
