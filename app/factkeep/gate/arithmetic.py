"""Whether an argument is worked out exactly, from figures that the gate may rely on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.gate.argument import Argument, may_be_in
from factkeep.gate.calculations import MOST_TO_CHOOSE_FROM, Calculations, Group, Sum
from factkeep.gate.figures import MONEY, Figure, field_figure, figures_in, having
from factkeep.gate.listings import meant_rows
from factkeep.gate.taking_back import Wishes
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value
from factkeep.text.words import term

_PARTS = {term("half"): 2, term("third"): 3, term("quarter"): 4}
_DIFFERENCE, _SPLIT = term("difference"), term("split")
_MOST_READ = 200
_MOST_IN_COMMON = 2 * MOST_TO_CHOOSE_FROM


def is_worked_out(
    argument: Argument, all_: Sequence[Argument], beliefs: Sequence[Fact], evidence: Evidence, wishes: Wishes
) -> bool:
    value = argument.value
    if value is None or value.kind != "amount":
        return False
    if not argument.may_be_money:
        return any(_is_converted(value, known) for phrase in wishes.standing for known in phrase.values)
    said = _group(wishes.standing[-_MOST_READ:], value, wishes)[-_MOST_IN_COMMON:]
    common, groups = [*said, *_counts_among(all_)], list[Group]()
    # Records that are no rows of a list bear on one another, as a rate card does on a month's usage.
    for facts, is_row in reversed(_sources(all_, beliefs, evidence)):
        group = _group(
            (each for each in facts if each.reliability >= evidence.policy.approvals.min_reliability), value, wishes
        )
        group = _as_kept_back(group) if "refund" in wishes.deed else group
        if is_row or len(common) + len(group) > _MOST_IN_COMMON:
            groups += [group[:_MOST_IN_COMMON]] if group else []
        else:
            common += group
    words = frozenset[str]().union(*(phrase.words for phrase in wishes.standing))
    splits = [Sum(_PARTS[word], frozenset()) for word in words & _PARTS.keys()]
    splits += [
        Sum(each.number, frozenset((each,))) for each in having("count", said) if each.number and _SPLIT in words
    ]
    # A calculation that leaves out one of the user's figures is not the one that they asked for.
    # The figure of "the two bills" is used by the number of terms.
    needed = {each.number for each in said if not each.roles & {"other", "holding"}}
    needed -= {each.value.figures[0] for each in all_ if each is not argument and each.value and each.value.figures}
    return any(
        _is_to_the_cent(argument, size) and needed <= {len(uses), *(each.number for each in uses)}
        for size, uses in Calculations(common, groups, splits, _DIFFERENCE in words)
    )


def is_multiple(argument: Argument, fact: Fact, beside: Sequence[Argument]) -> bool:
    """Whether it is the fact's price times a quantity that the call itself gives."""
    prices = [each.figures[0] for each in fact.values if each.is_money]
    return any(_is_to_the_cent(argument, price * each.number) for each in _counts_among(beside) for price in prices)


def _sources(all_: Sequence[Argument], beliefs: Sequence[Fact], evidence: Evidence) -> list[tuple[list[Fact], bool]]:
    """The facts of each record or statement, and whether it is one of a list."""
    found = [([fact], False) for passage in evidence.passages for fact in passage.facts if fact.values]
    found += (row for each in evidence.found[-10:] if not each.is_thought for row in meant_rows(each, all_))
    return [*found[-_MOST_READ:], *(([belief], True) for belief in beliefs)]


def _group(phrases: Iterable[Phrase], claim: Value, wishes: Wishes) -> Group:
    """Without what was taken back, or is in another currency."""
    return [
        each
        for phrase in phrases
        for each in figures_in(phrase)
        if each.roles - {"other", "holding"}
        and not (each.value.is_money and claim.is_money and not may_be_in(each.value, claim.unit, ""))
        and not wishes.objection(Argument("amount" if each.roles & MONEY else "quantity", f"{each.number:.15g}"))
    ]


def _as_kept_back(group: Group) -> Group:
    """A fee goes on top of a charge, but comes off a refund."""
    return [replace(e, roles=e.roles - {"added"} | {"deducted"}) if "added" in e.roles else e for e in group]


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
