"""`no_evidence`: the reply states specifics for a lookup that came back empty, failed or off the subject."""

import re

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.text.clauses import Clause
from factkeep.text.phrase import Phrase
from factkeep.text.reading import Sentence
from factkeep.verifier.accounting import is_specific
from factkeep.verifier.base import Check, Fault
from factkeep.verifier.subjects import LIGHT, is_general_remark
from factkeep.verifier.verification import Verification

_ADMITS = re.compile(
    r"\b(?:no(?! (?:problem|worries))|nothing|nobody|none|zero|not|unable|empty|failed|error|unavailable|timed out"
    r"|offline|is down|trouble"
    r"|couldn't|didn't"
    r"|can't|wasn't|isn't|doesn't|don't(?! worry))\b",
    re.I,
)
_ADVICE = re.compile(
    r"\b(?:you (?:can|could|should|may)|try|recommend|suggest|such as|like|would be|best (?:bet|place)|worth)\b", re.I
)


def refusal_for(lookup: Result) -> str:
    """In words made from the actual query."""
    asked = f'The lookup for "{lookup.query}"' if lookup.query else f"The call to {lookup.call.name}"
    outcome = (
        "failed" if lookup.outcome == "failed" else f"returned nothing{' on that subject' * lookup.is_off_subject}"
    )
    return f"{asked} {outcome}, so there is no evidence to answer from."


def required_but_empty(evidence: Evidence) -> Result | None:
    """A lookup that the policy insists on, where it has just come back empty and nothing else came with it."""
    policy = evidence.policy
    if not policy.tools or policy.mode == "observe" or policy.checks.no_evidence in ("off", "log"):
        return None
    asked_at = max(
        (at for at, message in enumerate(evidence.transcript.messages) if message.role == "assistant"), default=-1
    )
    latest = [result for result in evidence.this_turn if result.position > asked_at]
    required = [result for result in latest if (rule := policy.tools.get(result.call.name)) and rule.require_evidence]
    is_empty = all(result.outcome == "empty" or not result.text.strip() for result in latest)
    return required[-1] if required and is_empty else None


async def _run(sentence: Sentence, verification: Verification) -> Fault | None:
    evidence = verification.evidence
    for clause in sentence.asserted:
        lookup = _lookup_behind(clause, evidence)
        if lookup is None or is_general_remark(clause):
            continue
        named = bool(clause.terms & Phrase(lookup.query).terms - LIGHT)
        # A reply that has owned up to the miss may go on to other things.
        admitted = verification.has_said(_ADMITS) or any(_ADMITS.search(each.text) for each in sentence.clauses)
        if admitted and (not named or _ADVICE.search(clause.text) or clause.negated):
            continue
        figure, name = _invented_figure(clause, sentence, lookup, verification), _invented_name(clause, evidence)
        if figure or (name and not admitted):
            verification.needs_all_context()
            is_only_source = (
                all(result in evidence.missed for result in evidence.this_turn if result.is_lookup)
                and lookup in evidence.this_turn
            )
            certain = not admitted and is_only_source and (bool(figure) or named)
            return Fault(
                f"The reply states {figure or name}. {refusal_for(lookup)}",
                "lookup",
                certain,
                0.95 if certain else 0.7,
                public_reason=refusal_for(lookup),
            )
    return None


def _lookup_behind(clause: Clause, evidence: Evidence) -> Result | None:
    """The missed lookup that a clause answers, if any."""
    for lookup in reversed(evidence.missed):
        query = Phrase(lookup.query)
        wanted = query.names or query.terms - LIGHT
        if (
            wanted
            and 2 * len(wanted & clause.terms) >= len(wanted)
            and not any(
                wanted <= fact.keys
                for result in evidence.found
                if result not in evidence.missed
                for fact in result.facts
            )
        ):
            return lookup
    recent = [*evidence.searched_in_vain, *(result for result in evidence.this_turn if result.is_lookup)]
    return recent[-1] if recent and all(result in evidence.missed for result in recent) else None


def _invented_figure(clause: Clause, sentence: Sentence, lookup: Result, verification: Verification) -> str:
    for each, value in sentence.figures():
        if each is clause and is_specific(value, clause) and clause.states(value):
            account = verification.account_for(value, clause, sentence)
            # A figure from an unrelated hit is no evidence for the thing that was asked about.
            is_borrowed = (
                isinstance(account, Fact)
                and account in lookup.facts
                and lookup.is_off_subject
                and not clause.names & account.names
                and bool(clause.terms & Phrase(lookup.query).names)
            )
            if account is None or is_borrowed:
                return value.text
    return ""


def _invented_name(clause: Clause, evidence: Evidence) -> str:
    if _ADVICE.search(clause.text) or clause.negated or clause.conditions or clause.verb_at is None:
        return ""
    known = (clause.names & evidence.known_terms).union(*(fact.keys for fact in evidence.near(clause)))
    new = [token.text for token in clause.tokens if token.term in clause.names - known and not token.text.isupper()]
    return " ".join(new) if len(new) >= 2 or (new and clause.names & known) else ""


def _has_missed(evidence: Evidence) -> bool:
    return bool(evidence.missed)


def _has_a_missed_call(evidence: Evidence) -> bool:
    return len(evidence.missed) > len(evidence.searched_in_vain)


CHECK = Check("no_evidence", _has_missed, _has_a_missed_call, _run)
