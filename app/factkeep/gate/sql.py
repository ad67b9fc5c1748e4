"""How far an SQL statement reaches. What cannot be parsed or bounded reaches too far."""

import logging
import re
from collections.abc import Sequence, Set
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from factkeep.gate.argument import Argument
from factkeep.gate.deeds import unasked
from factkeep.gate.reach import Reach, is_asked_outright, is_dictated
from factkeep.gate.taking_back import Wishes
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value
from factkeep.text.words import spaced, terms

# Its warnings quote the statement, and the log must hold no request's text.
logging.getLogger("sqlglot").disabled = True

_LEAD = r"(?:\s|;|\(|--[^\n]*\n|/\*(?:(?!\*/).)*\*/)*+"
_PLAINLY_SQL = re.compile(
    rf"{_LEAD}(?:delete\s+(?:\w+\s+)?from|update\s+(?:\S+\s+){{1,3}}set|(?:insert|replace|merge)\s+into"
    r"|(?:drop|alter|truncate)\s+(?:table|database|schema|index|view)|with\s+\w+\s+as\s*\(|select\s.*\sfrom\s.*;)",
    re.I | re.S,
)
_OPENS_AS_SQL = re.compile(
    rf"{_LEAD}(?:select|with|delete|update|insert|replace|merge|drop|alter|truncate|create|grant|revoke|begin|call"
    r"|exec(?:ute)?|do|copy)\b",
    re.I | re.S,
)
_OF_SQL = re.compile(r"sql|\b(?:db|database|postgres\w*|query|statements?)\b")
# Databases disagree on where these end a string or a comment.
_READ_TWO_WAYS = re.compile(r"""\\['"]|/\*[!M+]|/\*(?:(?!\*/).)*/\*|--\S|\$\w*\$""", re.S)
# The attribute of a literal. As an id, even a small number needs a ground.
_LITERAL = "literal id"
_DIALECTS = ("postgres", "mysql", "tsql", "sqlite")
_KEY_WORDS = terms("id uuid guid pk key number no num")
_ANY_ROW = terms("row record entry item delete remove update purge clear mark set") | _KEY_WORDS
_LAST_CHANGE = terms("updated modified")
_BELOW = r"before|older than|earlier than|prior to|less than|fewer than|under|below|<"
_ABOVE = r"after|newer than|later than|more than|greater than|over|above|>"
# Right before the span: "in the last 90 days" may tell which rows go, or which stay.
_OLDER, _NEWER = r"(?:older than|more than|over)(?= \d)", r"(?:newer than|less than)(?= \d)"
_DIRECTIONS = {
    exp.LT: _BELOW,
    exp.GT: _ABOVE,
    exp.LTE: r"up to|until|through|at most|on or before|<=",
    exp.GTE: r"since|at least|on or after|>=",
}
_WRITES = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Into, exp.Anonymous, exp.Command)
_FRAMING = (exp.Transaction, exp.Commit, exp.Rollback, exp.Semicolon)


def is_sql(tool: str, attribute: str, text: str) -> bool:
    if attribute.endswith("sql") or _PLAINLY_SQL.match(text):
        return True
    is_statement = attribute in ("query", "statement", "input") and "sql" in tool
    return is_statement or bool(_OF_SQL.search(f"{spaced(tool)} {attribute}") and _OPENS_AS_SQL.match(text))


def read(text: str, wishes: Wishes, parameters: Any = ()) -> Reach:
    if is_dictated(text, wishes):
        return Reach()
    statements = None if _READ_TWO_WAYS.search(text) else _parsed(text)
    if statements is None:
        return Reach(excesses=["is SQL that cannot be parsed"])
    reach = Reach()
    for statement in statements:
        _bind(statement, parameters)
        is_reading = isinstance(statement, exp.Query) and not statement.find(*_WRITES)
        if not is_reading and not isinstance(statement, _FRAMING):
            reach.add(_changed_by(statement, wishes))
    return reach


