"""The limit, age or period in the user's words that a comparison in SQL spells out."""

import calendar
import re
from collections.abc import Iterator, Sequence, Set
from datetime import date
from itertools import chain

from sqlglot import exp

from factkeep.gate.argument import LITERAL, Argument
from factkeep.gate.taking_back import Wishes
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value
from factkeep.text.words import spaced, terms

KEY_WORDS = terms("id uuid guid pk key number no num")
NOW = (exp.CurrentTimestamp, exp.CurrentDate)
_DIRECTIONS: dict[type, str] = {
    exp.LT: r"before|older than|earlier than|prior to|less than|fewer than|under|below|<",
    exp.GT: r"after|newer than|later than|more than|greater than|over|above|>",
    exp.LTE: r"up to|until|through|at most|on or before|<=",
    exp.GTE: r"since|at least|on or after|>=",
}
# Right before the span: "in the last 90 days" may tell which rows go, or which stay.
_OLDER, _NEWER = r"(?:older than|more than|over)(?= \d)", r"(?:newer than|less than)(?= \d)"


def limit_given(test: exp.Expr, beside: Sequence[exp.Expr], of_rows: Set[str], wishes: Wishes) -> Value | None:
    """`beside` has the tests that must hold with it, and `of_rows` the terms that stand for any row of the table."""
    if type(test) not in _DIRECTIONS or not isinstance(test.this, exp.Column):
        return None
    column, bound = test.this.name, uncast(test.expression).unnest()
    if isinstance(bound, exp.Sub) and isinstance(bound.this, NOW) and isinstance(bound.expression, exp.Interval):
        span = f"{bound.expression.name} {bound.expression.text('unit')}".strip().lower()
        # The older a row, the earlier its date.
        return _age_given(span, isinstance(test, exp.LT | exp.LTE), wishes)
    if not isinstance(bound, exp.Literal):
        return None
    given = (
        value
        for value, phrase, lead in _limits(_DIRECTIONS[type(test)], wishes)
        if _is_bound(test, bound.name, value) and _is_on(column, value, phrase, terms(lead) <= of_rows)
    )
    return next(chain(given, _periods(test, beside, wishes)), None)


def is_named(column: str, words: Set[str]) -> bool:
    """By part of a word too, as `is_active` is by "deactivate"."""
    parts = terms(spaced(column)) - KEY_WORDS or KEY_WORDS
    return any(part == word or (len(part) > 3 and part in word) for part in parts for word in words)


def uncast(value: exp.Expr) -> exp.Expr:
    return value.this if isinstance(value, exp.Cast) else value


def _limits(direction: str, wishes: Wishes) -> Iterator[tuple[Value, Phrase, str]]:
    """Each value that the user gave as a limit in this direction, with the word that leads up to the limit."""
    # "No more than" goes the other way.
    undenied = re.compile(rf"(?<!\bno )(?<!not )(?<!n['’]t )(?:{direction})", re.I)
    for phrase in wishes.standing:
        for cue in undenied.finditer(phrase.text):
            lead = "".join(phrase.text[: cue.start()][-40:].split()[-1:])
            yield from [(each, phrase, lead) for each in phrase.values if 0 <= each.start - cue.end() < 30][:1]


def _age_given(span: str, is_older: bool, wishes: Wishes) -> Value | None:
    """The user's words for this span of time, where they asked for what is older than that, or newer."""
    age = Argument("age", span)
    given = (value for value, *_ in _limits(_OLDER if is_older else _NEWER, wishes) if value.unit == "duration")
    is_span = age.value is not None and age.value.unit == "duration"
    return next((value for value in given if is_span and age.is_in(Phrase(value.text))), None)


def _is_on(column: str, value: Value, phrase: Phrase, names_none: bool) -> bool:
    """Whether the limit names this column, or is a date or a sum that names none: "orders from before May"."""
    is_of_kind = bool(value.dates) or (value.is_money and Argument(spaced(column), "").is_money)
    return is_named(column, phrase.terms_beside(value) | {value.noun}) or (is_of_kind and names_none)


def _periods(test: exp.Expr, beside: Sequence[exp.Expr], wishes: Wishes) -> Iterator[Value]:
    """The user's days, months or years that this test and another on its column enclose exactly."""
    low = [each for each in beside if isinstance(each, exp.GTE) and each.this == test.this][:1]
    high = [each for each in beside if isinstance(each, exp.LT | exp.LTE) and each.this == test.this][:1]
    days = [day for each in (*low, *high) if (day := _day(uncast(each.expression).name))]
    if len(days) == 2 and test in (*low, *high):
        enclosed = days[0].toordinal(), days[1].toordinal() - isinstance(high[0], exp.LT)
        dates = (value for phrase in wishes.standing for value in phrase.values if value.dates)
        yield from (value for value in dates if _days_of(value, days[0].year) == enclosed)


def _is_bound(test: exp.Expr, bound: str, value: Value) -> bool:
    """What is before 2025 is before its first day, and what is after it is after its last."""
    if not value.dates:
        return Argument(LITERAL, bound).is_in(Phrase(value.text))
    day = _day(bound)
    days = _days_of(value, day.year) if day else None
    return bool(day and days and day.toordinal() == days[0 if isinstance(test, exp.LT | exp.GTE) else 1])


def _day(literal: str) -> date | None:
    try:
        return date.fromisoformat(literal.removesuffix(" 00:00:00"))
    except ValueError:
        return None


def _days_of(value: Value, this_year: int) -> tuple[int, int] | None:
    """The ordinals of the first and last day of a year, a month or a day."""
    year, month, day = value.dates[0]
    if day and not month:
        return None
    year = year or this_year
    try:
        last = date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
        return date(year, month or 1, day or 1).toordinal(), last.toordinal()
    except ValueError:
        return None
