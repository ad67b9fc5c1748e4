"""Programs write a value one way and people another: in bytes or seconds, with a sign, or in UTC."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from factkeep.evidence.results import Result
from factkeep.text.phrase import Phrase
from factkeep.text.units import DAY_S
from factkeep.text.value import Value, rounds_to

_BINARY = {"kib": 1e3, "mib": 1e6, "gib": 1e9, "tib": 1e12}
# What a number with no unit may be counted in, as sizes of the dimension's base unit. A kilobyte may be 1,024 bytes.
_BARE_UNITS = {
    "data": [1000**prefix / 1.024**power for prefix in range(4) for power in range(-3, 5)],
    "bandwidth": [1, 1e3],
    "duration": [0.001, 1, 60, 3600],
    "energy": [1, 1e3],
    "length": [1, 1e3],
}
_SHORT_SIZE = re.compile(r"(?<![\w.])(\d{1,9}(?:\.\d+)?)([KMGT])i?B?\b")
_ZONE = re.compile(r":\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)|\b(?:UTC|GMT)\b")
# Unix times from 2001 to 2039.
_EPOCHS = (1e9, 2.2e9)


class Encodings:
    """The values in some results, however a person might give them."""

    def __init__(self, results: Sequence[Result]) -> None:
        known = [value for result in results for fact in result.facts for value in fact.values]
        amounts = [each for each in known if each.kind == "amount"]
        bare = {abs(each.figures[0]) for each in amounts if not each.unit}
        sizes = (found for result in results for found in _SHORT_SIZE.findall(result.text))
        self._bare = sorted(bare | {float(size) * 1000 ** ("KMGT".index(prefix) + 1) for size, prefix in sizes})
        self._money = bare | {abs(each.figures[0]) for each in amounts if each.is_money}
        stamps = list(_moments_of(bare))
        self._days = {parts[1:] for each in stamps for parts in each.dates}
        is_zoned = stamps or any(_ZONE.search(result.text) for result in results)
        times = (each for each in (*known, *stamps) if is_zoned and each.kind == "time")
        # Zones are whole or half hours apart.
        self._minutes = {figure % 30 for each in times for figure in each.figures}

    def explain(self, value: Value) -> bool:
        if value.kind == "date":
            return any(parts[1:] in self._days for parts in value.dates)
        if value.kind != "amount":
            return value.kind == "time" and value.figures[0] % 30 in self._minutes
        figure = abs(value.figures[0])
        if value.is_money:
            return not self._money.isdisjoint((figure, round(100 * figure, 6)))
        unit, factor = ("data", _BINARY[value.noun]) if value.noun in _BINARY else (value.unit, value.factor)
        return any(
            rounds_to(value, figure, each * size / factor)
            for size in _BARE_UNITS.get(unit, ())
            for each in self._around(figure * factor / size)
        )

    def _around(self, number: float) -> list[float]:
        at = bisect_left(self._bare, number)
        return self._bare[max(0, at - 1) : at + 1]


def _moments_of(numbers: Iterable[float]) -> Iterator[Value]:
    """Of those that may be Unix times, in seconds or milliseconds: the date and time at both ends of the world."""
    for seconds in (each for number in numbers for each in (number, number / 1000) if _EPOCHS[0] < each < _EPOCHS[1]):
        for shift in (-DAY_S / 2, DAY_S / 2):
            yield from Phrase(f"{datetime.fromtimestamp(seconds + shift, UTC):%Y-%m-%d %H:%M}").values
