"""Dates as they are written in tables and options."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from factkeep.importing.entry import quoted
from factkeep.text.moments import WEEKDAYS, full_year, month_number

_CLOCK = r"(?:,?[ T](?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|[+-]\d\d:?\d\d)?)?"
_WEEKDAY = rf"(?:(?:{'|'.join(day[:3] for day in WEEKDAYS)})[a-z]*\.?,? )?"
_DAY, _NAME, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<name>[a-z]{3,9})\.?", r"(?P<y>\d{4}|\d\d)"
_NUMERIC = re.compile(rf"(?P<a>\d\d?)(?P<sep>[/.-])(?P<b>\d\d?)(?P=sep){_YEAR}{_CLOCK}", re.I)
_FORMS = (
    re.compile(rf"(?P<y>\d{{4}})(?P<sep>[/.-])(?P<m>\d\d?)(?P=sep)(?P<d>\d\d?){_CLOCK}", re.I),
    _NUMERIC,
    re.compile(rf"{_WEEKDAY}{_DAY}[ /-]{_NAME},?[ /-]{_YEAR}{_CLOCK}", re.I),
    re.compile(rf"{_WEEKDAY}{_NAME} {_DAY},? {_YEAR}{_CLOCK}", re.I),
)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_END_OF_DAY = timedelta(days=1, microseconds=-1)


class Ambiguous(ValueError):
    pass


def date_order(cells: Iterable[str]) -> str | None:
    """ "dmy" or "mdy" where the cells show which, as 25/12/2026 does."""
    orders = set()
    for found in filter(None, map(_NUMERIC.fullmatch, cells)):
        first, second = int(found["a"]), int(found["b"])
        if found["sep"] != "." and min(first, second) <= 12 < max(first, second) <= 31:
            orders.add("dmy" if first > 12 else "mdy")
    return orders.pop() if len(orders) == 1 else None


def read_date(text: str, order: str | None, is_expected: bool = False) -> date | None:
    """A date, or a time in UTC. Unless one `is_expected`, 1.2.24 is left to be a version or a code."""
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if found is None:
        return None
    parts = found.groupdict()
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        if not is_expected and parts.get("sep") in (".", "-"):
            return None
        year = full_year(year)
    month, day = _month_and_day(text, parts, order)
    try:
        return _with_clock(date(year, month, day), parts) if year >= 1000 else None
    except (ValueError, OverflowError):
        return None


def _month_and_day(text: str, parts: dict[str, str], order: str | None) -> tuple[int, int]:
    if name := parts.get("name"):
        return month_number(name), int(parts["d"])
    if "m" in parts:
        return int(parts["m"]), int(parts["d"])
    first, second = int(parts["a"]), int(parts["b"])
    if first == second or max(first, second) > 12:
        return min(first, second), max(first, second)
    if order is None and parts["sep"] != ".":
        raise Ambiguous(f"{quoted(text)} may have the day or the month first. Say which with --dates dmy or mdy.")
    return (first, second) if order == "mdy" else (second, first)


def _with_clock(day: date, parts: dict[str, str]) -> date:
    if not parts["clock"]:
        return day
    hours, _, rest = parts["clock"].partition(":")
    hour = int(hours) % 12 + 12 * (parts["half"].lower() == "pm") if parts["half"] else int(hours)
    clock = time.fromisoformat(f"{hour:02}:{rest}{(parts['zone'] or '').upper().replace('UTC', 'Z')}")
    # Spreadsheets write a bare date with a time of midnight.
    return day if clock == time() else datetime.combine(day, clock, clock.tzinfo or UTC).astimezone(UTC)


def serial_date(text: str) -> date | None:
    """Digits alone, where a date is expected: a spreadsheet's count of days, or 20260901."""
    if re.fullmatch(r"[2-7]\d{4}(?:\.0+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(days=float(text))
    return read_date(f"{text[:4]}-{text[4:6]}-{text[6:]}", None) if len(text) == 8 and text.isdecimal() else None


def read_bound(text: str, order: str | None = None, *, is_end: bool = False) -> datetime:
    """An `as_of` or a `valid_until`. A date that ends something includes that whole day."""
    found = read_date(text, order, is_expected=True) or serial_date(text)
    if found is None:
        raise ValueError(f"{quoted(text)} is not a date such as 2026-09-01.")
    if isinstance(found, datetime):
        return found
    return datetime.combine(found, time(), UTC) + (_END_OF_DAY if is_end else timedelta())


def write_bound(moment: datetime, *, is_end: bool = False) -> str:
    """The shortest text that `read_bound` reads back as this moment."""
    is_whole_day = (moment - _END_OF_DAY if is_end else moment).time() == time()
    return moment.date().isoformat() if is_whole_day else moment.isoformat().replace("+00:00", "Z")
