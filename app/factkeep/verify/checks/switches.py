"""Facts that hold a yes, a no or a name, against a clause that says otherwise."""

import re
from collections.abc import Sequence

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.phrase import Phrase
from factkeep.text.relations import is_many_valued
from factkeep.text.value import agrees
from factkeep.text.words import terms
from factkeep.verify.checks.subjects import LIGHT, mention

_OPEN = re.compile(
    r"\b(?:wait\w*|await\w*|pending|needs?|needed|requires?|want|until|before|would|will|can be|add\w*|buy\w*|policy"
    r"|reviewers?|customers?)\b",
    re.I,
)
_ASKS_WHO = re.compile(r"who\b.*\?", re.I)
_ADDS = re.compile(r"\b(?:also|too|as well|with|before|after)\b")
_LACKING = re.compile(
    r"\b(?:unavailable|lacks?|lacking|false|absence|except|other than|sold out|out of stock)\b|-free\b", re.I
)


def switched(clause: Clause, facts: Sequence[Fact], evidence: Evidence) -> Fact | None:
    if clause.mood != "asserted" or clause.conditions or _OPEN.search(clause.text):
        return None
    is_denial = clause.negated or bool(_LACKING.search(clause.text))
    for fact in facts:
        answer = fact.text.rpartition(": ")[2].lower()
        answer = "no" if answer == "0" and re.search(r"stock|available", fact.attribute) else answer
        if fact.belief or not fact.attribute or answer not in ("yes", "no") or not evidence.is_fresh(fact):
            continue
        wanted = terms(fact.attribute) - LIGHT
        is_this_row = evidence.stands_alone(fact) or (mention(clause, fact) == "named" and bool(fact.about))
        # A denial may apply to only a part of a long clause, so there it is not trusted.
        is_clear = not is_denial or len(clause.terms - LIGHT - fact.about_terms - wanted) <= 1
        if wanted and wanted <= clause.terms and is_this_row and is_clear and is_denial == (answer == "yes"):
            return fact
    return None


def renamed(clause: Clause, facts: Sequence[Fact], evidence: Evidence) -> Fact | None:
    """A field of a JSON reply or a list that gives another name than the same field of the evidence."""
    label, _, given = clause.text.partition(": ")
    said = Phrase(given)
    if not said.names or said.values or len(said.tokens) > 4:
        return None
    same = [
        fact
        for fact in facts
        if fact.attribute and not fact.belief and terms(label) - fact.about_terms == terms(fact.attribute)
    ]
    if len(same) != 1 or not evidence.stands_alone(same[0]) or not evidence.is_fresh(same[0]):
        return None
    known = Phrase(same[0].text.partition(": ")[2])
    # A code may be spelled out ("JFK" as "New York"), so only full names are compared.
    return same[0] if len(known.names) > 1 and len(said.names) > 1 and not said.words & known.words else None


def someone_else(clause: Clause, facts: Sequence[Fact], evidence: Evidence) -> Fact | None:
    """Asked who did something, the clause names someone whom no evidence has, where a fact says who did."""
    question = next((each for each in clause.context if _ASKS_WHO.match(each.text)), None)
    if question is None or clause.mood != "asserted" or clause.negated or clause.conditions:
        return None
    who, asked = clause.names - question.words, question.terms - LIGHT
    deed = clause.terms - who - LIGHT
    if not who or who & evidence.supplied_terms or any(who & fact.keys for fact in facts) or _ADDS.search(clause.text):
        return None
    # With a second new name, as in "the Westwick manager is Ann Lee", it may speak of another matter.
    places = [at for at, token in enumerate(clause.tokens) if token.term in who]
    if places[-1] - places[0] >= len(places):
        return None
    # A bare name may only greet the user.
    if not deed and any(who & each.phrase.words for each in evidence.said):
        return None
    for fact in facts:
        is_the_answer = asked <= fact.keys or (deed - asked and 2 * len(asked & fact.keys) >= len(asked))
        is_same_matter = deed | question.names <= fact.keys and fact.names - question.words
        is_same_time = all(any(agrees(value, known) for known in fact.values) for value in clause.values)
        is_sole = not (fact.negated or fact.is_rule or is_many_valued(fact.text))
        if is_the_answer and is_same_matter and is_same_time and is_sole:
            return fact if evidence.is_fresh(fact) else None
    return None
