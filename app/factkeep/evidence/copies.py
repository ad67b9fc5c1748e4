"""Finds the record of a tool's result that a row of the reply copies, cell for cell."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from propcache.api import cached_property

from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.text.records import Field, Record
from factkeep.text.values import find_values
from factkeep.text.words import WORD, spaced, stem, terms

_MOST_RESULTS = 32
_MOST_ALIKE = 16


class Original:
    def __init__(self, result: Result, record: Record, facts: list[Fact], names_a_currency: bool) -> None:
        self.result, self.record, self.facts = result, record, facts
        self._names_a_currency = names_a_currency

    def has(self, row: Record) -> bool:
        """Each cell is in the field that its header names. Under `list_orders`, "Order" names the id too."""
        if not row.naming and _folded(row.subject) != _folded(self.record.subject):
            return False
        names = {_folded(each.value) for each in self.record.naming}
        return all(
            self._holds(cell) or (cell in row.naming and not self._key(cell) and _folded(cell.value) in names)
            for cell in row.fields
        )

    def _holds(self, cell: Field) -> bool:
        known = self._by_key.get(self._key(cell), {})
        if _folded(cell.value) in known:
            return True
        return len(known) == 1 and _is_same(cell.value, next(iter(known.values())), not self._names_a_currency)

    @cached_property
    def _by_key(self) -> dict[frozenset[str], dict[str, str]]:
        found: dict[frozenset[str], dict[str, str]] = {}
        for field in self.record.fields:
            found.setdefault(self._key(field), {})[_folded(field.value)] = field.value
        return found

    def _key(self, field: Field) -> frozenset[str]:
        """Every word counts, since "not" or "from" may be the one that decides."""
        return _stems(field.attribute) - self._implied

    @cached_property
    def _implied(self) -> frozenset[str]:
        return _stems(self.record.path) | _stems(self.result.call.name) & self.result.name_terms


class Copies:
    def __init__(self, results: Sequence[Result]) -> None:
        self._results = results[-_MOST_RESULTS:]
        self._by_text: defaultdict[str, list[Original]] = defaultdict(list)
        for result in self._results:
            names_a_currency = "currency" in result.text.lower()
            for record, facts in zip(result.records, result.groups, strict=False):
                original = Original(result, record, facts, names_a_currency)
                for text in {_folded(field.value) for field in record.fields}:
                    self._by_text[text].append(original)

    def original(self, row: Record) -> Original | None:
        """None also where a later result speaks of the same thing."""
        holding = filter(None, (self._by_text.get(_folded(cell.value)) for cell in row.fields))
        found = next(
            (each for each in min(holding, key=len, default=[])[: -_MOST_ALIKE - 1 : -1] if each.has(row)), None
        )
        if found is None:
            return None
        names = [terms(each.value) for each in found.record.naming] or [terms(found.record.subject)]
        later = (each for each in self._results if each.position > found.result.position)
        return None if any(name <= each.index.terms for each in later for name in names) else found


def _is_same(said: str, known: str, may_add_currency: bool) -> bool:
    ours, theirs = find_values(said), find_values(known)
    if [value.text for value in ours] != [said] or [value.text for value in theirs] != [known]:
        return False
    one, other = ours[0], theirs[0]
    is_priced = may_add_currency and one.is_money and not other.unit and one.figures == other.figures
    return one.kind == other.kind and one.per == other.per and (is_priced or one.key == other.key)


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split()).removeprefix("#")


@lru_cache(maxsize=1024)
def _stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, WORD.findall(spaced(name))))
