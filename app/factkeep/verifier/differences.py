"""What it costs to swap one thing for another, where a result lists too many prices to allow any sum of them."""

from collections.abc import Iterable
from itertools import combinations

from propcache.api import cached_property

from factkeep.evidence.evidence import Evidence
from factkeep.text.clauses import Clause
from factkeep.text.value import Value

_MOST_IN_PLAY = 40
_MOST_SWAPS = 12
_SHORTEST_NAME = 4


def _cents(value: Value) -> int:
    """Zero for a whole amount. Only the cents make a match unlikely to be chance."""
    cents = round(100 * abs(value.figures[0])) if value.kind == "amount" else 0
    return cents if cents % 100 else 0


class Differences:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def explain(self, value: Value, shown: Iterable[Value], clause: Clause) -> bool:
        """One price is shown or its row is named; the other is shown, named, or in a list with the first."""
        if not (wanted := _cents(value)):
            return False
        evidence = self._evidence
        spoken = (phrase.text for phrase in (clause, *clause.context))
        talk = " ".join((*spoken, *(each.call.arguments for each in evidence.this_turn if each.is_act)))
        starts = {talk[at : at + _SHORTEST_NAME] for at in range(len(talk))}
        rows = sorted(each for start in starts for each in self._by_start.get(start, ()))
        named = (price for _, name, price in rows if name in talk)
        in_play = list(dict.fromkeys(filter(None, (*named, *map(_cents, shown)))))[-_MOST_IN_PLAY:]
        gaps = {abs(one - other) for one, other in combinations(in_play, 2)}
        return wanted in gaps or any(self._is_gap_from(price, wanted) for price in in_play[-_MOST_SWAPS:])

    def _is_gap_from(self, price: int, gap: int) -> bool:
        return any(price in prices and (price - gap in prices or price + gap in prices) for prices in self._lists)

    @cached_property
    def _lists(self) -> list[set[int]]:
        return [{_cents(v) for fact in each.facts for v in fact.values} - {0} for each in self._evidence.found[-12:]]

    @cached_property
    def _by_start(self) -> dict[str, list[tuple[int, str, int]]]:
        found: dict[str, list[tuple[int, str, int]]] = {}
        for at, (name, price) in enumerate(self._named):
            found.setdefault(name[:_SHORTEST_NAME], []).append((at, name, price))
        return found

    @cached_property
    def _named(self) -> list[tuple[str, int]]:
        """Each price under each name or id of its row."""
        return [
            (field.value, cents)
            for result in self._evidence.found[-12:]
            for record, facts in zip(result.records, result.groups, strict=False)
            for cents in filter(None, (_cents(value) for fact in facts for value in fact.values))
            for field in record.naming
            if len(field.value) >= _SHORTEST_NAME
        ]
