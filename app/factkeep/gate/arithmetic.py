"""Whether an argument is worked out exactly, by a calculation that means something."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.gate.argument import Argument, may_be_in
from factkeep.gate.taking_back import Wishes
from factkeep.text.numerals import read_numeral
from factkeep.text.phrase import Phrase
from factkeep.text.units import UNITS
from factkeep.text.value import Value

_AMOUNT = re.compile(
    r"\b(?:amount|price|cost|total|subtotal|fees?|fare|tax|vat|shipping|tip|charges?|rent|rate|due|balance|paid"
    r"|discount|credit|deposit|refund(?:ed)?)\b"
)
_PRICE = re.compile(r"\b(?:prices?|costs?|rate|fare|each|apiece|per)\b", re.I)
_QUANTITY = re.compile(r"\b(?:qty|quantity|units|shares|seats|nights|hours|licen[cs]es|tickets)$")
_ADDED = re.compile(r"\b(?:fees?|tax|vat|shipping|delivery|tip|gratuity|surcharge|interest|plus|more|extra)\b", re.I)
_DEDUCTED = re.compile(r"\b(?:paid|discount|credit|deposit|refund(?:ed)?|coupon|off|less|minus|deduct\w*)\b", re.I)
# What someone has or may spend is no part of a bill.
_HOLDING = re.compile(r"\b(?:balance|limit|budget|available|max(?:imum)?|min(?:imum)?)\b", re.I)
_IS_SHARE = re.compile(r"\b(?:percent(?:age)?|pct|(?:tax|vat|discount) rate)\b")
_FRACTION = re.compile(r"\b(half|third|quarter)\b|\bsplit\b[^.]{0,60}?\b(two|three|four|\d\d?)\b", re.I)
_PARTS = {"half": 2, "third": 3, "quarter": 4}
# Among more amounts than this, some sum would match almost any figure.
_MOST_TO_CHOOSE_FROM = 8
_MOST_READ = 200


@dataclass(frozen=True, slots=True)
class _Amount:
    size: float
    # Its field's name, or the words around it.
    label: str
    per: str = ""
    # Amounts of one column are alike: the lines of an invoice, or the totals of several.
    column: str = ""


@dataclass(slots=True)
class _Group:
    """The figures of one record, one statement, or the user's words."""

    amounts: list[_Amount]
    quantities: list[Value]
    shares: list[tuple[float, str]]


def is_worked_out(
    argument: Argument, all_: Sequence[Argument], beliefs: Sequence[Fact], evidence: Evidence, wishes: Wishes
) -> bool:
    value = argument.value
    if value is None or value.kind != "amount":
        return False
    if not argument.may_be_money:
        return any(_is_converted(value, known) for phrase in wishes.standing for known in phrase.values)
    said = _group(wishes.standing, value, wishes)
    fields = [Fact(each.text, "", 1, attribute=each.attribute) for each in all_ if _QUANTITY.search(each.attribute)]
    asked = _Group(said.amounts, [*said.quantities, *_group(fields, value).quantities], said.shares)
    least = evidence.policy.approvals.min_reliability
    sources = [[fact] for passage in evidence.passages for fact in passage.facts if fact.values]
    sources += [facts for each in evidence.found[-10:] if not each.is_thought for facts in _meant(each.groups, all_)]
    sources = [*sources[-_MOST_READ:], *([belief] for belief in beliefs)]
    reliable = ([fact for fact in facts if fact.reliability >= least] for facts in sources)
    groups = [group for facts in reliable if (group := _group(facts, value, wishes)).amounts]
    if any(not each.unit for each in said.quantities):
        # The user has said how many.
        groups = [_Group(group.amounts, [], group.shares) for group in groups]
    results = _results(groups, asked, _divisors(wishes.standing))
    return any(_is_to_the_cent(argument, result) for result in results)


