"""A reply that shows a plan, or reports its receipt, must name beliefs that are not current. That is no fault."""

import re

from factkeep.beliefs.belief import Belief
from factkeep.evidence.evidence import Evidence
from factkeep.text.markers import HANDLE
from factkeep.text.phrase import USER, Phrase
from factkeep.text.reading import Sentence
from factkeep.verifier.base import Fault
from factkeep.verifier.subjects import LIGHT

NAMED_HANDLE = re.compile(rf"\b{HANDLE.pattern}\b")
_RESULTS_BACK = 10


def is_excused(check: str, fault: Fault, sentence: Sentence, evidence: Evidence) -> bool:
    """Only where the fault is about the plan's own beliefs. Wrong wording for one, and every other fault, stand."""
    if check not in ("contradiction", "citation", "drift") or fault.evidence is None:
        return False
    result = next((each for each in reversed(evidence.results[-_RESULTS_BACK:]) if each.is_plan), None)
    if result is None:
        return False
    found = (evidence.beliefs.lookup(handle) for handle in set(NAMED_HANDLE.findall(result.text)))
    planned = {belief.handle: belief for belief in found if belief}
    against = fault.evidence.belief
    is_its_own = against.slot in {each.slot for each in planned.values()} if against else fault.evidence in result.facts
    if not is_its_own:
        return False
    named = set(NAMED_HANDLE.findall(sentence.quote))
    if check == "citation" and fault.stage == "lookup":
        return bool(named) and named <= planned.keys()
    words = Phrase(sentence.text).words
    if named & planned.keys():
        return any(_is_stated(planned[handle], words) for handle in named & planned.keys())
    # A preview may give a statement on a line of its own. Once it is applied, the bare statement is a claim again.
    is_report = all(clause.is_about_speaker for clause in sentence.clauses)
    return ("applied_at" not in result.data or is_report) and any(
        _is_stated(belief, words) for belief in planned.values()
    )


def _is_stated(belief: Belief, words: frozenset[str]) -> bool:
    """The words have what tells this belief from its rivals: its names and figures, or else all of its terms."""
    said = Phrase(belief.claim.value or belief.claim.statement)
    telling = said.names | {word for word in said.words if any(map(str.isdigit, word))}
    return (telling or said.terms - LIGHT) - {USER} <= words
