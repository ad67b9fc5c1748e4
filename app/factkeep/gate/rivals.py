"""The values in a user's words that could stand in the place of an argument."""

import re
from collections.abc import Sequence
from functools import lru_cache

from factkeep.gate.argument import Argument
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value
from factkeep.text.words import terms

_PARTY = re.compile(r"\b(?:to|payee|recipient|beneficiary|name|vendor|contact)$")
_OTHER_PARTY = re.compile(r"(?:\b(?:to|pay|meant?|it's|make (?:it|that)|wait)|,) ([A-Z][^\W\d_]+)")
_PATH = re.compile(r"[\w.~*-]*(?:/[\w.*-]*\w)+|\b[\w-]+\.[a-z]{2,4}\b")
# Names such as `node-17` and `node-71` differ only in the part with the digits.
_NAME, _NUMBERED = re.compile(r"\w+(?:[-.]\w+)*"), re.compile(r"(?<![^\W_])[^\W\d_]*\d[^\W_]*")
_COUNTS = re.compile(r"\b(?:quantity|qty|count)$")


def counts_alike(value: Value, argument: Argument) -> bool:
    is_named = value.noun in terms(argument.attribute) or bool(_COUNTS.search(argument.attribute))
    return value.kind == "amount" and not value.unit and (is_named or not value.noun)


def rivals_in(phrase: Phrase, argument: Argument, beside: Sequence[Argument]) -> list[str]:
    """The other values of this kind that it gives, and that the call has not taken up."""
    if argument.value or argument.values:
        rivals = [each.text for each in phrase.values if _is_rival(each, argument)]
    elif _PATH.fullmatch(argument.text.rstrip("/")):
        rivals = _PATH.findall(phrase.text)
    else:
        is_person = argument.text.istitle() and len(argument.text.split()) == 2
        rivals = _OTHER_PARTY.findall(phrase.text) if _PARTY.search(argument.attribute) or is_person else []
    if _NUMBERED.search(argument.text) and not argument.value:
        form = _NUMBERED.sub("0", argument.text)
        rivals += [word for word in _NAME.findall(phrase.text) if form != "0" and _NUMBERED.sub("0", word) == form]
    call = tuple(beside)
    return [rival for rival in dict.fromkeys(rivals) if not _is_taken_up(rival, call)]


def has_unused_number(phrase: Phrase, count: Argument, beside: Sequence[Argument]) -> bool:
    """In a call with no other sum, a small number under a key such as `value` may stand for one."""
    is_sum = count.may_be_money and not any(each.is_money for each in beside)
    readings = [count, Argument("amount", count.text)] if is_sum else [count]
    rivals = (Phrase(rival) for each in readings for rival in rivals_in(phrase, each, beside))
    return any(not any(each.is_in(rival) for each in beside if each.is_slight) for rival in rivals)


@lru_cache(maxsize=1024)
def _is_taken_up(rival: str, call: tuple[Argument, ...]) -> bool:
    """Each argument of a call asks about the same rivals."""
    said = Phrase(rival)
    return any(each.is_in(said) for each in call if each.is_money or not each.is_slight)


def _is_rival(value: Value, argument: Argument) -> bool:
    own = argument.value or argument.values[0]
    if own.kind != "amount" and argument.value:
        return value.kind == own.kind
    if argument.is_slight:
        return counts_alike(value, argument)
    if argument.is_money:
        is_number = (value.kind == "amount" or value.is_year) and not value.unit and not value.noun
        return value.is_money or (is_number and len(value.text.partition(".")[0]) < 7)
    if own.unit:
        is_alike = own.unit != "id" or _shape(value.text) == _shape(own.text)
        return value.unit == own.unit and is_alike
    # Bare numbers name the same kind of thing if they are about as long.
    return not value.unit and value.text.isdigit() and abs(len(value.text) - len(own.text)) <= 1


def _shape(code: str) -> str:
    """The letters that an identifier opens with tell its kind, but for an IBAN's."""
    return "iban" if len(code) > 14 and code.isupper() else re.split(r"\d", code.casefold())[0]
