"""Whether an amount can be worked out from others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import accumulate, combinations, permutations

from factkeep.pace import keep_time
from factkeep.text.units import DAY_S, UNITS
from factkeep.text.value import Value, reach_of, rounds_to

_YEAR = 365.25 * DAY_S
_PERIODS_IN_LONGER = {"hour": (24,), "day": (7, 30, 365), "week": (4, 52), "month": (3, 6, 12), "year": (12, 52)}
_MOST_CLOSE = 16
_MOST_LUCK = 0.3
_MOST_LUCK_UNANNOUNCED = 0.04


def follows_from(claim: Value, base: Value, others: Sequence[Value]) -> bool:
    """Whether one step leads from `base` to the claim: a multiple, a share, a sum or a difference."""
    if claim.kind != "amount" or base.kind != "amount":
        return False
    size = base.figures[0] * base.factor / claim.factor
    steps = (result for other in others if other.kind == "amount" for result in _steps(size, claim, other))
    return any(rounds_to(claim, claim.figures[0], result) for result in steps)


def _steps(size: float, claim: Value, other: Value) -> Iterator[float]:
    figure = other.figures[0]
    if other.unit == "percent" and claim.unit != "percent":
        yield from (size * figure / 100, size * (1 + figure / 100), size * (1 - figure / 100))
    elif other.unit == claim.unit and (other.unit or other.noun == claim.noun):
        same = figure * other.factor / claim.factor
        yield from (size + same, abs(size - same))
    elif figure and not other.is_money:
        yield from (size * figure, size / figure)


def is_derivable(claim: Value, close: Sequence[Value], loose: Sequence[Value], counts: Sequence[int]) -> bool:
    """Whether a short calculation gives the claim.

    `close` values stand in the reply or the user's words, and several may be added up. `loose`
    ones are elsewhere in the evidence, and take part in a single step. Either result may be
    multiplied by a count. Where the search could hit most values by luck, it is not made.
    """
    if len(claim.figures) > 1:
        return all(is_derivable(replace(claim, figures=(end,)), close, loose, counts) for end in claim.figures)
    near, far = _sizes(claim, close)[:_MOST_CLOSE], _sizes(claim, loose)
    every = list(dict.fromkeys((*near, *far)))
    others = [each for each in (*close, *loose) if each.kind == "amount"]
    times = {
        *counts,
        *(
            each.figures[0]
            for each in others
            if not each.is_money
            and each.unit != "percent"
            and 1 < each.figures[0] <= 100_000
            and (each.figures[0] % 1 == 0 or each in close)
        ),
    }
    # A recipe for 4 made for 8; minutes over kilometres.
    counted = [each.figures[0] for each in others if not each.unit and each.figures[0] in range(1, 25)][:6]
    times |= {wanted / given for wanted in counted[:1] for given in counted[1:]}
    times |= {
        each.figures[0] * each.factor / UNITS[claim.per].factor
        for each in others
        if claim.per in UNITS and each.unit == UNITS[claim.per].dimension
    }
    times |= {n for each in (*close, *loose) for n in _PERIODS_IN_LONGER.get(each.per, ())}
    shares = {each.figures[0] / 100 for each in others if each.unit == "percent"}
    sums = {sum(chosen) for size in (2, 3, 4) for chosen in combinations(near[:10], size)} | set(accumulate(near))
    sums |= {a + b for a, b in combinations(every, 2)} | {abs(a - b) for a, b in combinations(every, 2)}
    plain = [figure * each.factor for each in others if each.unit != "percent" for figure in each.figures]
    tiers: list[Iterable[float]] = [
        (*every, *sums, *_speeds(claim, others), *_times_left(claim, close)),
        (size * factor for size in every for n in times if n for factor in (n, 1 / n)),
        (size * factor for size in every for share in shares for factor in (share, 1 + share, 1 - share)),
        (
            100 * part / b
            for a, b in permutations(dict.fromkeys(plain[: _MOST_CLOSE + 12]), 2)
            if b and claim.unit == "percent"
            for part in (a, abs(a - b))
        ),
        (sum(near[:size]) / size for size in range(2, min(len(near), 6) + 1)),
        (100 - size for size in every if claim.unit == "percent"),
        (abs(a - b * n) for a in near[:3] for b in every for n in times if n <= 12),
        (abs(a + b - c) for a, b in combinations(near[:8], 2) for c in near[:8]),
        (size * n for size in sums for n in times if n <= 12),
        (abs(a * n + sign * b) for a in near[:8] for n in times if n <= 31 for b in near[:8] for sign in (1, -1)),
    ]
    figure, tried = abs(claim.figures[0]), 0
    half, double, reach = figure / 2, figure * 2, reach_of(claim, figure)
    for tier in tiers:
        keep_time()
        results = set(tier)
        tried += len([result for result in results if half <= result <= double])
        # How much of the neighbourhood these results cover, at the precision that the claim is written in.
        if tier is not tiers[0] and tried * claim.step > _MOST_LUCK * 1.5 * max(figure, 20):
            return False
        if any(rounds_to(claim, figure, result) for result in results if abs(result - figure) <= reach):
            return True
    return False


def is_evident(claim: Value, values: Sequence[Value], counts: Sequence[float]) -> bool:
    """Whether an everyday step gives the claim, where chance would hardly ever do so.

    Such a figure needs no word of calculation to be believed. `counts` are how many the user asked for.
    """
    if len(claim.figures) > 1:
        return False
    figure, sizes = abs(claim.figures[0]), _sizes(claim, values)
    if any(abs(figure - count * size) < 1e-6 for count in counts for size in sizes):
        return True
    gaps = [abs(a - b) for a, b in combinations(sizes, 2)]
    if claim.unit == "percent":
        alike = [
            (a.figures[0], b.figures[0]) for a, b in permutations(values, 2) if a.unit == b.unit not in ("", "percent")
        ]
        tiers = [
            {100 - each.figures[0] for each in values if each.unit == "percent"},
            {100 * abs(a - b) / b for a, b in alike if b},
        ]
    else:
        tiers = [
            {*accumulate(sizes), *gaps, *map(sum, combinations(sizes, 2))},
            {count * gap for count in counts for gap in gaps} | _bills(counts, sizes),
        ]
    tried, most_luck = 0, _MOST_LUCK_UNANNOUNCED * (2 if claim.unit == "percent" else 1)
    for results in tiers:
        tried += sum(figure / 2 <= result <= figure * 2 for result in results)
        if tried * claim.step > most_luck * 1.5 * max(figure, 20):
            return False
        if any(abs(figure - result) <= claim.step / 2 + 1e-9 for result in results):
            return True
        if claim.hedge and counts and any(rounds_to(claim, figure, result) for result in results):
            return True
    return False


def _bills(counts: Sequence[float], prices: Sequence[float]) -> set[float]:
    """Two of one thing and three of another, perhaps with one of a third."""
    return {
        sum(count * price for count, price in zip(wanted, chosen, strict=True))
        for wanted in ((counts, (*counts, 1)) if counts else ())
        for chosen in permutations(prices, len(wanted))
    }


def _speeds(claim: Value, values: Sequence[Value]) -> Iterator[float]:
    lengths, durations = (
        [each.figures[0] * each.factor for each in values if each.unit == unit and claim.unit == "speed"]
        for unit in ("length", "duration")
    )
    return (metres / seconds / claim.factor for metres in lengths for seconds in durations if seconds)


def _times_left(claim: Value, values: Sequence[Value]) -> Iterator[float]:
    """How long an amount lasts at a rate."""
    amounts = [each for each in values if each.kind == "amount" and each.figures[0] and claim.unit == "duration"]
    for stock, rate in permutations(amounts[:_MOST_CLOSE], 2):
        if stock.unit == rate.unit and rate.per in UNITS and not stock.per:
            periods = stock.figures[0] * stock.factor / (rate.figures[0] * rate.factor)
            yield periods * UNITS[rate.per].factor / claim.factor


def _sizes(claim: Value, values: Sequence[Value]) -> list[float]:
    """The amounts that are of the claim's kind, in the claim's unit. A repeated one may be added twice."""
    sizes = [
        abs(each.figures[0]) * (each.factor / claim.factor if each.unit and claim.unit else 1)
        for each in values
        if each.kind == "amount"
        and (
            each.unit == claim.unit
            or not (each.unit or (claim.unit and each.noun))
            or (each.is_money and not claim.unit)
        )
    ]
    return [size for at, size in enumerate(sizes) if sizes[:at].count(size) < 2]


def is_elapsed(claim: Value, moments: Sequence[Value]) -> bool:
    """Whether the claim is the time between two of the moments, or an age."""
    if (claim.unit != "duration" and claim.noun not in ("night", "")) or (claim.unit and claim.unit != "duration"):
        return False
    unit, figure = claim.factor if claim.unit else DAY_S if claim.noun else _YEAR, claim.figures[0]
    minutes = {each.figures[0] for each in moments if each.kind == "time"}
    days = {day.toordinal() for each in moments if (day := _day_of(each))}
    years = {each.dates[0][0] or 0 for each in moments if each.dates} - {0}
    gaps = [60 * ((a - b) % 1440) for a, b in permutations(minutes, 2)]
    gaps += [DAY_S * (abs(a - b) + inclusive) for a, b in combinations(days, 2) for inclusive in (0, 1)]
    gaps += [_YEAR * (abs(a - b) - early) for a, b in combinations(years, 2) for early in (0, 1)]
    # "2 hours 15 minutes" is read as two amounts.
    parts = (part for gap in gaps for part in (gap / unit, gap // unit, gap % 3600 / 60 if unit == 60 else -1))
    if claim.hedge in ("over", "under") and claim.unit:
        return any((gap / unit > figure) == (claim.hedge == "over") for gap in gaps)
    return any(rounds_to(claim, figure, part) for part in parts)


def is_shifted(claim: Value, moments: Sequence[Value], spans: Sequence[Value]) -> bool:
    """Whether the claim is one of the moments, moved by one of the durations."""
    seconds = {
        sign * figure * (each.factor if each.unit else DAY_S)
        for each in spans
        if each.unit == "duration" or each.noun == "night"
        for figure in each.figures
        for sign in (1, -1)
    }
    if claim.kind == "time":
        starts = [minute for each in moments if each.kind == "time" for minute in each.figures]
        return any(
            (start + shift / 60) % 1440 in claim.figures for start in starts for shift in seconds if abs(shift) < DAY_S
        )
    if claim.is_year:
        years = [each.dates[0][0] for each in moments if each.dates and each.dates[0][0]]
        return any(
            round(year + shift / _YEAR) == claim.dates[0][0]
            for year in years
            if year
            for shift in seconds
            if abs(shift) >= _YEAR
        )
    target = _day_of(claim)
    days = [day for each in moments if (day := _day_of(each, target.year if target and claim.dates[0][0] else None))]
    return target is not None and any(
        (gap := ((target - day).days - shift / DAY_S) % 365.25) <= slack or gap >= 365.25 - slack
        for day in days
        for shift in seconds
        if abs(shift) >= DAY_S and (slack := 3 if abs(shift) > 27 * DAY_S else 1)
    )


def _day_of(value: Value, year: int | None = None) -> date | None:
    """A date with no year is put in an ordinary one, which keeps the distances between such dates right."""
    given_year, month, day = value.dates[0] if value.dates else (None, None, None)
    try:
        return date(given_year or year or 2001, month, day) if month and day else None
    except ValueError:
        return None
