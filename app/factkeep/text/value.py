"""A typed value found in text, and whether two of them say the same."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from factkeep.pace import keep_time
from factkeep.text.units import CURRENCY_CODES, UNITS

Kind = Literal["amount", "date", "time", "code", "label", "ordinal"]
Hedge = Literal["", "about", "over", "under", "limit"]
DateParts = tuple[int | None, int | None, int | None]

QUANTITIES = ("amount", "date", "time")
_ABOUT = 0.12
_CONVERSION_SLACK = 0.025
# Minutes, for a time that is given as approximate.
TIME_SLACK = 15


@dataclass(frozen=True, slots=True)
class Value:
    """`code` is an identifier such as a URL or ZQ418; `label` is a number that names, as in "order 58213"."""

    kind: Kind
    text: str
    start: int
    end: int
    # As written: one number, or the two ends of a range. For a time, each minute of the day that it may mean.
    figures: tuple[float, ...] = ()
    other_reading: float | None = None
    step: float = 1
    scaled: bool = False
    # A currency code, a dimension such as "length", or "" for a count.
    unit: str = ""
    factor: float = 1
    offset: float = 0
    per: str = ""
    noun: str = ""
    hedge: Hedge = ""
    # Each (year, month, day) that it may mean; 03/04/2027 has two.
    dates: tuple[DateParts, ...] = ()
    code: str = ""

    @property
    def is_money(self) -> bool:
        return self.unit in CURRENCY_CODES

    @property
    def in_words(self) -> bool:
        return not any(character.isdigit() for character in self.text)

    @property
    def is_year(self) -> bool:
        return self.kind == "date" and self.dates[0][1:] == (None, None)

    def hedged(self, hedge: Hedge) -> "Value":
        return replace(self, hedge=hedge)

    @property
    def key(self) -> str:
        """The same for every spelling of one value."""
        if self.kind == "amount":
            sizes = "-".join(f"{figure * self.factor + self.offset:.12g}" for figure in self.figures)
            return f"{self.hedge if self.hedge in ('over', 'under') else ''}{sizes}{self.unit}"
        return self.code or str(self.dates[0] if self.dates else self.figures[0])


def amount(figure: float) -> Value:
    return Value("amount", f"{figure:g}", 0, 0, (figure,))


def is_typed(value: Value) -> bool:
    return value.kind in QUANTITIES or value.unit in ("url", "email", "phone")


def comparable(claim: Value, fact: Value) -> bool:
    """Whether the two could be rival values for one attribute."""
    if claim.kind != fact.kind:
        return False
    if claim.kind == "date":
        return any(a is not None and b is not None for a, b in zip(claim.dates[0], fact.dates[0], strict=True))
    if claim.kind == "code":
        return claim.unit == fact.unit
    if claim.kind != "amount":
        return True
    if claim.unit != fact.unit:
        return False
    if claim.per and fact.per and claim.per != fact.per:
        # A yearly price is its own fact, but the monthly figure given as yearly is a mistake.
        return claim.figures == fact.figures or (not claim.is_money and _period_ratio(claim, fact) is not None)
    return bool(claim.unit) or not (claim.noun and fact.noun) or claim.noun == fact.noun


def agrees(claim: Value, fact: Value) -> bool:
    """Whether `claim` is a fair way to say `fact`, allowing for rounding, ranges and units."""
    keep_time()
    if claim.kind == "date" and fact.kind == "date":
        return any(_same_date(said, known) for said in claim.dates for known in fact.dates)
    if claim.kind == "time" or fact.kind == "time":
        slack = TIME_SLACK if claim.hedge == "about" else 0
        return claim.kind == fact.kind and any(abs(a - b) <= slack for a in claim.figures for b in fact.figures)
    if claim.code and fact.code:
        return claim.code == fact.code
    if not claim.figures or not fact.figures:
        return False
    if claim.kind != "amount" or fact.kind != "amount":
        return claim.figures[0] in fact.figures
    if (
        claim.unit
        and fact.unit
        and claim.unit != fact.unit
        and not ({claim.unit, fact.unit} == {"GBP", "mass"} and "pound" in claim.text + fact.text)
    ):
        return False
    factor, shift = _conversion(claim, fact)
    # Programs keep a percentage as a fraction, and money in cents.
    stored = (
        100
        if claim.unit == "percent" and 0 < fact.figures[0] <= 1
        else 0.01
        if claim.is_money and fact.figures[0] >= 100
        else 0
    )
    if (
        stored
        and not (fact.unit or fact.noun)
        and abs(claim.figures[0] - fact.figures[0] * stored) <= (claim.step / 2 if stored == 100 else 1e-6)
    ):
        return True
    known = [figure * factor + shift for figure in fact.figures]
    if fact.other_reading is not None and _fits(claim, [fact.other_reading * factor + shift], fact.hedge, False):
        return True
    return _fits(claim, known, fact.hedge, converted=factor != 1)


def spans_agreeing(claim: Value, like: Value) -> Iterator[tuple[float, float]]:
    """Where the figure of a plain amount in the units of `like` must lie, for `agrees` to hold."""
    low, high = min(claim.figures), max(claim.figures)
    if claim.kind != "amount":
        yield low, high
        return
    factor, shift = _conversion(claim, like)
    figure, reach = claim.figures[0], max(reach_of(claim, end, factor != 1) for end in claim.figures)
    spans = [
        (-math.inf if claim.hedge == "under" else low - reach, math.inf if claim.hedge == "over" else high + reach)
    ]
    if claim.other_reading is not None:
        margin = reach_of(claim, claim.other_reading)
        spans.append((claim.other_reading - margin, claim.other_reading + margin))
    yield from (((start - shift) / factor, (end - shift) / factor) for start, end in spans)
    if not like.unit and (claim.is_money or claim.unit == "percent"):
        stored = 0.01 if claim.is_money else 100
        yield (figure - claim.step - 1e-5) / stored, (figure + claim.step + 1e-5) / stored


def reach_of(claim: Value, said: float, converted: bool = False) -> float:
    """`rounds_to` holds for nothing further than this from `said`."""
    is_round = said >= 1000 and said % 100 == 0
    share = 2 * _ABOUT if claim.hedge else 2 * _CONVERSION_SLACK if converted or is_round else 1e-8
    return claim.step + share * max(abs(said), 1)


def _conversion(claim: Value, fact: Value) -> tuple[float, float]:
    """The factor and the shift that put the fact's figure in the claim's unit and period."""
    factor, shift = 1.0, 0.0
    if claim.unit and claim.unit == fact.unit:
        factor, shift = fact.factor / claim.factor, (fact.offset - claim.offset) / claim.factor
    if claim.per and fact.per and (ratio := _period_ratio(claim, fact)):
        factor *= ratio
    return factor, shift


def rounds_to(claim: Value, said: float, known: float, converted: bool = False) -> bool:
    """Whether a writer who knew `known` could fairly write `said`, one of the claim's figures."""
    gap = abs(said - known)
    if gap <= 1e-9 * max(1, abs(known)):
        return True
    relative = gap / max(abs(known), 1e-9)
    zeros = 10.0 ** (len(str(int(said))) - len(str(int(said)).rstrip("0"))) if said >= 10 and said % 10 == 0 else 0
    if (
        claim.hedge
        and claim.hedge != "limit"
        and (relative <= _ABOUT / 2 or (gap <= max(zeros, claim.step) and relative <= _ABOUT))
    ):
        return True
    if converted and relative <= _CONVERSION_SLACK:
        return True
    if claim.scaled:
        return gap < claim.step and relative <= _ABOUT
    if gap <= claim.step / 2 + 1e-9 and relative <= 0.15:
        return True
    return said >= 1000 and zeros >= 100 and gap <= zeros / 2 and relative <= 0.02


