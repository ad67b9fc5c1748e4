"""Whether a `WHERE` reaches only the rows that the user asked about."""

import calendar
from collections.abc import Iterator, Sequence, Set
from datetime import date, timedelta

from sqlglot import exp

from factkeep.gate.argument import LITERAL, Argument
from factkeep.gate.extent import age_given, limits, omits
from factkeep.gate.taking_back import Wishes
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value
from factkeep.text.words import spaced, terms

KEY_WORDS = terms("id uuid guid pk key number no num")
NOW = (exp.CurrentTimestamp, exp.CurrentDate)
_ANY_ROW = terms("row record entry item delete remove update purge clear mark set") | KEY_WORDS
_DIRECTIONS: dict[type, str] = {
    exp.LT: r"before|older than|earlier than|prior to|less than|fewer than|under|below|<",
    exp.GT: r"after|newer than|later than|more than|greater than|over|above|>",
    exp.LTE: r"up to|until|through|at most|on or before|<=",
    exp.GTE: r"since|at least|on or after|>=",
}


class Rows:
    def __init__(self, table: str, changes: str, wishes: Wishes) -> None:
        """`changes` is what the statement sets, which the request may speak of too."""
        self._name, self._changes, self._listings, self._wishes = table, changes, wishes.listings, wishes
        self._table = terms(spaced(table))
        self._words = frozenset[str]().union(*(phrase.words for phrase in wishes.standing))
        # The numbers and codes that they gave, each with the word before it, as in "order 55120".
        self._named = [
            (terms(_word_before(value, phrase)), value.text)
            for phrase in wishes.standing
            for value in phrase.values
            if value.unit == "id" or (value.text.isdigit() and not value.noun and not value.is_year)
        ]
        self._singled_out = [text for noun, text in self._named if noun & (self._table | _ANY_ROW)]
        # For each literal that is a period's edge or a span of time, the user's own words for that.
        self.as_said: dict[str, str] = {}

    def are_bounded(self, condition: exp.Expr) -> bool:
        condition = condition.unnest()
        if isinstance(condition, exp.Or):
            return all(map(self.are_bounded, condition.flatten()))
        tests = list(condition.flatten()) if isinstance(condition, exp.And) else [condition]
        if any(self.are_bounded(each) if isinstance(each, exp.Connector) else self._picks(each) for each in tests):
            return True
        asked = [each for each in tests if self._describes(each, tests)]
        literals = [each.name for test in asked for each in test.find_all(exp.Literal)]
        said = [self.as_said.get(each, each) for each in literals]
        columns = [spaced(each.name) for test in asked for each in test.find_all(exp.Column)]
        written = (spaced(self._name), self._changes, *columns, *said, *map(self._listings.keyed_by, literals))
        targets = [Argument("table", self._name), *(Argument(LITERAL, each) for each in said)]
        is_left_out = any(text not in literals for text in self._singled_out)
        return bool(asked) and not (is_left_out or omits(targets, "; ".join(written), self._wishes))

    def _picks(self, test: exp.Expr) -> bool:
        """Whether it lists rows by their key."""
        column, values = _equality(test)
        is_own = bool(column & KEY_WORDS) and column <= KEY_WORDS | self._table
        return is_own and bool(values) and all(map(self._is_key, values))

    def _is_key(self, literal: str) -> bool:
        if nouns := [noun for noun, text in self._named if text.casefold() == literal.casefold()]:
            return any(not noun or noun & (self._table | _ANY_ROW) for noun in nouns)
        # One that a lookup found will do, unless the user has named another row.
        row = self._listings.keyed_by(literal).split()
        return not any(text.isdigit() == literal.isdigit() and text not in row for text in self._singled_out)

    def _describes(self, test: exp.Expr, beside: Sequence[exp.Expr]) -> bool:
        """Whether it is a condition that the user gave."""
        if type(test) not in _DIRECTIONS:
            column, values = _equality(test)
            return bool(values) and all(self._is_said(column, each) for each in values)
        if not isinstance(test.this, exp.Column):
            return False
        column, bound, is_below = test.this.name, uncast(test.expression).unnest(), isinstance(test, exp.LT | exp.LTE)
        if isinstance(bound, NOW):
            return is_below and is_named(column, self._words)
        if isinstance(bound, exp.Sub) and isinstance(bound.this, NOW) and isinstance(bound.expression, exp.Interval):
            # The older a row, the earlier its date.
            number, unit = bound.expression.name, bound.expression.text("unit")
            return self._is_given(number, age_given(f"{number} {unit}".strip().lower(), is_below, self._wishes))
        if not isinstance(bound, exp.Literal):
            return False
        found = limits(_DIRECTIONS[type(test)], self._wishes)
        given = (each[0] for each in found if self._is_on(column, *each) and _is_bound(test, bound.name, each[0]))
        return self._is_given(bound.name, given) or self._is_given(bound.name, self._periods(test, beside))

    def _is_given(self, literal: str, values: Iterator[Value]) -> bool:
        if value := next(values, None):
            self.as_said[literal] = value.text
        return value is not None

    def _is_on(self, column: str, value: Value, phrase: Phrase, lead: str) -> bool:
        """Whether the limit names this column, or is a date or a sum that names none: "orders from before May"."""
        if is_named(column, phrase.terms_beside(value) | {value.noun}):
            return True
        is_of_kind = value.dates or (value.is_money and Argument(spaced(column), "").is_money)
        return bool(is_of_kind) and terms(lead) <= self._table | _ANY_ROW

    def _periods(self, test: exp.Expr, beside: Sequence[exp.Expr]) -> Iterator[Value]:
        """The user's days, months or years that this test and another on its column enclose exactly."""
        pairs = [(low, high) for low in beside for high in beside if test in (low, high) and low.this == high.this]
        for value in (value for phrase in self._wishes.standing for value in phrase.values if value.dates):
            for low, high in pairs:
                if isinstance(low, exp.GTE) and isinstance(high, exp.LT | exp.LTE):
                    start, end = (uncast(each.expression).name for each in (low, high))
                    first, last = _days_of(value, start)
                    if first and last and (start, end) == (str(first), str(last + timedelta(isinstance(high, exp.LT)))):
                        yield value

    def _is_said(self, column: frozenset[str], literal: str) -> bool:
        """A number may be of anything, so its column must be named, or it must open a row that the user spoke of."""
        argument = Argument(LITERAL, literal)
        if not any(map(argument.is_in, self._wishes.standing)):
            return bool(terms(self._listings.keyed_by(literal)) & self._words)
        is_foreign = literal in self._singled_out and column & KEY_WORDS and not column & self._table
        return not literal.isdigit() or (bool((column - KEY_WORDS) & self._words) and not is_foreign)


