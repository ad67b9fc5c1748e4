"""Programs write a value one way and people another: in bytes or cents, with a minus, in UTC or for cron."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from factkeep.evidence.results import Result
from factkeep.text.phrase import Phrase
from factkeep.text.records import is_naming
from factkeep.text.units import DAY_S
from factkeep.text.value import Value, rounds_to

_BINARY = {"kib": 1e3, "mib": 1e6, "gib": 1e9, "tib": 1e12}
# A bare number may count bytes or kilobytes, and a kilobyte may be 1,000 bytes or 1,024 on either side.
_BYTES = [size / 1.024**power for size in (1, 1e3) for power in range(-3, 5)]
_SHORT_SIZE = re.compile(r"(?<![\w.])(\d{1,9}(?:\.\d+)?)([KMGT])i?B?\b")
_ZONE = re.compile(r":\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)|(?<![a-z])(?:UTC|GMT)(?![a-z])", re.I)
# A cron schedule's minutes and hours. Of its three fields for the day, the first or the second is open.
_PART = r"(?:\*|\d\d?(?:-\d\d?)?)(?:/[1-9]\d?)?"
_FIELD = rf"{_PART}(?:,{_PART}){{0,11}}"
_CRON = re.compile(rf"(?<![^\s\"'`(])({_FIELD}) +({_FIELD}) +(?:[*?] +\S+|{_FIELD} +\*) +[\w*?]")
# Unix times from 2001 to 2039.
_EPOCHS = (1e9, 2.2e9)


class Encodings:
    """The values in some results, however a person might give them."""

    def __init__(self, results: Sequence[Result]) -> None:
        facts = [fact for result in results for fact in result.facts if not is_naming(fact.attribute)]
        amounts = [each for fact in facts for each in fact.values if each.kind == "amount"]
        bare = {abs(each.figures[0]) for each in amounts if not each.unit}
        sizes = (found for result in results for found in _SHORT_SIZE.findall(result.text))
        self._sizes = sorted(bare | {float(size) * 1000 ** ("KMGT".index(prefix) + 1) for size, prefix in sizes})
        self._debits = {(each.unit, -each.figures[0]) for each in amounts if each.figures[0] < 0}
        # With a sign such as $, a number is no count of cents.
        self._cents = {abs(each.figures[0]) for each in amounts if each.text.lstrip("-")[:1].isdigit()}
        stamps = list(_moments_of(bare))
        # With its year and without.
        self._days = {(year, *day[1:]) for each in stamps for day in each.dates for year in (day[0], None)}
        zoned = (each for fact in facts if _ZONE.search(fact.text) for each in fact.values)
        # Zones are whole or half hours apart.
        self._minutes = {figure % 30 for each in (*zoned, *stamps) if each.kind == "time" for figure in each.figures}
        schedules = {found for result in results for found in _CRON.findall(result.text.replace("\\n", "\n"))}
        self._scheduled = [(_named(minutes, 60), _named(hours, 24)) for minutes, hours in schedules]

    def explain(self, value: Value) -> bool:
        if value.kind == "date":
            return not self._days.isdisjoint(value.dates)
        if value.kind == "time":
            return value.figures[0] % 30 in self._minutes or any(map(self._is_scheduled, value.figures))
        if value.kind != "amount":
            return False
        figure = abs(value.figures[0])
        if value.is_money:
            is_debit = not self._debits.isdisjoint({(value.unit, figure), ("", figure)})
            return is_debit or round(100 * figure, 6) in self._cents
        factor = value.factor if value.unit == "data" else _BINARY.get(value.noun)
        return factor is not None and any(
            rounds_to(value, figure, each * size / factor)
            for size in _BYTES
            for each in self._around(figure * factor / size)
        )

    def _is_scheduled(self, minute: float) -> bool:
        return any(minute % 60 in minutes and minute // 60 in hours for minutes, hours in self._scheduled)

    def _around(self, number: float) -> list[float]:
        at = bisect_left(self._sizes, number)
        return self._sizes[max(0, at - 1) : at + 1]


def _named(field: str, size: int) -> set[int]:
    """The numbers that a field of a cron schedule stands for."""
    found = set[int]()
    for span, _, step in (part.partition("/") for part in field.split(",")):
        first, _, last = span.replace("*", f"0-{size - 1}").partition("-")
        found.update(range(int(first), int(last or (size - 1 if step else first)) + 1, int(step or 1)))
    return found


def _moments_of(numbers: Iterable[float]) -> Iterator[Value]:
    """Of those that may be Unix times, in seconds or milliseconds: the date and time at both ends of the world."""
    for seconds in (each for number in numbers for each in (number, number / 1000) if _EPOCHS[0] < each < _EPOCHS[1]):
        for shift in (-DAY_S / 2, DAY_S / 2):
            yield from Phrase(f"{datetime.fromtimestamp(seconds + shift, UTC):%Y-%m-%d %H:%M}").values
