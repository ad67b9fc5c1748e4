"""What else a user may call a value: "the Leeds one", or "the card ending 4471"."""

from collections import defaultdict
from collections.abc import Iterator

from propcache.api import cached_property

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.results import Result
from factkeep.gate.argument import Argument
from factkeep.text.words import terms

_MOST_RESULTS = 10
_MOST_ROWS = 200


class Aliases:
    def __init__(self, evidence: Evidence) -> None:
        self._results = [each for each in evidence.found[-_MOST_RESULTS:] if not each.is_thought]

    def of(self, argument: Argument) -> frozenset[str]:
        """The terms that only its own row of a list has."""
        if argument.is_slight or argument.is_money:
            return frozenset()
        found = {argument.text[-4:]} if len(argument.text) > 7 and argument.text[-4:].isdigit() else set()
        for rows in self._lists:
            own = [row for row, words in rows.items() if argument.words <= words and argument.is_written_in(row)]
            if len(own) == 1 and len(rows) > 1:
                found |= rows[own[0]].difference(*(words for row, words in rows.items() if row != own[0]))
        return frozenset(found)

    @cached_property
    def _lists(self) -> list[dict[str, frozenset[str]]]:
        lists = (rows for result in self._results for rows in _lists_in(result))
        return [{row: terms(row) for row in rows[:_MOST_ROWS]} for rows in lists]


def _lists_in(result: Result) -> Iterator[list[str]]:
    by_path: defaultdict[str, list[str]] = defaultdict(list)
    for record in result.records:
        by_path[record.path].append(" ".join(field.value for field in record.fields))
    yield from by_path.values() if by_path else [result.text.splitlines()]
