"""Finds the words in a statement that only say when it was true."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from factkeep.text.phrase import Phrase

_WORD = r"(?P<word>as of|effective(?: from)?|starting(?: on| in| from)?|since|from|in)"
_DATE = r"(?P<date>(?:[\w/-]{1,9},? ){0,3}[\d/-]{4,10})"
_FORMS = (re.compile(rf"^{_WORD} {_DATE},? ", re.I), re.compile(rf",? \(?{_WORD} {_DATE}\)?(?=\.?$)", re.I))
_RECURRING = re.compile(r"\bpriced?\b|\bcosts?\b.*(?:\b(?:per|a) (?:day|night|week|month|year)\b|/ ?mo|\bmonthly\b)")


class Dated(NamedTuple):
    rest: str
    as_of: datetime
    # The words that introduce the date, in lower case.
    word: str


def split_date(statement: str) -> Dated | None:
    for found in filter(None, (form.search(statement) for form in _FORMS)):
        word, rest = found["word"].lower(), statement[: found.start()] + statement[found.end() :]
        # "In 2021, revenue was $4M" stays true for good, so the year is part of the claim. A price is replaced.
        is_history = word == "in" and not _RECURRING.search(rest)
        is_span = re.match(r"(?:to|until|through|and)\b", rest)
        if not (is_history or is_span) and (start := _start_of(found["date"])):
            return Dated(rest, start, word)
    return None


def _start_of(text: str) -> datetime | None:
    """None unless the text is one date, with a year and with one reading."""
    values = Phrase(text).values
    if len(values) != 1 or values[0].text != text or len(set(values[0].dates)) != 1:
        return None
    year, month, day = values[0].dates[0]
    try:
        return datetime(year, month or 1, day or 1, tzinfo=UTC) if year else None
    except ValueError:
        return None