def _fits(claim: Value, known: list[float], fact_hedge: Hedge, converted: bool) -> bool:
    said, low, high = claim.figures, min(known), max(known)
    if claim.other_reading is not None and any(math.isclose(claim.other_reading, figure) for figure in known):
        return True
    if len(said) > 1:
        if len(known) > 1:
            return all(rounds_to(claim, a, b, converted) for a, b in zip(said, known, strict=True))
        return min(said) <= low <= max(said)
    figure = said[0]
    # No rounding makes 913 "over 1,000".
    falls_short = {"over": figure - high, "under": low - figure}.get(claim.hedge, 0) > abs(figure) / 100
    if falls_short and not (fact_hedge or converted):
        return False
    if low <= figure <= high or any(rounds_to(claim, figure, end, converted) for end in known):
        return True
    if claim.hedge == "over" and fact_hedge != "over":
        return low >= figure
    if claim.hedge == "under" and fact_hedge != "under":
        return high <= figure
    if fact_hedge == "about":
        return abs(figure - low) <= _ABOUT * abs(low)
    if claim.hedge == fact_hedge:
        return False
    return (fact_hedge == "over" and figure >= low) or (fact_hedge in ("under", "limit") and figure <= high)


def _period_ratio(claim: Value, fact: Value) -> float | None:
    said, known = UNITS.get(claim.per), UNITS.get(fact.per)
    return said.factor / known.factor if said and known and said.dimension == known.dimension else None


def _same_date(said: DateParts, known: DateParts) -> bool:
    shared = [(a, b) for a, b in zip(said, known, strict=True) if a is not None and b is not None]
    return bool(shared) and all(a == b for a, b in shared)