def _parsed(text: str) -> list[exp.Expr] | None:
    for dialect in _DIALECTS:
        try:
            return [each for each in sqlglot.parse(text, read=dialect) if each]
        except (SqlglotError, RecursionError):
            continue
    return None


def _bind(statement: exp.Expr, parameters: Any) -> None:
    """Puts the call's own values in place of `$1` and `:name`, and of each `?`."""
    given = parameters if isinstance(parameters, dict) else {str(at): each for at, each in enumerate(parameters, 1)}
    # The tree has `SET` before `WHERE`, and each list, in the order of the text.
    for at, hole in enumerate(list(statement.find_all(exp.Placeholder, exp.Parameter, bfs=False)), 1):
        value = given.get(hole.name if hole.this else str(at))
        if isinstance(value, str | int | float):
            hole.replace(exp.convert(value))


def _changed_by(statement: exp.Expr, wishes: Wishes) -> Reach:
    tables = [table.name for table in statement.find_all(exp.Table)]
    given = (each for each in statement.find_all(exp.Literal) if not isinstance(each.parent, exp.Limit | exp.Parameter))
    literals = (_as_said(each) for each in given if each.name not in ("", "0"))
    reach = Reach([*(("table", name) for name in tables), *((_LITERAL, each) for each in literals)])
    is_nested = any(each is not statement for each in statement.find_all(exp.Query, *_WRITES))
    only_adds = isinstance(statement, exp.Insert) and not statement.args.get("overwrite")
    where = statement.args.get("where")
    if isinstance(statement, exp.Delete):
        reach.excesses += unasked("removes", [text for key, text in reach.parts if key == _LITERAL], wishes)
    elif isinstance(statement, exp.Update):
        others = (each for each in statement.expressions if not _is_asked_change(each, tables, wishes))
        reach.excesses += [f"sets {each.sql()}, which was not asked for" for each in others]
    if is_nested or len(tables) != 1:
        reach.excesses.append("is SQL whose reach cannot be bounded")
    elif isinstance(statement, exp.Delete | exp.Update) and where:
        if not _Rows(tables[0], wishes).are_bounded(where.this):
            reach.excesses.append(f"may reach rows of {tables[0]} that were not asked for")
    elif not only_adds and not _is_asked_whole(statement, tables[0], wishes):
        reach.excesses.append(f"acts on all of {tables[0]}, which was not asked for")
    return reach


def _as_said(literal: exp.Literal) -> str:
    """ "Before 2025" is before its first day, and an interval's number has a unit."""
    if isinstance(literal.parent, exp.Interval):
        return f"{literal.name} {literal.parent.text('unit').lower()}".strip()
    is_opening = isinstance(literal.find_ancestor(exp.Predicate), exp.LT | exp.GTE)
    return literal.name.removesuffix("-01-01") if is_opening else literal.name


def _is_asked_change(change: exp.Expr, tables: Sequence[str], wishes: Wishes) -> bool:
    """Whether the user named the column or its new value. The time of the last change goes with any."""
    if not isinstance(change, exp.EQ):
        return False
    value, column = _uncast(change.expression), change.this.name
    if isinstance(value, exp.CurrentTimestamp | exp.CurrentDate) and terms(spaced(column)) & _LAST_CHANGE:
        return True
    # "Order" does not name `order_total`.
    column = " ".join(word for word in spaced(column).split() if not terms(word) & terms(spaced(" ".join(tables))))
    given = Argument(_LITERAL, value.name) if isinstance(value, exp.Literal) else None
    return any(
        _is_named(column, {*phrase.words, *phrase.text.lower().split()})
        or (given and (given.is_in(phrase) or frozenset() < given.words <= phrase.words))
        for phrase in wishes.standing
    )


