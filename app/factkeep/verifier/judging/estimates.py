"""What a sample of audits says of all the traffic."""

import math
from collections.abc import Mapping
from typing import NamedTuple

_Z = 1.96


class Rate(NamedTuple):
    found: int
    of: int
    estimate: float
    low: float
    high: float


def rates_in(results: Mapping[str, int]) -> dict[str, Rate | None]:
    """Misses are a share of the replies that the judge faults, and false alarms of those that it does not."""
    missed, caught, alarms, clean = (results.get(name, 0) for name in ("missed", "caught", "false_alarm", "clean"))
    return {"miss": _rate(missed, missed + caught), "false_alarm": _rate(alarms, alarms + clean)}


def _rate(found: int, of: int) -> Rate | None:
    """With Wilson's 95% interval, which stays wide where there are few cases or none is found."""
    if not of:
        return None
    middle = (found + _Z**2 / 2) / (of + _Z**2)
    half = _Z * math.sqrt(found * (of - found) / of + _Z**2 / 4) / (of + _Z**2)
    return Rate(found, of, *(round(each, 4) for each in (found / of, max(0, middle - half), min(1, middle + half))))
