"""Finds the belief that an argument of an irreversible call goes against."""

import re
from collections.abc import Sequence

from factkeep.checks.argument import Argument
from factkeep.checks.derivation import follows_from
from factkeep.evidence.dossier import Dossier
from factkeep.evidence.fact import Fact
from factkeep.language.phrase import USER
from factkeep.language.value import Value
from factkeep.language.words import spaced, terms

_SAYS_LITTLE = terms("id number new name value")
_WHAT_IS_OWED = terms("amount price cost total owe due fee invoice bill charge rent salary")
_SETS = re.compile(r"\b(?:update|set|change|edit|modify|replace)\b")
_MAY_BE_PARTIAL = re.compile(r"\b(?:refund|credit|deposit)\b")


def clashing_belief(
    argument: Argument, all_: Sequence[Argument], tool: str, near: Sequence[Fact], dossier: Dossier, is_users: bool
) -> Fact | None:
    """A change that the user asks for is meant to differ from the record."""
    if is_users and (_SETS.search(spaced(tool)) or argument.attribute.startswith("new")):
        return None
    others = [each for each in all_ if each is not argument]
    named = frozenset[str]().union(*(each.words for each in (*others, *dossier.conversation[:1])))
    named |= terms(argument.attribute)
    least = dossier.policy.annotate_reliability
    about = [fact for fact in near if fact.reliability >= least and _is_about(fact, named, is_users)]
    speaking = [fact for fact in about if _speaks_of(fact, argument)]
    if any(argument.is_in(fact) for fact in speaking):
        return None
    beside = [each.value for each in others if each.value]
    return next((fact for fact in speaking if not _allows(fact, argument, beside, tool)), None)


def _is_about(fact: Fact, named: frozenset[str], is_users: bool) -> bool:
    if fact.is_rule or fact.negated or fact.has_ended:
        return False
    subject = fact.about_terms or fact.names & fact.subject
    # The user may have a parcel sent to another address than their own.
    return subject <= named if subject else USER in fact.subject and not is_users


def _speaks_of(fact: Fact, argument: Argument) -> bool:
    """Whether it gives a value of this kind for this attribute."""
    is_named = bool((terms(argument.attribute) - _SAYS_LITTLE) & (fact.keys - fact.about_terms - fact.names))
    is_named |= bool(terms(argument.attribute) & fact.keys & terms("iban swift bic vat"))
    if argument.is_money:
        return any(known.is_money for known in fact.values) and (is_named or bool(fact.keys & _WHAT_IS_OWED))
    if argument.value and argument.value.kind != "amount":
        return is_named and any(known.kind == argument.value.kind for known in fact.values)
    if forms := {each.unit for each in argument.values if each.unit in ("email", "phone")}:
        return any(known.unit in forms for known in fact.values)
    if argument.is_slight or not is_named:
        return False
    is_code = any(map(str.isdigit, argument.text))
    return any(map(str.isdigit, fact.text)) if is_code else terms(argument.attribute) == terms(fact.attribute)


def _allows(fact: Fact, argument: Argument, beside: Sequence[Value], tool: str) -> bool:
    value = argument.value
    if value is None or value.kind != "amount" or not argument.is_money:
        return False
    is_partial = bool(_MAY_BE_PARTIAL.search(spaced(tool)))
    return any(
        follows_from(value, known, beside)
        or (value.figures[0] < known.figures[-1] and (is_partial or known.hedge in ("under", "limit")))
        for known in fact.values
        if known.is_money
    )
