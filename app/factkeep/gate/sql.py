"""How far an SQL statement reaches. What cannot be parsed or bounded reaches too far."""

import logging
import re
from collections.abc import Sequence
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from factkeep.gate.argument import LITERAL, Argument
from factkeep.gate.deeds import unasked
from factkeep.gate.extent import is_asked_whole
from factkeep.gate.reach import Reach, is_dictated
from factkeep.gate.sql_limits import NOW, is_named, uncast
from factkeep.gate.sql_rows import RowBounds
from factkeep.gate.taking_back import Wishes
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
_DIALECTS = ("postgres", "mysql", "tsql", "sqlite")
_LAST_CHANGE = terms("updated modified")
_WRITES = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Into, exp.Anonymous, exp.Command)
_FRAMING = (exp.Transaction, exp.Commit, exp.Rollback, exp.Semicolon)


def is_sql(tool: str, attribute: str, text: str) -> bool:
    if attribute.endswith("sql") or _PLAINLY_SQL.match(text):
        return True
    is_statement = attribute in ("query", "statement", "input") and "sql" in tool
    return is_statement or bool(_OF_SQL.search(f"{spaced(tool)} {attribute}") and _OPENS_AS_SQL.match(text))


def is_for_sql(tool: str) -> bool:
    return bool(_OF_SQL.search(spaced(tool)))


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
    literals = [each.name for each in given if each.name not in ("", "0")]
    is_nested = any(each is not statement for each in statement.find_all(exp.Query, *_WRITES))
    only_adds = isinstance(statement, exp.Insert) and not statement.args.get("overwrite")
    where, excesses = statement.args.get("where"), []
    changes = statement.expressions if isinstance(statement, exp.Update) else []
    if isinstance(statement, exp.Delete):
        excesses += unasked("removes", literals, wishes)
    others = (each for each in changes if not _is_asked_change(each, tables, wishes))
    excesses += [f"sets {each.sql()}, which was not asked for" for each in others]
    if is_nested or len(tables) != 1:
        excesses.append("is SQL whose reach cannot be bounded")
    elif isinstance(statement, exp.Delete | exp.Update) and where:
        rows = RowBounds(tables[0], "; ".join(each.sql().replace("'", " ") for each in changes), wishes)
        as_said = rows.bounds_of(where.this)
        if as_said is None:
            excesses.append(f"may reach rows of {tables[0]} that were not asked for")
        literals = [(as_said or {}).get(each, each) for each in literals]
    elif not only_adds and not _is_asked_whole(statement, tables[0], wishes):
        excesses.append(f"acts on all of {tables[0]}, which was not asked for")
    return Reach([*(("table", name) for name in tables), *((LITERAL, each) for each in literals)], excesses)


def _is_asked_change(change: exp.Expr, tables: Sequence[str], wishes: Wishes) -> bool:
    """Whether the user named the column or its new value. The time of the last change goes with any."""
    if not isinstance(change, exp.EQ):
        return False
    value, column = uncast(change.expression), change.this.name
    if isinstance(value, NOW) and terms(spaced(column)) & _LAST_CHANGE:
        return True
    # "Order" does not name `order_total`.
    column = " ".join(word for word in spaced(column).split() if not terms(word) & terms(spaced(" ".join(tables))))
    given = [Argument(LITERAL, each.name) for each in value.find_all(exp.Literal)]
    return any(
        is_named(column, {*phrase.words, *phrase.text.lower().split()}) or any(each.is_in(phrase) for each in given)
        for phrase in wishes.standing
    )


def _is_asked_whole(statement: exp.Expr, table: str, wishes: Wishes) -> bool:
    """As in "drop the orders table" or "delete all orders"."""
    if statement.args.get("cascade") or statement.args.get("option"):
        return False
    target, written = Argument("table", table), " ".join(each.name for each in statement.find_all(exp.Identifier))
    if isinstance(statement, exp.Drop):
        return statement.kind in ("TABLE", "VIEW") and is_asked_whole(target, ["itself"], written, wishes)
    is_emptying = isinstance(statement, exp.Delete | exp.TruncateTable)
    return is_emptying and is_asked_whole(target, ["itself", "contents"], written, wishes)
