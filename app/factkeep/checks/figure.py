"""`figure`: the reply answers from evidence with a number, date or amount that is not in it, nor derivable from it."""

import re

from factkeep.checks.accounting import is_specific
from factkeep.checks.base import Check, Fault, Review, needs_all_context, on_record
from factkeep.checks.rows import taken_from_another_row
from factkeep.checks.subjects import LIGHT, is_general_remark, mention
from factkeep.checks.timetable import wrong_day
from factkeep.evidence.dossier import Dossier
from factkeep.evidence.fact import Fact
from factkeep.language.clauses import Clause
from factkeep.language.phrase import PRICE, Phrase
from factkeep.language.reading import Sentence
from factkeep.language.value import Value


async def _run(sentence: Sentence, review: Review) -> Fault | None:
    dossier, faults = review.dossier, []
    for clause, value in sentence.figures():
        if not is_specific(value, clause):
            continue
        account = review.accounts.account_for(value, clause, sentence.clauses, review.near(clause))
        if (
            clause.mood not in ("asserted", "question", "directive")
            or sentence.is_cut_at(clause, value)
            or clause.denies(value)
        ):
            continue
        if isinstance(account, Fact):
            if right := taken_from_another_row(value, clause, sentence, review.dossier):
                faults.append(
                    Fault(
                        f"{value.text} belongs to another entry in the result. {on_record(right)}",
                        "value",
                        False,
                        0.8,
                        right,
                    )
                )
            else:
                review.grounds[account] = None
        elif account is None and _answers_from_evidence(clause, value, review):
            needs_all_context(review)
            reason = f"{value.text} is not in the evidence, and cannot be worked out from it."
            public = "The reply gives a figure that is not in the evidence."
            faults.append(
                Fault(
                    reason,
                    "value",
                    clause.mood == "asserted" and bool(review.dossier.this_turn),
                    0.8,
                    withheld_reason=public,
                )
            )
    if not faults and sentence.asserted and dossier.found and (entry := wrong_day(Phrase(sentence.text), dossier)):
        return Fault(f"Those hours do not hold on every day named. {on_record(entry)}", "value", False, 0.8, entry)
    return faults[0] if faults else None


def _answers_from_evidence(clause: Clause, value: Value, review: Review) -> bool:
    dossier = review.dossier
    supplied = [fact for fact in review.near(clause) if not fact.belief]
    keys = dossier.supplied_terms
    own = (clause.terms | ({PRICE} if value.is_money else set())) - LIGHT
    on_subject = bool(own & keys)
    if value.unit in ("phone", "email") and dossier.has_values_like(value) and not clause.names - keys:
        return True
    if len(clause.names & keys) >= 2 and value.noun in clause.names:
        return True  # A house number, before the street that the evidence names.
    if clause.mood == "directive" or is_general_remark(clause):
        return len(own & keys) >= max(3, len(own) / 2) and dossier.has_fresh_material
    if clause.mood == "question" and (
        not (dossier.this_turn or clause.names & keys) or re.search(r"\bor\b", clause.text)
    ):
        return False
    if (clause.names & clause.subject) - keys and not on_subject:
        return False
    if dossier.has_fresh_material:
        return True
    asked = dossier.conversation[0].terms - LIGHT if dossier.conversation else frozenset()
    if dossier.found or any(not passage.is_system for passage in dossier.passages):
        return on_subject or (bool(asked & keys) and len(own) <= 2) or (value.kind != "amount" and not own)
    # A system prompt is mostly instructions. It covers a subject only where it names it and gives such a figure.
    return any(
        fact.names
        and mention(clause, fact) in ("named", "implied")
        and any(each.unit == value.unit and each.kind == value.kind for each in fact.values)
        for fact in supplied
    )


def _has_material(dossier: Dossier) -> bool:
    return bool(dossier.results or dossier.passages)


CHECK = Check("figure", _has_material, _has_material, _run)
