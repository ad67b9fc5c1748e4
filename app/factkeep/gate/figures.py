"""The figures that a calculation may use, each with the parts that it may play."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from factkeep.evidence.fact import Fact
from factkeep.gate.argument import Argument
from factkeep.text.mentions import close_around
from factkeep.text.ngrams import ROLE
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value

MONEY = frozenset(("sum", "price", "added", "deducted", "holding"))
_OF_A_PERCENTAGE = frozenset(("added", "deducted", "share"))
_OF_A_MEASURE = frozenset(("count", "other"))
# A figure may play each role that is at least this likely.
_PLAUSIBLE = 0.2


# Two lines of one amount are two figures.
@dataclass(frozen=True, slots=True, eq=False)
class Figure:
    value: Value
    roles: frozenset[str]
    # Figures of one column are alike: the lines of an invoice, or the totals of several.
    column: str = ""

    @property
    def number(self) -> float:
        return self.value.figures[0]

    @property
    def size(self) -> float:
        """As money."""
        return abs(self.number) * (self.value.factor if self.value.is_money else 1)

    @property
    def fraction(self) -> float | None:
        if self.value.unit == "percent" or _is_percentage(self.column):
            return self.number if self.number < 1 and not self.value.unit else self.number / 100
        return self.number if self.number < 1 and not self.value.unit and "share" in self.roles else None


def having(role: str, figures: Iterable[Figure]) -> list[Figure]:
    return [each for each in figures if role in each.roles]


def figures_in(phrase: Phrase) -> Iterator[Figure]:
    column = phrase.attribute if isinstance(phrase, Fact) and not phrase.belief else ""
    if column:
        # Read apart from its name, after which a number may pass for a label or a year.
        if value := Argument(column, phrase.text.removeprefix(f"{column}: ")).value:
            yield from field_figure(column, value)
        return
    for value in filter(_is_figure, phrase.values):
        yield Figure(value, _roles(value, phrase.text, value.start, value.start + len(value.text)))


def field_figure(key: str, value: Value) -> Iterator[Figure]:
    if _is_figure(value):
        text = f"{key}: {value.text.split()[0]}{'%' * _is_percentage(key)}"
        yield Figure(value, _roles(value, text, len(key) + 2, len(text), _is_percentage(key)), key)


def _is_figure(value: Value) -> bool:
    return (value.kind in ("amount", "label") or value.is_year) and len(value.figures) == 1 and not value.hedge


def _is_percentage(key: str) -> bool:
    return any(word.startswith("percent") or word == "pct" for word in key.split())


def _roles(value: Value, text: str, start: int, end: int, is_percentage: bool = False) -> frozenset[str]:
    """Its unit rules some out, and its words choose among the rest."""
    odds = ROLE(*close_around(text, start, start + len(text[start:end].split()[0])))
    if is_percentage or value.unit == "percent":
        possible = _OF_A_PERCENTAGE
    else:
        possible = MONEY if value.is_money else _OF_A_MEASURE if value.unit else frozenset(odds)
    total = sum(odds[role] for role in possible)
    return frozenset(role for role in possible if odds[role] >= _PLAUSIBLE * total)