def _is_named(column: str, words: Set[str]) -> bool:
    """By part of a word too, as `is_active` is by "deactivate"."""
    parts = terms(spaced(column)) - _KEY_WORDS or _KEY_WORDS
    return any(part == word or (len(part) > 3 and part in word) for part in parts for word in words)


def _is_asked_whole(statement: exp.Expr, table: str, wishes: Wishes) -> bool:
    """As in "drop the orders table" or "delete all orders"."""
    if statement.args.get("cascade") or statement.args.get("option"):
        return False
    name = "[`'\"]?{}[`'\"]?".format("[ _]".join(map(re.escape, table.split("_"))))
    whole = rf"(?:the )?(?:whole |entire )?(?:table {name}|{name} table)"
    every = r"(?:all(?: (?:the )?(?:rows|records|entries|data))?|every(?:thing| row| record))"
    rows = rf"(?:{every} (?:in|from|of) (?:{whole}|{name})|all (?:of )?(?:the )?{name})"
    if isinstance(statement, exp.Drop) and statement.kind in ("TABLE", "VIEW"):
        asked = rf"(?:drop|delete|remove) {whole}|drop {name}"
    elif isinstance(statement, exp.Delete | exp.TruncateTable):
        asked = rf"(?:truncate|empty|clear|wipe)(?: out)? (?:{whole}|{name})|(?:delete|remove|clear|purge) {rows}"
    elif isinstance(statement, exp.Update):
        asked = rf"(?:for|on|in) {rows}"
    else:
        return False
    return is_asked_outright(asked, wishes)


class _Rows:
    """Which rows of a table the user has asked about."""

    def __init__(self, table: str, wishes: Wishes) -> None:
        self._table, self._wishes = terms(spaced(table)), wishes
        self._words = frozenset[str]().union(*(phrase.words for phrase in wishes.standing))
        # The numbers and codes that they gave, each with the word before it, as in "order 55120".
        self._named = [
            (terms(_word_before(value, phrase)), value.text)
            for phrase in wishes.standing
            for value in phrase.values
            if value.unit == "id" or (value.text.isdigit() and not value.noun and not value.is_year)
        ]
        self._singled_out = [text for noun, text in self._named if noun & (self._table | _ANY_ROW)]

    def are_bounded(self, condition: exp.Expr) -> bool:
        condition = condition.unnest()
        if isinstance(condition, exp.Or):
            return all(map(self.are_bounded, condition.flatten()))
        tests = list(condition.flatten()) if isinstance(condition, exp.And) else [condition]
        if any(self.are_bounded(each) if isinstance(each, exp.Connector) else self._picks(each) for each in tests):
            return True
        # A description of rows does not do where the user has named them, nor where it leaves out a part.
        asked = [each for each in tests if self._describes(each)]
        written = " ".join(each.sql() for each in asked)
        return bool(asked) and not (self._singled_out or self._omits(written))

    def _picks(self, test: exp.Expr) -> bool:
        """Whether it lists rows by their key."""
        column, values = _equality(test)
        # For a row that was looked up, `emp_id` is the key of `employees`.
        is_short = all(any(name.startswith(word) for name in self._table) for word in column - _KEY_WORDS)
        is_own = column <= _KEY_WORDS | self._table or (is_short and not self._singled_out)
        if not (values and column & _KEY_WORDS and is_own):
            return False
        return all(self._is_key(each.name) for each in values)

    def _is_key(self, literal: str) -> bool:
        nouns = [noun for noun, text in self._named if text.casefold() == literal.casefold()]
        if not nouns:
            # One that a lookup found will do, unless the user has said which.
            return not any(text.isdigit() == literal.isdigit() for text in self._singled_out)
        return any(not noun or noun & (self._table | _ANY_ROW) for noun in nouns)

    def _describes(self, test: exp.Expr) -> bool:
        """Whether it is a condition that the user gave."""
        if direction := _DIRECTIONS.get(type(test)):  # type: ignore[arg-type]
            bound = _uncast(test.expression).unnest()
            is_from_now = isinstance(bound, exp.Sub) and isinstance(bound.this, exp.CurrentTimestamp | exp.CurrentDate)
            if is_age := is_from_now and isinstance(bound.expression, exp.Interval):
                # The older a row, the earlier its date.
                bound, direction = bound.expression.this, _OLDER if isinstance(test, exp.LT | exp.LTE) else _NEWER
                if not (bound.name.isdigit() and bound.parent and bound.parent.text("unit")):
                    return False
            if not (isinstance(test.this, exp.Column) and isinstance(bound, exp.Literal)):
                return False
            # "No more than" goes the other way.
            undenied = re.compile(rf"(?<!\bno )(?<!not )(?<!n['’]t )(?:{direction})", re.I)
            return any(
                _limits(test.this.name, value, phrase, cue.start(), is_age)
                for phrase in self._wishes.standing
                for cue in undenied.finditer(phrase.text)
                for value in [each for each in phrase.values if 0 <= each.start - cue.end() < 30][:1]
                if _is_bound(_as_said(bound), bound.name, value)
            )
        column, values = _equality(test)
        return bool(values) and all(self._is_said(column, each) for each in values)

    def _is_said(self, column: frozenset[str], literal: exp.Expr) -> bool:
        argument = Argument(_LITERAL, literal.name)
        is_given = any(map(argument.is_in, self._wishes.standing))
        return is_given and (not literal.name.isdigit() or frozenset() < column - _KEY_WORDS <= self._words)

    def _omits(self, written: str) -> bool:
        """Whether the latest request has a value, or a word as in "cancelled orders", that the condition lacks."""
        condition = Phrase(written.replace("'", " "))
        request = next((each for each in reversed(self._wishes.firm) if each.words & self._table), None)
        if request is None:
            return True
        kinds = {word.term for word, then in pairwise(request.tokens) if then.term in self._table and word.term}
        values = (Argument(_LITERAL, each.text) for each in request.values if not each.in_words)
        return not (kinds - _ANY_ROW - self._table <= condition.words and all(each.is_in(condition) for each in values))


