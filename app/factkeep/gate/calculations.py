"""The calculations on money that mean something: price times quantity, sums, adjustments, shares and differences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, product
from typing import NamedTuple

from factkeep.gate.figures import MONEY, Figure, having
from factkeep.text.units import UNITS
from factkeep.text.words import term, terms

# Among more figures than this, some sum would match almost any amount.
MOST_TO_CHOOSE_FROM = 8
_SIGNS = {"added": 1, "deducted": -1}

# The figures of one record, one statement, or the user's words.
Group = list[Figure]


class Sum(NamedTuple):
    size: float
    uses: frozenset[Figure]


class Split(NamedTuple):
    parts: float
    uses: frozenset[Figure]


@dataclass(frozen=True, slots=True)
class Calculations:
    # These bear on every group, but no group bears on another except by a common column.
    common: Group
    groups: Sequence[Group]
    splits: Sequence[Split]
    compares: bool

    def __iter__(self) -> Iterator[Sum]:
        totals = [*self._totals(), *self._differences()]
        yield from totals
        for group in (self.common, *self.groups):
            beside = group if group is self.common else [*group, *self.common]
            bases = [*map(_given, _standalone(group) or _amounts(group)), *_products(group, beside)]
            bases += totals[: 4 * MOST_TO_CHOOSE_FROM] if group is self.common else _products(self.common, group)
            for base in bases:
                for each in (base, *_adjusted(base, beside)):
                    yield each
                    yield from (Sum(each.size / split.parts, each.uses | split.uses) for split in self.splits)

    def _totals(self) -> Iterator[Sum]:
        columns: defaultdict[str, list[Sum]] = defaultdict(list)
        for group in self.groups:
            for amount in _amounts(group):
                columns[amount.column].append(_given(amount))
            columns["line totals"] += _products(group, group)
        written = (_given(each) for each in _standalone(self.common) if not each.column)
        columns["common"] = [*written, *_products(self.common, self.common)]
        return chain(*map(_sums, columns.values()))

    def _differences(self) -> Iterator[Sum]:
        """Between two prices of one list, or any two amounts if the user asks for a difference."""
        figures = [*self.common, *chain(*self.groups)]
        compared = _amounts(figures) if self.compares else [each for each in having("price", figures) if each.column]
        for a, b in combinations(compared, 2) if len(compared) <= MOST_TO_CHOOSE_FROM else ():
            if a.column == b.column:
                yield Sum(abs(a.size - b.size), frozenset((a, b)))


def _given(figure: Figure) -> Sum:
    return Sum(figure.size, frozenset((figure,)))


def _amounts(figures: Iterable[Figure]) -> list[Figure]:
    return [each for each in figures if each.roles & MONEY - {"holding"} and each.fraction is None]


def _standalone(figures: Iterable[Figure]) -> list[Figure]:
    """The amounts that need not be a fee or a discount on another."""
    return [each for each in _amounts(figures) if each.roles & {"sum", "price"}]


def _products(prices: Group, counts: Group) -> Iterator[Sum]:
    """A length of time multiplies only a price for a period, so that terms of 30 days multiply nothing."""
    for price, count in product(_amounts(prices), having("count", counts)):
        is_timed = count.value.unit == "duration"
        if is_timed and not (price.value.per or term(count.value.text.split()[-1]) in terms(price.column)):
            continue
        if price is not count and (price.value.per or "price" in price.roles):
            period = UNITS.get(price.value.per)
            periods = count.value.factor / period.factor if period and period.dimension == count.value.unit else 1
            yield Sum(price.size * count.number * periods, frozenset((price, count)))


def _sums(terms: Sequence[Sum], least: int = 2) -> Iterator[Sum]:
    """Of all the terms, and of any few where there are not many. No figure counts twice."""
    sizes = range(least, len(terms) + 1) if len(terms) <= MOST_TO_CHOOSE_FROM else (len(terms),)
    for chosen in chain(*(combinations(terms, size) for size in sizes)):
        uses = frozenset[Figure]().union(*(each.uses for each in chosen))
        if len(uses) == sum(len(each.uses) for each in chosen):
            yield Sum(sum(each.size for each in chosen), uses)


def _adjusted(base: Sum, beside: Group) -> Iterator[Sum]:
    """A share of it, or itself with the fees, taxes, discounts and part payments that stand beside it."""
    steps = []
    for each in (each for each in beside if each not in base.uses):
        size = each.size if each.fraction is None else base.size * each.fraction
        if "share" in each.roles and each.fraction is not None:
            yield Sum(size, base.uses | {each})
        steps += [Sum(sign * size, frozenset((each,))) for role, sign in _SIGNS.items() if role in each.roles]
    yield from (Sum(base.size + step.size, base.uses | step.uses) for step in _sums(steps, 1))
