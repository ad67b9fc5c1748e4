"""Tells when a value from one row of a result is given for another: one flight's price for another flight."""

import re

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.evidence.rows import Cell, Row, Rows, is_same
from factkeep.text.clauses import Clause
from factkeep.text.phrase import Phrase
from factkeep.text.reading import Sentence
from factkeep.text.value import QUANTITIES, Value
from factkeep.text.words import terms
from factkeep.verifier.subjects import LIGHT

_OF_ALL = re.compile(r"\b(?:\w+est|another|other|others|next|also|alternativ\w+|second|total|range|from|else)\b", re.I)


def taken_from_another_row(value: Value, clause: Clause, sentence: Sentence, evidence: Evidence) -> Fact | None:
    """The fact that the reply should have given, where it names one row and gives a value found only in others."""
    last = next(evidence.rows.holding(value), None)
    if last is None or not _is_reading(value, clause, last.result, evidence):
        return None
    result = last.result
    named = _rows_meant(value, clause, sentence, last, evidence.rows)
    if not named or any(_holds(fact, value) for row in named for fact in row):
        return None
    holding = list(evidence.rows.holding(value))
    if any(not fact.attribute for _, _, fact in holding):
        return None
    others = clause.terms - {key for row in named for key in row[0].about_terms}
    is_also_named = any(holder[0].about_terms & others for _, holder, _ in holding)
    if is_also_named or any(_same_subject(row, holder) for row in named for _, holder, _ in holding):
        return None
    attributes = {fact.attribute for each, _, fact in holding if each is result}
    return next((fact for row in named for fact in row if fact.attribute in attributes), None)


def _holds(phrase: Phrase, value: Value) -> bool:
    return any(is_same(value, each) for each in phrase.values)


def _is_reading(value: Value, clause: Clause, result: Result, evidence: Evidence) -> bool:
    """Whether the value can only have been read off a row: it was not asked for, and does not count rows."""
    counts_rows = (
        value.kind == "amount" and not value.unit and value.figures[0] in range(max(result.list_sizes, default=0) + 1)
    )
    is_field = value.kind in QUANTITIES or value.unit == "phone"
    return (
        is_field
        and clause.states(value)
        and not (value.hedge or counts_rows or evidence.rows.was_passed(value))
        and not any(_holds(said.phrase, value) for said in evidence.said[-6:])
    )


def _rows_meant(value: Value, clause: Clause, sentence: Sentence, cell: Cell, rows: Rows) -> list[Row]:
    result = cell.result
    spoken = Phrase(" ".join(part.text for part in sentence.clauses)) if sentence.kind == "prose" else clause
    if named := rows.named(clause, result, value) or rows.named(spoken, result, value):
        # Among one airline's flights, the other figures in the sentence say which is meant.
        others = [each for each in spoken.values if each.kind != value.kind or each.unit != value.unit]
        is_single = len(others) == len(spoken.values) - 1
        if not (others and is_single):
            return named
        fits = [sum(any(_holds(fact, each) for fact in row) for each in others) for row in named]
        best = max(fits)
        return [row for row, fit in zip(named, fits, strict=True) if fit == best]
    # Only a clause about the field itself, as "Price: $40" is, goes on about the row before.
    has_own_subject = clause.names or clause.subject - LIGHT - terms(cell.fact.attribute)
    if value.kind == "date" or has_own_subject or _OF_ALL.search(clause.text):
        return []
    for phrase in clause.context[:6]:
        if named := rows.named(phrase, result, value):
            return named
        if phrase.names & phrase.subject or _OF_ALL.search(phrase.text):
            break
    return []


def _same_subject(row: Row, other: Row) -> bool:
    return bool(row[0].about) and row[0].about == other[0].about and row[0].attribute != other[0].attribute
