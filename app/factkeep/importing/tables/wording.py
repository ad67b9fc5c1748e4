"""Words one cell of a table as a sentence that stands alone."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from factkeep.beliefs.belief import Claim
from factkeep.text.numerals import PLAIN_NUMBER
from factkeep.text.units import CURRENCY_CODES, UNITS
from factkeep.text.words import PREPOSITIONS

# Headers of a subject column that can follow a name, as in "the Pro plan".
_KINDS = frozenset("plan tier package room membership fare cabin class zone team branch store ticket".split())
_BRACKETED = re.compile(r"(.+?) ?[(\[](?:in )?([^()\[\]]+)[)\]]")
_UNIT = re.compile(r"(.+?)(?: ?(?:/|per ) ?(\w.*))?")
_PERIODS = {"mo": "month", "yr": "year", "hr": "hour"}
# As a header's last word, "days" or "min" is more often part of the name than a unit.
_TRAILING_UNITS = {
    *map(str.lower, CURRENCY_CODES),
    *"kg g km cm mm gb mb tb pct percent ms kwh ml lb lbs % $ € £".split(),
}
_STATE = re.compile(r"is (.+)|(\w+(?:able|ible|ive|ed)|in stock|on sale)")
_POSSESSION = re.compile(
    r"(?:has|includes) (.+)|(.+) included|((?:.+ )?(?:\w{2,3}|support|access|\w+(?:ing|ion|ance|[^su]s)))"
)
NAMES_A_PRICE = re.compile(r"\b(?:price|cost|fee)\b", re.I)
_PLURAL = re.compile(r"[^sui]s$")


class _Heading(NamedTuple):
    attribute: str
    # Where a bare number goes, as in "{} kg".
    template: str = "{}"


def as_words(header: str) -> str:
    """One spelling for "Monthly Price", "MONTHLY_PRICE" and "monthlyPrice"."""
    return " ".join(
        re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_|(?<=[^\W\d])-(?=[^\W\d])", " ", header).lower().rstrip(":*").split()
    )


@lru_cache(maxsize=1000)
def _heading(header: str) -> _Heading:
    words = as_words(header)
    name, _, last = words.rpartition(" ")
    if found := _BRACKETED.fullmatch(words):
        name, last = found[1], found[2]
    elif not name or last not in _TRAILING_UNITS:
        return _Heading(words)
    measure = _UNIT.fullmatch(last)
    if measure is None or measure[1] not in UNITS:
        return _Heading(words)
    unit, per = measure[1], f" per {_PERIODS.get(measure[2], measure[2])}" if measure[2] else ""
    if UNITS[unit].dimension == "percent":
        template = "{}%"
    elif unit in "$€£¥₹":
        template = unit + "{}"
    else:
        template = "{} " + (unit.upper() if unit.upper() in (*CURRENCY_CODES, "GB", "MB", "TB", "KB") else unit)
    return _Heading(name.removesuffix(" in"), template + per)


def cell_claim(subject: str, subject_header: str, header: str, value: str, currency: str = "") -> Claim:
    """`currency` is the row's, where the table has a column for it."""
    attribute, template = _heading(header)
    if currency and template == "{}" and NAMES_A_PRICE.search(attribute) and "(" not in attribute:
        template = _heading(f"price ({currency})").template
    if PLAIN_NUMBER.fullmatch(value):
        value = f"{Decimal(value):,}" if template[0] != "{" else value
        value = template.replace("{}", value, 1)
    elif " per " in template and any(map(str.isdigit, value)) and "/" not in value and " per " not in value:
        value += template[template.index(" per ") :]
    kind = as_words(subject_header).removesuffix(" name")
    if kind in _KINDS and kind not in subject.lower():
        named = f"{kind} {subject}" if subject[0].isdigit() or len(subject) == 1 else f"the {subject} {kind}"
    else:
        named = f"{kind} {subject}".strip() if subject.isdigit() else subject
    return Claim(_sentence(named, attribute, value), subject, attribute, value)


def with_stop(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _sentence(subject: str, attribute: str, value: str) -> str:
    opening = "The" + subject[3:] if subject.startswith("the ") else subject
    words = attribute.split()
    if subject.endswith("?") and attribute in ("answer", "response", "reply", "a"):
        return f"{opening} {with_stop(value)}"
    if value in ("yes", "no") and (predicate := _predicate(attribute.rstrip("?"), value == "yes")):
        return f"{opening} {predicate}."
    if value in ("yes", "no") or attribute.endswith(("?", "ed")) or not words or words[-1] in PREPOSITIONS:
        return f"{opening}, {attribute}: {with_stop(value)}"
    is_plural = _PLURAL.search(attribute) and not PREPOSITIONS.intersection(words)
    if is_plural and value.isdigit() and len(words) == 1 and attribute not in UNITS:
        return f"{opening} has {value} {attribute[:-1] if value == '1' and attribute[-2] != 'e' else attribute}."
    return f"The {attribute} of {subject} {'are' if is_plural else 'is'} {with_stop(value)}"


def _predicate(attribute: str, holds: bool) -> str:
    """A yes or a no in words, where the header's form shows which verb it takes."""
    if found := _STATE.fullmatch(attribute):
        return f"is {'' if holds else 'not '}{found[1] or found[2]}"
    if found := _POSSESSION.fullmatch(attribute):
        return f"{'includes' if holds else 'does not include'} {found[1] or found[2] or found[3]}"
    return ""
