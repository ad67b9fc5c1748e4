"""Tells when a value from one row of a result is given for another: one flight's price for another flight."""

import re
from collections import Counter
from collections.abc import Sequence

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.text.clauses import Clause
from factkeep.text.phrase import Phrase
from factkeep.text.reading import Sentence
from factkeep.text.value import Value, agrees

Row = Sequence[Fact]

_OF_ALL = re.compile(r"\b(?:\w+est|another|other|others|next|also|alternativ\w+|second|total|range|from|else)\b", re.I)


def taken_from_another_row(value: Value, clause: Clause, sentence: Sentence, evidence: Evidence) -> Fact | None:
    """The fact that the reply should have given, where it names one row and gives a value found only in others."""
    holding = [
        (result, row, fact)
        for result in evidence.results
        for row in result.groups
        for fact in row
        if _holds(fact, value)
    ]
    if (
        not holding
        or not _is_reading(value, clause, holding[-1][0], evidence)
        or any(not fact.attribute for _, _, fact in holding)
    ):
        return None
    result = holding[-1][0]
    named = _rows_meant(value, clause, sentence, result)
    is_also_named = any(
        holder[0].about_terms & clause.terms - {key for row in named for key in row[0].about_terms}
        for _, holder, _ in holding
    )
    if is_also_named or any(row is holder or _same_subject(row, holder) for row in named for _, holder, _ in holding):
        return None
    attributes = {fact.attribute for each, _, fact in holding if each is result}
    return next((fact for row in named for fact in row if fact.attribute in attributes), None)


def _holds(phrase: Phrase, value: Value) -> bool:
    return any(
        agrees(value, each) and (len(each.figures) < 2 or each.kind != "amount" or value.figures[0] in each.figures)
        for each in phrase.values
    )


def _is_reading(value: Value, clause: Clause, result: Result, evidence: Evidence) -> bool:
    """Whether the value can only have been read off a row: it was not asked for, and does not count rows."""
    asked = (
        *(said.phrase for said in evidence.said[-6:]),
        *(p for each in evidence.results for p in each.argument_phrases),
    )
    counts_rows = (
        value.kind == "amount" and not value.unit and value.figures[0] in range(max(result.list_sizes, default=0) + 1)
    )
    is_field = value.kind in ("amount", "time", "date") or value.unit == "phone"
    return (
        is_field
        and clause.states(value)
        and not (value.hedge or counts_rows or any(_holds(phrase, value) for phrase in asked))
    )


def _rows_meant(value: Value, clause: Clause, sentence: Sentence, result: Result) -> list[Row]:
    spoken = Phrase(" ".join(part.text for part in sentence.clauses)) if sentence.kind == "prose" else clause
    if named := _rows_named(clause, result, value) or _rows_named(spoken, result, value):
        # Among one airline's flights, the other figures in the sentence say which is meant.
        others = [each for each in spoken.values if each.kind != value.kind or each.unit != value.unit]
        is_single = len(others) == len(spoken.values) - 1
        fits = [sum(any(_holds(fact, each) for fact in row) for each in others) * is_single for row in named]
        return [row for row, fit in zip(named, fits, strict=True) if fit == max(fits)]
    # Rows with no name, such as buses, are told apart by a time given just before.
    recent = [spoken, *(phrase for phrase in clause.context[:2] if isinstance(phrase, Clause))]
    times = [each for phrase in recent for each in phrase.values if each.kind == "time"]
    if value.is_money and len({each.key for each in times}) == 1 and sum(each.is_money for each in spoken.values) == 1:
        return [row for row in result.groups if any(_holds(fact, times[0]) for fact in row)]
    if value.kind == "date" or clause.names or _OF_ALL.search(clause.text):
        return []
    for phrase in clause.context[:6]:
        if named := _rows_named(phrase, result, value):
            return named
        if phrase.names & phrase.subject or _OF_ALL.search(phrase.text):
            break
    return []


def _same_subject(row: Row, other: Row) -> bool:
    return bool(row[0].about) and row[0].about == other[0].about and row[0].attribute != other[0].attribute


def _rows_named(phrase: Phrase, result: Result, apart_from: Value) -> list[Row]:
    """The rows that a phrase points to by a name or an id that few rows share."""
    rows = [row for row in result.groups if row]
    shared = Counter(fact.text for row in rows for fact in row)
    said = f" {' '.join(phrase.text.lower().split())} "
    scored = []
    for row in rows:
        labels = {
            fact.text.partition(": ")[2].lower()
            for fact in row
            if fact.attribute and shared[fact.text] < len(rows) and _is_label(fact)
        }
        labels = {
            label
            for label in labels
            if label in said and Phrase(label).words <= phrase.words and label != apart_from.text.lower()
        }
        scored.append((labels, row))
    # "Hotel Rex" is also found inside "Hotel Rex Annex", and names no row there.
    return [row for labels, row in scored if labels and not any(labels < others for others, _ in scored)]


def _is_label(fact: Fact) -> bool:
    text = fact.text.partition(": ")[2]
    return (
        len(text) > 2
        and text != text.lower()
        and any(character.isalpha() for character in text)
        and not any(each.kind in ("date", "time") for each in fact.values)
    )
