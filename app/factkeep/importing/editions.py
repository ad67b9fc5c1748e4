"""Which earlier imports a file updates, and which of their sentences."""

import hashlib
import re
from collections.abc import Mapping, Set

from factkeep.beliefs.belief import Claim
from factkeep.importing.entry import Options

_MONTHS = "january february march april may june july august september october november december".split()
_MONTH = "|".join((*_MONTHS, *(name[:3] for name in _MONTHS), "sept"))
_NUMBERED_DATE = r"(?:\d\d?[-_. ]){0,2}(?:19|20)\d\d(?:[-_. ]?\d\d?){0,2}"
_EDITION = re.compile(
    rf"(?<!\d){_NUMBERED_DATE}(?!\d)|\(\d+\)"
    rf"|(?<![a-z])(?:{_MONTH}|q[1-4]|(?:v|rev|version)[-_ ]?\d+(?:\.\d+)*)(?![a-z])"
)


def series_of(options: Options) -> str:
    """The same for prices-2026-11.csv and prices-2026-12.csv."""
    name = " ".join(re.findall(r"[^\W_]+", _EDITION.sub(" ", options.name.casefold())))
    return _digest(name, options.source)


def holder_of(options: Options) -> str:
    return series_of(options) + _digest(options.name, options.source)


def earlier_editions(series: Mapping[str, Set[str]], slots: Set[str]) -> set[str]:
    """The holders that are mostly about the same things. The name alone would take one year's events for another's."""
    return {holder for holder, held in series.items() if 2 * len(held & slots) >= min(len(held), len(slots)) > 0}


def wording_of(claim: Claim) -> str | None:
    """A sentence without its figures. One with conditions has no rivals, so only this finds its next edition."""
    return None if claim.attribute else re.sub(r"\d+(?:[.,]\d+)*", "#", claim.statement)


def _digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