def _meant(records: Sequence[list[Fact]], arguments: Sequence[Argument]) -> Sequence[list[Fact]]:
    """Where the call names rows of a list, the other rows are no part of its sum."""
    records, names = records[-_MOST_READ:], [each for each in arguments if not (each.value or each.is_slight)][:20]
    named = [facts for facts in records if any(each.is_in(fact) for each in names for fact in facts)]
    lists = {facts[0].attribute for facts in named} - {""}
    return [facts for facts in records if facts in named or not (facts and facts[0].attribute in lists)]


def is_multiple(argument: Argument, fact: Fact, beside: Sequence[Argument]) -> bool:
    """Whether it is the fact's price times a quantity that the call itself gives."""
    counts = [each.value.figures[0] for each in beside if each.value and _is_quantity(each, fact)]
    return any(_is_to_the_cent(argument, each.figures[0] * n) for each in fact.values if each.is_money for n in counts)


def _is_quantity(argument: Argument, price: Fact) -> bool:
    is_period = any(each.per and argument.attribute.endswith(f"{each.per}s") for each in price.values)
    return bool(argument.value and argument.value.figures) and bool(is_period or _QUANTITY.search(argument.attribute))


def _is_to_the_cent(argument: Argument, result: float) -> bool:
    if argument.value is None:
        return False
    figure = argument.value.figures[0] / (100 if argument.is_in_cents else 1)
    return result > 0 and abs(figure - result) <= 0.005 + 1e-9


def _is_converted(value: Value, known: Value) -> bool:
    is_alike = known.kind == "amount" and known.unit == value.unit != ""
    return is_alike and abs(value.figures[0] * value.factor - known.figures[0] * known.factor) < 1e-9


def _divisors(said: Iterable[Phrase]) -> list[float]:
    found = (pair for phrase in said for pair in _FRACTION.findall(phrase.text))
    parts = (_PARTS[fraction.lower()] if fraction else read_numeral(ways).number for fraction, ways in found)
    return [each for each in parts if each]


def _results(groups: Sequence[_Group], asked: _Group, parts: Sequence[float]) -> Iterator[float]:
    columns: defaultdict[str, list[float]] = defaultdict(list)
    for group in groups:
        for amount in group.amounts:
            if amount.column and not _HOLDING.search(amount.label):
                columns[amount.column].append(amount.size)
        columns["line totals"] += _products(group.amounts, group.quantities)
    columns["said"] = [each.size for each in asked.amounts if not _HOLDING.search(each.label)]
    wanted = [each for group in (*groups, asked) for each in _products(group.amounts, asked.quantities)]
    columns["asked for"] = wanted if len(asked.quantities) > 1 and not groups else []
    totals = [*wanted, *columns["line totals"], *(total for sizes in columns.values() for total in _sums(sizes))]
    yield from totals
    for column, sizes in columns.items():
        if _PRICE.search(column) and len(sizes) <= _MOST_TO_CHOOSE_FROM:
            yield from (abs(a - b) for a, b in combinations(sizes, 2))
    for group in (*groups, asked):
        # Where a record has nothing but what was paid and what was refunded, the larger is the base.
        bases = [each.size for each in group.amounts if not _is_adjustment(each)]
        bases = bases or sorted(each.size for each in group.amounts)[-1:]
        bases += [*_products(group.amounts, [*group.quantities, *asked.quantities])]
        bases += totals if group is asked and len(totals) <= _MOST_TO_CHOOSE_FROM else []
        for base in bases:
            yield from _adjusted(base, group, asked)
            yield from (base / part for part in parts)


def _products(amounts: Sequence[_Amount], quantities: Sequence[Value]) -> Iterator[float]:
    """A length of time multiplies only a price for that period, so that terms of 30 days multiply nothing."""
    for amount in amounts:
        period = UNITS.get(amount.per)
        for quantity in quantities if amount.per or _PRICE.search(amount.label) else ():
            if not quantity.unit:
                yield amount.size * quantity.figures[0]
            elif period and period.dimension == quantity.unit:
                yield amount.size * quantity.figures[0] * quantity.factor / period.factor


