"""The sums and means that anyone would take of a result."""

import re
from collections.abc import Iterator
from dataclasses import replace

from factkeep.evidence.results import Result
from factkeep.text.value import Value, amount

# Marks a mean, as what it is per.
MEAN = "row"
_QUANTITY = re.compile(r"\b(?:qty|quantity|units|shares|nights|hours)$")
_MOST_LINES = 12


def totals_in(result: Result) -> Iterator[Value]:
    columns: dict[tuple[str, str], list[float]] = {}
    for record, facts in zip(result.records, result.groups, strict=False):
        for fact in facts:
            if fact.attribute and len(fact.values) == 1 and fact.values[0].kind == "amount":
                columns.setdefault((record.path, fact.attribute), []).append(fact.values[0].figures[0])
    for figures in columns.values():
        if len(figures) > 1:
            yield from (amount(sum(figures)), replace(amount(sum(figures) / len(figures)), per=MEAN))
    yield from _line_totals(columns)
    # Printed output has no columns, but "57 passed" and "12 passed" count one thing.
    counts: dict[str, list[float]] = {}
    for value in (each for fact in result.facts for each in fact.values if each.kind == "amount" and each.noun):
        counts.setdefault(value.noun, []).append(value.figures[0])
    yield from (amount(sum(figures)) for figures in counts.values() if len(figures) > 1)


def _line_totals(columns: dict[tuple[str, str], list[float]]) -> Iterator[Value]:
    """Each line of a cart or an invoice is its quantity times its price."""
    for (path, attribute), counts in columns.items():
        for (other, name), prices in columns.items() if _QUANTITY.search(attribute) else ():
            if other == path and re.search(r"price|cost|rate", name) and len(prices) == len(counts):
                lines = [count * price for count, price in zip(counts, prices, strict=True)]
                yield from map(amount, (sum(lines), *lines[:_MOST_LINES]))
