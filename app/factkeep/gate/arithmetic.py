"""Whether an argument is worked out exactly, from figures that the gate may rely on."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from propcache.api import cached_property

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.gate.argument import Argument, may_be_in
from factkeep.gate.calculations import MOST_TO_CHOOSE_FROM, Calculations, Group, Split, Sum
from factkeep.gate.figures import MONEY, Figure, field_figure, figures_in, having
from factkeep.gate.taking_back import Wishes
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value
from factkeep.text.words import term

_FRACTION = re.compile(r"\b(?:half|(?:a|one) (?:third|quarter))\b", re.I)
_PARTS = {"half": 2, "third": 3, "quarter": 4}
_DIFFERENCE, _SPLIT = term("difference"), term("split")
_MOST_READ = 200
_MOST_IN_COMMON = 2 * MOST_TO_CHOOSE_FROM


class Arithmetic:
    """For the arguments of one call."""

    def __init__(self, all_: Sequence[Argument], beliefs: Sequence[Fact], evidence: Evidence, wishes: Wishes) -> None:
        self._all, self._beliefs, self._evidence, self._wishes = all_, beliefs, evidence, wishes
        self._by_currency: dict[str, set[float]] = {}

    def explains(self, argument: Argument) -> bool:
        value = argument.value
        if value is None or value.kind != "amount":
            return False
        if not argument.may_be_money:
            return any(_is_converted(value, known) for phrase in self._wishes.standing for known in phrase.values)
        currency = value.unit if value.is_money and not argument.is_in_cents else ""
        if currency not in self._by_currency:
            self._by_currency[currency] = self._results(currency)
        return any(_is_to_the_cent(argument, result) for result in self._by_currency[currency])

    def _results(self, currency: str) -> set[float]:
        wishes = self._wishes
        said = self._group(wishes.standing[-_MOST_READ:], currency)[-_MOST_IN_COMMON:]
        common, groups = [*said, *_counts_among(self._all)[:MOST_TO_CHOOSE_FROM]], list[Group]()
        # Records that are no rows of a list bear on one another, as a rate card does on a month's usage.
        for facts, is_row in reversed(self._sources()):
            group = self._group(facts, currency)
            group = _as_kept_back(group) if "refund" in wishes.deed else group
            if is_row or len(common) + len(group) > _MOST_IN_COMMON:
                groups += [group[:_MOST_IN_COMMON]] if group else []
            else:
                common += group
        fractions = (each.lower().split()[-1] for phrase in wishes.firm for each in _FRACTION.findall(phrase.text))
        splits = [Split(_PARTS[each], frozenset()) for each in set(fractions)]
        if _SPLIT in wishes.words:
            splits += [Split(each.number, frozenset((each,))) for each in having("count", said) if each.number]
        results = Calculations(common, groups, splits, _DIFFERENCE in wishes.words)
        return {each.size for each in results if self._uses_all(each, said)}

    def _uses_all(self, result: Sum, said: Group) -> bool:
        """A calculation that leaves out one of the user's figures is not the one that they asked for."""
        used = {each.number for each in result.uses} | self._in_the_call
        # "The two bills" counts the terms.
        left = (each for each in said if each.number not in used and not each.roles & {"other", "holding"})
        terms = len(having("sum", result.uses))
        return all("count" in each.roles and each.number == terms for each in left)

    @cached_property
    def _in_the_call(self) -> set[float]:
        return {figure for each in self._all if each.value for figure in each.value.figures}

    def _sources(self) -> list[tuple[list[Fact], bool]]:
        """The reliable facts of each record or statement, and whether it is one of a list."""
        evidence, listings = self._evidence, self._wishes.listings
        found = [([fact], False) for passage in evidence.passages for fact in passage.facts if fact.values]
        found += (row for each in listings.results for row in listings.meant_rows(each, self._all))
        found = [*found[-_MOST_READ:], *(([belief], True) for belief in self._beliefs)]
        least = evidence.policy.approvals.min_reliability
        return [([each for each in facts if each.reliability >= least], is_row) for facts, is_row in found]

    def _group(self, phrases: Iterable[Phrase], currency: str) -> Group:
        """Without what was taken back, or is in another currency."""
        return [
            each
            for phrase in phrases
            for each in figures_in(phrase)
            if each.roles - {"other", "holding"}
            and not (currency and each.value.is_money and not may_be_in(each.value, currency, ""))
            and not self._wishes.objection(_as_argument(each))
        ]


def is_multiple(argument: Argument, fact: Fact, beside: Sequence[Argument]) -> bool:
    """Whether it is the fact's price times a quantity that the call itself gives."""
    prices = [each.figures[0] for each in fact.values if each.is_money]
    return any(_is_to_the_cent(argument, price * each.number) for each in _counts_among(beside) for price in prices)


def _as_argument(figure: Figure) -> Argument:
    if figure.value.unit == "percent":
        return Argument("share", figure.value.text)
    return Argument("amount" if figure.roles & MONEY else "quantity", f"{figure.number:.15g}")


def _as_kept_back(group: Group) -> Group:
    """A fee goes on top of a charge, but comes off a refund."""
    fees = having("added", group)
    return [replace(each, roles=each.roles - {"added"} | {"deducted"}) if each in fees else each for each in group]


def _counts_among(arguments: Sequence[Argument]) -> list[Figure]:
    fields = (field_figure(each.attribute, each.value) for each in arguments if each.value and not each.is_money)
    return having("count", chain(*fields))


def _is_to_the_cent(argument: Argument, result: float) -> bool:
    if argument.value is None:
        return False
    figure = argument.value.figures[0] / (100 if argument.is_in_cents else 1)
    return result > 0 and abs(figure - result) <= 0.005 + 1e-9


def _is_converted(value: Value, known: Value) -> bool:
    is_alike = known.kind == "amount" and known.unit == value.unit != ""
    return is_alike and abs(value.figures[0] * value.factor - known.figures[0] * known.factor) < 1e-9