def is_named(column: str, words: Set[str]) -> bool:
    """By part of a word too, as `is_active` is by "deactivate"."""
    parts = terms(spaced(column)) - KEY_WORDS or KEY_WORDS
    return any(part == word or (len(part) > 3 and part in word) for part in parts for word in words)


def uncast(value: exp.Expr) -> exp.Expr:
    return value.this if isinstance(value, exp.Cast) else value


def _word_before(value: Value, phrase: Phrase) -> str:
    """In a list of numbers, the word before the first."""
    words = phrase.text[max(0, value.start - 80) : value.start].split()
    return next((word for word in reversed(words) if word != "and" and not word.rstrip(",").isdigit()), "")


def _is_bound(test: exp.Expr, bound: str, value: Value) -> bool:
    """What is before 2025 is before its first day, and what is after it is after its last."""
    if not value.dates:
        return Argument(LITERAL, bound).is_in(Phrase(value.text))
    first, last = _days_of(value, bound)
    return bound[:10] == str(first if isinstance(test, exp.LT | exp.GTE) else last)


def _days_of(value: Value, written: str) -> tuple[date, date] | tuple[None, None]:
    """The first and last day of a year, a month or a day. Without a year, it is in that of the written date."""
    year, month, day = value.dates[0]
    try:
        year = year or int(written[:4])
        last = day or calendar.monthrange(year, month or 12)[1]
        return date(year, month or (0 if day else 1), day or 1), date(year, month or 12, last)
    except ValueError:
        return None, None


def _equality(test: exp.Expr) -> tuple[frozenset[str], list[str]]:
    """The column's words and the values that it must equal, or no values for any other test."""
    if isinstance(test, exp.EQ):
        column, *values = sorted((test.this, test.expression), key=lambda side: not isinstance(side, exp.Column))
    elif isinstance(test, exp.In):
        column, values = test.this, test.expressions
    else:
        return frozenset(), []
    values = list(map(uncast, values))
    if not (isinstance(column, exp.Column) and all(isinstance(each, exp.Literal) for each in values)):
        return frozenset(), []
    return terms(spaced(column.name)), [each.name for each in values]
