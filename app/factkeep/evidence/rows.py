"""The rows of a conversation's results, found by a value in them or by the names that they go by."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from propcache.api import cached_property

from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value, agrees
from factkeep.text.value_index import ValueIndex

Row = Sequence[Fact]


class Cell(NamedTuple):
    result: Result
    row: Row
    fact: Fact


def is_same(value: Value, known: Value) -> bool:
    """To lie somewhere inside a range is not enough."""
    return agrees(value, known) and (
        len(known.figures) < 2 or known.kind != "amount" or value.figures[0] in known.figures
    )


class Rows:
    def __init__(self, results: Sequence[Result]) -> None:
        self._results = results
        self._labels: dict[Result, _Labels] = {}

    def holding(self, value: Value) -> Iterator[Cell]:
        """The last first."""
        return (cell for known, cell in reversed(self._cells.near(value)) if is_same(value, known))

    def was_passed(self, value: Value) -> bool:
        """Whether a call had it among its arguments."""
        return any(is_same(value, known) for known, _ in self._arguments.near(value))

    def named(self, phrase: Phrase, result: Result, apart_from: Value) -> list[Row]:
        """The rows that a phrase points to by a name or an id that not all rows share."""
        if result not in self._labels:
            self._labels[result] = _Labels(result)
        return self._labels[result].rows_named(phrase, apart_from.text.lower())

    @cached_property
    def _cells(self) -> ValueIndex[Cell]:
        return ValueIndex(
            (value, Cell(result, row, fact))
            for result in self._results
            for row in result.groups
            for fact in row
            for value in fact.values
        )

    @cached_property
    def _arguments(self) -> ValueIndex[None]:
        phrases = (phrase for result in self._results for phrase in result.argument_phrases)
        return ValueIndex((value, None) for phrase in phrases for value in phrase.values)


class _Labels:
    def __init__(self, result: Result) -> None:
        self._rows = rows = [row for row in result.groups if row]
        shared = Counter(fact.text for row in rows for fact in row)
        self._places: defaultdict[str, set[int]] = defaultdict(set)
        for at, row in enumerate(rows):
            for fact in row:
                if fact.attribute and shared[fact.text] < len(rows) and _is_label(fact):
                    self._places[fact.text.partition(": ")[2].lower()].add(at)
        self._words = {label: Phrase(label).words for label in self._places}
        counts = Counter(key for words in self._words.values() for key in words)
        # Each label under its rarest term.
        self._by_term: defaultdict[str, list[str]] = defaultdict(list)
        for label, words in self._words.items():
            self._by_term[min(words, key=counts.__getitem__, default="")].append(label)
        self._answers: dict[frozenset[str], list[Row]] = {}

    def rows_named(self, phrase: Phrase, apart_from: str) -> list[Row]:
        said = f" {' '.join(phrase.text.lower().split())} "
        labels = frozenset(
            label
            for key in ("", *phrase.words)
            for label in self._by_term.get(key, ())
            if self._words[label] <= phrase.words and label in said and label != apart_from
        )
        if labels not in self._answers:
            self._answers[labels] = self._with(labels)
        return self._answers[labels]

    def _with(self, labels: frozenset[str]) -> list[Row]:
        own: dict[int, frozenset[str]] = {}
        ordered = sorted(labels, key=lambda label: len(self._places[label]))
        for label in ordered:
            places = self._places[label]
            if label is ordered[-1]:
                # The rows that have only the commonest label, such as a status, lose to any that has more.
                places = {at for at in own if at in places} or places
            own.update({at: own.get(at, frozenset()) | {label} for at in places})
        kinds = set(own.values())
        # "Hotel Rex" is also found inside "Hotel Rex Annex", and names no row there.
        widest = {kind for kind in kinds if not any(kind < other for other in kinds)}
        return [self._rows[at] for at in sorted(own) if own[at] in widest]


def _is_label(fact: Fact) -> bool:
    text = fact.text.partition(": ")[2]
    return (
        len(text) > 2
        and text != text.lower()
        and any(character.isalpha() for character in text)
        and not any(each.kind in ("date", "time") for each in fact.values)
    )