def _sums(sizes: Sequence[float]) -> Iterator[float]:
    if len(sizes) > 1:
        yield sum(sizes)
    for count in range(2, len(sizes)) if len(sizes) <= _MOST_TO_CHOOSE_FROM else ():
        yield from map(sum, combinations(sizes, count))


def _is_adjustment(amount: _Amount) -> bool:
    return bool(amount.column) and bool(_ADDED.search(amount.label) or _DEDUCTED.search(amount.label))


def _adjusted(base: float, group: _Group, asked: _Group) -> Iterator[float]:
    """With the fees, taxes, discounts and part payments that stand beside it, or that the user names."""
    steps = []
    beside = group.amounts if group is asked else [*group.amounts, *asked.amounts]
    shares = group.shares if group is asked else [*group.shares, *asked.shares]
    yield from (base * share for share, _ in shares)
    sized = [(each.size, each.label) for each in beside if each.size != base]
    for size, label in (*sized, *((base * share, label) for share, label in shares)):
        if _DEDUCTED.search(label):
            steps.append(-abs(size))
        elif _ADDED.search(label):
            steps.append(size)
    yield from (base + step for step in (*steps, *_sums(steps)))


def _group(phrases: Iterable[Phrase], claim: Value, wishes: Wishes | None = None) -> _Group:
    group = _Group([], [], [])
    for phrase in phrases:
        column = phrase.attribute if isinstance(phrase, Fact) and not phrase.belief else ""
        for value in _figures(phrase, column):
            figure, label = value.figures[0], column or _around(value, phrase)
            is_to_the_cent = not (column or value.noun) and value.step == 0.01
            is_money = value.is_money or (not value.unit and (is_to_the_cent or bool(_AMOUNT.search(column))))
            is_part = value.figures[0] < 100 and not value.unit and phrase.text.startswith(" of ", value.end)
            if wishes and wishes.objection(Argument("amount" if is_money else "quantity", f"{figure:.15g}")):
                continue
            if value.unit == "percent" or _IS_SHARE.search(column):
                group.shares.append((figure if figure < 1 and not value.unit else figure / 100, label))
            elif _QUANTITY.search(column):
                group.quantities.append(Value("amount", value.text, 0, 0, value.figures))
            elif is_money and not (value.is_money and claim.is_money and not may_be_in(value, claim.unit, "")):
                size = figure * (0.01 if "cents" in column else value.factor)
                group.amounts.append(_Amount(size, label, value.per, column))
            elif not column and not is_money and (value.noun or is_part or value.unit == "duration"):
                group.quantities.append(value)
    return group


def _figures(phrase: Phrase, column: str) -> list[Value]:
    if column:
        # Read apart from its name, after which a number may pass for a label or a year.
        value = Argument(column, phrase.text.removeprefix(f"{column}: ")).value
        return [value] if value and value.kind == "amount" and len(value.figures) == 1 else []
    # After "Refund", the 3 of "3 of them" passes for a label.
    amounts = (each for each in phrase.values if each.kind == "amount" or phrase.text.startswith(" of ", each.end))
    return [each for each in amounts if each.kind in ("amount", "label") and len(each.figures) == 1 and not each.hedge]


def _around(value: Value, phrase: Phrase) -> str:
    """The few words on either side, as far as the next figure. "At $45" makes a price."""
    before = re.split(r"[\d,;]", phrase.text[max(0, value.start - 60) : value.start])[-1].split()[-4:]
    after = re.split(r"[\d$€£,;]|\b(?:and|plus|less|minus|with)\b", phrase.text[value.end : value.end + 40])[0]
    return " ".join((*before, *(["price"] if before[-1:] == ["at"] else []), *after.split()[:2]))
