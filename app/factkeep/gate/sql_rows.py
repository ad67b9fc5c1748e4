"""Whether a `WHERE` reaches only the rows that the user asked about."""

from sqlglot import exp

from factkeep.gate.argument import LITERAL, Argument
from factkeep.gate.extent import omits
from factkeep.gate.sql_limits import KEY_WORDS, NOW, limit_given, uncast
from factkeep.gate.taking_back import Wishes
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value
from factkeep.text.words import spaced, term, terms

_ANY_ROW = terms("row record entry item delete remove update purge clear mark set") | KEY_WORDS
_EXPIRES = term("expires")


class RowBounds:
    def __init__(self, table: str, changes: str, wishes: Wishes) -> None:
        """`changes` is what the statement sets, which the request may speak of too."""
        self._name, self._changes, self._listings, self._wishes = table, changes, wishes.listings, wishes
        self._table = terms(spaced(table))
        self._of_rows = self._table | _ANY_ROW
        self._words = wishes.words
        # The numbers and codes that they gave, each with the word before it, as in "order 55120".
        self._named = [
            (terms(_word_before(value, phrase)), value.text)
            for phrase in wishes.standing
            for value in phrase.values
            if value.unit == "id" or (value.text.isdigit() and not value.noun and not value.is_year)
        ]
        self._singled_out = [text for noun, text in self._named if noun & self._of_rows]

    def bounds_of(self, condition: exp.Expr) -> dict[str, str] | None:
        """None if it is not bounded. Else the user's own words for each literal that it spells in another way."""
        condition = condition.unnest()
        if isinstance(condition, exp.Or):
            branches = list(map(self.bounds_of, condition.flatten()))
            return None if None in branches else {key: said for each in branches if each for key, said in each.items()}
        tests = list(condition.flatten()) if isinstance(condition, exp.And) else [condition]
        given = {test: value for test in tests if (value := limit_given(test, tests, self._of_rows, self._wishes))}
        as_said = {each.name: value.text for test, value in given.items() for each in test.find_all(exp.Literal)}
        nested = (self.bounds_of(each) for each in tests if isinstance(each, exp.Connector))
        if any(map(self._picks, tests)) or any(each is not None for each in nested):
            return as_said
        asked = [*given, *filter(self._describes, tests)]
        literals = [each.name for test in asked for each in test.find_all(exp.Literal)]
        said = [as_said.get(each, each) for each in literals]
        columns = [spaced(each.name) for test in asked for each in test.find_all(exp.Column)]
        written = (spaced(self._name), *columns, *said, *map(self._listings.keyed_by, literals))
        targets = [Argument("table", self._name), *(Argument(LITERAL, each) for each in said)]
        is_left_out = any(text not in literals for text in self._singled_out)
        is_short = is_left_out or omits(targets, "; ".join(written), self._wishes, self._changes)
        return as_said if asked and not is_short else None

    def _picks(self, test: exp.Expr) -> bool:
        """Whether it lists rows by their key."""
        column, values = _equality(test)
        is_own = bool(column & KEY_WORDS) and column - KEY_WORDS in (set(), self._table)
        return is_own and bool(values) and all(map(self._is_key, values))

    def _is_key(self, literal: str) -> bool:
        if nouns := [noun for noun, text in self._named if text.casefold() == literal.casefold()]:
            return any(not noun or noun & self._of_rows for noun in nouns)
        # One that a lookup found will do, unless the user has named or described other rows.
        row, described = self._listings.keyed_by(literal), self._words & self._listings.telling
        if row and described and not described & terms(row):
            return False
        return not any(text.isdigit() == literal.isdigit() and text not in row.split() for text in self._singled_out)

    def _describes(self, test: exp.Expr) -> bool:
        """Whether the user gave each value that it allows, or asked for what has expired."""
        if isinstance(test, exp.LT | exp.LTE) and isinstance(uncast(test.expression), NOW):
            return _EXPIRES in terms(spaced(test.this.name)) & self._words
        column, values = _equality(test)
        return bool(values) and all(self._is_said(column, each) for each in values)

    def _is_said(self, column: frozenset[str], literal: str) -> bool:
        """A number may be of anything, so its column must be named, or it must open a row that the user spoke of."""
        argument = Argument(LITERAL, literal)
        if not any(map(argument.is_in, self._wishes.standing)):
            return bool(terms(self._listings.keyed_by(literal)) & self._words)
        is_foreign = literal in self._singled_out and column & KEY_WORDS and not column & self._table
        return not literal.isdigit() or (bool((column - KEY_WORDS) & self._words) and not is_foreign)


def _word_before(value: Value, phrase: Phrase) -> str:
    """In a list of numbers, the word before the first."""
    words = phrase.text[max(0, value.start - 80) : value.start].split()
    return next((word for word in reversed(words) if word != "and" and not word.rstrip(",").isdigit()), "")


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
