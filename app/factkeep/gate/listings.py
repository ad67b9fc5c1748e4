"""The lists that lookups have shown: which row a value stands for, and what else a user may call it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from propcache.api import cached_property

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.gate.argument import Argument
from factkeep.text.words import terms

_MOST_RESULTS = 10
_MOST_ROWS = 200
_MOST_NAMES = 20


class Listings:
    def __init__(self, evidence: Evidence) -> None:
        self.results = [each for each in evidence.found[-_MOST_RESULTS:] if not each.is_thought]
        self._meant: dict[Result, list[tuple[list[Fact], bool]]] = {}

    def aliases(self, argument: Argument) -> frozenset[str]:
        """An id's last four digits, and the terms that only its own row of a list has."""
        if argument.is_slight or argument.is_money:
            return frozenset()
        found = {argument.text[-4:]} if len(argument.text) > 7 and argument.text[-4:].isdigit() else set()
        for rows in self._lists:
            own = [row for row, words in rows.items() if argument.words <= words and argument.is_written_in(row)]
            if len(own) == 1 and len(rows) > 1:
                found |= rows[own[0]].difference(*(words for row, words in rows.items() if row != own[0]))
        return frozenset(found)

    def is_choice(self, argument: Argument) -> bool:
        """Whether it stands for some rows of a list, and not for all."""
        counts = ((sum(map(argument.is_written_in, rows)), len(rows)) for rows in self._lists)
        return not argument.is_slight and any(0 < own < all_ for own, all_ in counts)

    def meant_rows(self, result: Result, call: Sequence[Argument]) -> list[tuple[list[Fact], bool]]:
        """Each record's facts, and whether it is a row of a list. Where the call names rows, others are left out."""
        if result not in self._meant:
            self._meant[result] = list(_meant_rows(result, call))
        return self._meant[result]

    def keyed_by(self, key: str) -> str:
        """The row of each list that alone opens with this value."""
        opening = re.compile(rf"[\s|]*{re.escape(key)}(?![^\s|,])")
        found = (list(filter(opening.match, rows)) for rows in self._lists)
        return "\n".join(rows[0] for rows in found if len(rows) == 1)

    @cached_property
    def telling(self) -> frozenset[str]:
        """The terms that tell some rows of a list from others."""
        lists = ([*rows.values()] for rows in self._lists if len(rows) > 1)
        return frozenset[str]().union(*(frozenset.union(*rows) - frozenset.intersection(*rows) for rows in lists))

    @cached_property
    def _lists(self) -> list[dict[str, frozenset[str]]]:
        lists = (rows for result in self.results for rows in _lists_in(result))
        return [{row: terms(row) for row in rows[:_MOST_ROWS]} for rows in lists]


def _meant_rows(result: Result, arguments: Sequence[Argument]) -> Iterator[tuple[list[Fact], bool]]:
    names = [each for each in arguments if not (each.value or each.is_slight)][:_MOST_NAMES]
    paths = [record.path if record else None for record, _ in zip_longest(result.records, result.groups)]
    sizes, groups = Counter(paths), list(zip(paths, result.groups, strict=True))
    named = [any(each.is_in(fact) for each in names for fact in facts) for _, facts in groups]
    narrowed = {path for (path, _), is_named in zip(groups, named, strict=True) if is_named}
    for (path, facts), is_named in zip(groups, named, strict=True):
        if is_named or path not in narrowed:
            yield facts, sizes[path] > 1


def _lists_in(result: Result) -> Iterator[list[str]]:
    by_path: defaultdict[str, list[str]] = defaultdict(list)
    for record in result.records:
        by_path[record.path].append(" ".join(field.value for field in record.fields))
    yield from by_path.values() if by_path else [result.text.splitlines()]
