"""Finds the record of a tool's result that a row of the reply copies, cell for cell."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.text.records import Field, Record
from factkeep.text.values import find_values
from factkeep.text.words import spaced, terms

_MOST_ALIKE = 16


class Copies:
    def __init__(self, results: Iterable[Result]) -> None:
        self._by_text: defaultdict[str, list[tuple[Result, Record, list[Fact]]]] = defaultdict(list)
        for result in results:
            for record, facts in zip(result.records, result.groups, strict=False):
                for text in {_folded(field.value) for field in record.fields}:
                    self._by_text[text].append((result, record, facts))

    def original(self, row: Record) -> list[Fact]:
        """Its facts, or none where a cell is not in the field that its header names."""
        holding = filter(None, (self._by_text.get(_folded(cell.value)) for cell in row.fields))
        for result, record, facts in min(holding, key=len, default=[])[-_MOST_ALIKE:]:
            is_about_it = bool(row.naming) or _folded(row.subject) == _folded(record.subject)
            if is_about_it and all(_is_copied(cell, record, result) for cell in row.fields):
                return facts
        return []


def _is_copied(cell: Field, record: Record, result: Result) -> bool:
    # Under `list_orders`, "Order total" is the total, and "Order" is the id.
    header, implied = _header(cell.attribute), result.name_terms | _header(record.path)
    named = [each for each in record.fields if header - implied <= _header(each.attribute)]
    if header <= implied:
        named = [each for each in named if header & _header(each.attribute)] or list(record.naming)
    exact = [each for each in named if _header(each.attribute) == header] or named
    # "Price" could be the old or the new one. Any of a list's items will do, and either a name or an id.
    is_clear = len({each.attribute for each in exact}) == 1 or all(each in record.naming for each in exact)
    return is_clear and any(_is_same(cell.value, each.value) for each in exact)


def _is_same(said: str, known: str) -> bool:
    if _folded(said) == _folded(known):
        return True
    ours, theirs = find_values(said), find_values(known)
    if [value.text for value in (*ours, *theirs)] != [said, known] or not ours or not theirs:
        return False
    one, other = ours[0], theirs[0]
    # A bare number is shown with the currency that the reader expects.
    is_priced = one.is_money and not other.unit and one.figures == other.figures
    return one.kind == other.kind and one.per == other.per and (is_priced or one.key == other.key)


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split()).removeprefix("#")


@lru_cache(maxsize=1024)
def _header(name: str) -> frozenset[str]:
    return terms(spaced(name))
