"""Conditions on exchanges, in SQL that both databases answer from their indexes."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, get_args

from sqlalchemy import JSON, ColumnElement, Text, cast, column, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection
from sqlalchemy.sql.selectable import TableValuedAlias

from factkeep.store.db.searching import contains
from factkeep.store.schema import tables
from factkeep.store.schema.tables import marks
from factkeep.verifier.finding import Verdict

VERDICTS: tuple[str, ...] = get_args(Verdict)
NOT_PASSED = tuple(verdict for verdict in VERDICTS if verdict != "passed")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXCHANGES = tables.exchanges.c


def first_id_at(moment: datetime) -> str:
    """An id starts with its time, so a period is a range of ids."""
    return f"exc_{min(max(0, (moment - EPOCH) // timedelta(microseconds=1)), 16**14 - 1):014x}"


def during(since: datetime | None, until: datetime | None, ids: Any = _EXCHANGES.id) -> list[ColumnElement[bool]]:
    return [*([ids >= first_id_at(since)] if since else []), *([ids < first_id_at(until)] if until else [])]


def detail(connection: AsyncConnection) -> ColumnElement[Any]:
    if connection.dialect.name == "sqlite":
        return _EXCHANGES.detail
    # PostgreSQL stores a document with an escaped NUL, but refuses to read any field of it.
    return cast(func.replace(cast(_EXCHANGES.detail, Text), "\\u0000", "\\ufffd"), JSON)


class Findings(NamedTuple):
    """An exchange's findings as rows."""

    rows: TableValuedAlias
    check: ColumnElement[str]
    belief_id: ColumnElement[str]
    action: ColumnElement[str]
    quote: ColumnElement[str]


def findings(connection: AsyncConnection) -> Findings:
    if connection.dialect.name == "sqlite":
        listed = func.json_each(detail(connection), "$.findings")
    else:
        listed = func.json_array_elements(detail(connection)["findings"])
    rows = listed.table_valued(column("value", JSON), name="finding", joins_implicitly=True)
    return Findings(rows, *(rows.c.value[name].as_string() for name in Findings._fields[1:]))


def _any(each: Findings, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return select(each.check).select_from(each.rows).where(*conditions).correlate(tables.exchanges).exists()


def _mentions(connection: AsyncConnection, word: str) -> ColumnElement[bool]:
    each = findings(connection)
    labels = (detail(connection)[name].as_string() for name in ("model", "key_label", "error_message"))
    named = (contains(text, word) for text in (_EXCHANGES.user_name, *labels))
    is_quoted = _EXCHANGES.verdict.in_(NOT_PASSED) & _any(each, contains(each.quote, word))
    return or_(_EXCHANGES.id == word, _EXCHANGES.conversation == word, *named, is_quoted)


@dataclass(frozen=True)
class Wanted:
    verdict: str | None = None
    flagged: bool = False
    check: str | None = None
    action: str | None = None
    q: str | None = None
    mark: Literal["right", "wrong", "none"] | None = None
    user: str | None = None
    conversation: str | None = None
    belief_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    def conditions(self, connection: AsyncConnection) -> list[ColumnElement[bool]]:
        equal = {"verdict": self.verdict, "user_name": self.user, "conversation": self.conversation}
        conditions = [_EXCHANGES[name] == value for name, value in equal.items() if value]
        conditions += during(self.since, self.until)
        conditions += [_mentions(connection, word) for word in (self.q or "").split()]
        if self.action:
            each = findings(connection)
            is_it = [each.action == self.action, *([each.check == self.check] if self.check else [])]
            conditions += [_EXCHANGES.verdict.in_(NOT_PASSED), _any(each, *is_it)]
        if self.belief_id:
            holding = select(tables.belief_sets.c.digest).where(tables.belief_sets.c.belief_id == self.belief_id)
            conditions.append(or_(_EXCHANGES.injected_set.in_(holding), _EXCHANGES.weighed_set.in_(holding)))
        if self.mark in ("right", "wrong"):
            marked = select(marks.c.exchange_id).where(marks.c.mark == self.mark)
            conditions.append(
                _EXCHANGES.id.in_(marked.where(marks.c.check_name == self.check) if self.check else marked)
            )
        elif self.check or self.mark:
            conditions += [_EXCHANGES.verdict.in_(NOT_PASSED), self._has_finding(connection)]
        elif self.flagged:
            conditions.append(_EXCHANGES.verdict.in_(NOT_PASSED))
        elif connection.dialect.name == "sqlite" and not any(equal.values()):
            # SQLite then reads one page of each verdict, where it would otherwise sort the whole project.
            conditions.append(_EXCHANGES.verdict.in_(VERDICTS))
        return conditions

    def _has_finding(self, connection: AsyncConnection) -> ColumnElement[bool]:
        each = findings(connection)
        found = select(func.count()).select_from(each.rows)
        marked = select(func.count()).select_from(marks).where(marks.c.exchange_id == _EXCHANGES.id)
        if self.check:
            found, marked = found.where(each.check == self.check), marked.where(marks.c.check_name == self.check)
        return found.correlate(tables.exchanges).scalar_subquery() > (marked.scalar_subquery() if self.mark else 0)