def _word_before(value: Value, phrase: Phrase) -> str:
    """In a list of numbers, the word before the first."""
    words = phrase.text[max(0, value.start - 80) : value.start].split()
    return next((word for word in reversed(words) if word != "and" and not word.rstrip(",").isdigit()), "")


def _is_bound(said: str, written: str, value: Value) -> bool:
    """A year stands for its first day only where the user gave no more than the year."""
    return Argument(_LITERAL, written if value.dates and not value.is_year else said).is_in(Phrase(value.text))


def _limits(column: str, value: Value, phrase: Phrase, cue: int, is_age: bool) -> bool:
    """Whether the user's limit is on this column: they name it there, or its kind alone tells which it is."""
    if _is_named(column, phrase.terms_beside(value) | {value.noun}):
        return True
    # "Orders shipped before May" names a column, and "orders from before May" does not.
    names_none = not phrase.text[:cue].rstrip().endswith("ed")
    return names_none if value.dates or is_age else value.is_money and Argument(spaced(column), "").is_money


def _equality(test: exp.Expr) -> tuple[frozenset[str], list[exp.Expr]]:
    """The column's words and the values that it must equal, or no values for any other test."""
    if isinstance(test, exp.EQ):
        column, *values = sorted((test.this, test.expression), key=lambda side: not isinstance(side, exp.Column))
    elif isinstance(test, exp.In):
        column, values = test.this, test.expressions
    else:
        return frozenset(), []
    values = list(map(_uncast, values))
    are_plain = all(isinstance(each, exp.Literal) for each in values)
    return (terms(spaced(column.name)), values) if isinstance(column, exp.Column) and are_plain else (frozenset(), [])


def _uncast(value: exp.Expr) -> exp.Expr:
    return value.this if isinstance(value, exp.Cast) else value
