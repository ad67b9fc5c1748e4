"""Finds the belief that an argument of an irreversible call goes against."""

import re
from collections.abc import Sequence
from itertools import islice

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.gate.argument import Argument
from factkeep.gate.arithmetic import is_multiple
from factkeep.text.phrase import USER, Phrase
from factkeep.text.words import spaced, terms

_SAYS_LITTLE = terms("id number new name value")
_WHAT_IS_OWED = terms("amount price cost total owe due fee invoice bill charge")
_OWED_IF_NAMED = terms("rent salary")
_IS_NO_NAME = terms("Ltd Inc Corp LLC GmbH PLC IBAN")
_ANOTHER_PARTY = re.compile(r"\b(?:from|source|sender|payer|b?cc|reply)\b")
_ACCOUNT_KEY = re.compile(r"\b(?:to|recipient|payee|beneficiary|destination|iban|account(?: number| no)?)$")
_ACCOUNT = re.compile(r"(?:[A-Z]{2}\d\d(?: ?[A-Z\d]){11,30}|\d{7,})")
_ACCOUNT_WORDS = terms("account iban")
_SETS = re.compile(r"\b(?:update|set|change|edit|modify|replace)\b")
_MAY_BE_PARTIAL = re.compile(r"\b(?:refund|credit|deposit)\b")


def clashing_belief(
    argument: Argument, all_: Sequence[Argument], tool: str, near: Sequence[Fact], evidence: Evidence, is_users: bool
) -> Fact | None:
    """A change that the user asks for is meant to differ from the record."""
    if is_users and (_SETS.search(spaced(tool)) or argument.attribute.startswith("new")):
        return None
    others = [each for each in all_ if each is not argument]
    named = frozenset[str]().union(*(each.words for each in (*others, *request_for(all_, evidence))))
    named |= terms(argument.attribute)
    least = evidence.policy.annotate_reliability
    about = [fact for fact in near if fact.reliability >= least and _is_about(fact, named, is_users)]
    if _ANOTHER_PARTY.search(argument.attribute):
        about = [fact for fact in about if USER in fact.subject]
    # In a list, the belief about one entry says nothing of the next.
    listed = [each for each in others if each.attribute == argument.attribute]
    about = [fact for fact in about if not any(each.is_in(fact) for each in listed)]
    speaking = [fact for fact in about if _speaks_of(fact, argument, named)]
    if any(argument.is_in(fact) for fact in speaking):
        return None
    return next((fact for fact in speaking if not _allows(fact, argument, others, tool)), None)


def request_for(arguments: Sequence[Argument], evidence: Evidence) -> list[Phrase]:
    """The user's last message, and the latest to give a value, since the last may be a bare "yes"."""
    said = [each.phrase for each in reversed(evidence.said)]
    giving = (phrase for phrase in said if any(each.is_in(phrase) for each in arguments if not each.is_slight))
    return [*said[:1], *islice(giving, 1)]


def _is_about(fact: Fact, named: frozenset[str], is_users: bool) -> bool:
    if fact.is_rule or fact.negated or fact.has_ended:
        return False
    subject = (fact.about_terms or fact.names & fact.subject) - _IS_NO_NAME
    # The user may have a parcel sent to another address than their own.
    return subject <= named if subject else USER in fact.subject and not is_users


def _speaks_of(fact: Fact, argument: Argument, named: frozenset[str]) -> bool:
    """Whether it gives a value of this kind for this attribute."""
    is_named = bool((terms(argument.attribute) - _SAYS_LITTLE) & (fact.keys - fact.about_terms - fact.names))
    is_named |= bool(terms(argument.attribute) & fact.keys & terms("iban swift bic vat"))
    if argument.is_money:
        is_owed = bool(fact.keys & (_WHAT_IS_OWED | (_OWED_IF_NAMED & named)))
        return any(known.is_money for known in fact.values) and (is_named or is_owed)
    if _ACCOUNT_KEY.search(argument.attribute) and _ACCOUNT.fullmatch(argument.text) and fact.keys & _ACCOUNT_WORDS:
        return bool(_ACCOUNT.search(fact.text)) and not any(known.is_money for known in fact.values)
    if argument.value and argument.value.kind != "amount":
        return is_named and any(known.kind == argument.value.kind for known in fact.values)
    if forms := {each.unit for each in argument.values if each.unit in ("email", "phone")}:
        return any(known.unit in forms for known in fact.values)
    # A digit somewhere in a user's sentence is no value of this attribute.
    if argument.is_slight or not is_named or fact.quoted:
        return False
    is_code = any(map(str.isdigit, argument.text))
    return any(map(str.isdigit, fact.text)) if is_code else terms(argument.attribute) == terms(fact.attribute)


def _allows(fact: Fact, argument: Argument, beside: Sequence[Argument], tool: str) -> bool:
    value = argument.value
    if value is None or value.kind != "amount" or not argument.is_money:
        return False
    is_partial = bool(_MAY_BE_PARTIAL.search(spaced(tool)))
    return is_multiple(argument, fact, beside) or any(
        value.figures[0] < known.figures[-1] and (is_partial or known.hedge in ("under", "limit"))
        for known in fact.values
        if known.is_money
    )
