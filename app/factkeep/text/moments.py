"""Dates and times of day, in their ordinary spellings."""

import re
from collections.abc import Iterator

from factkeep.text.numerals import ORDINALS, SMALL_WORD, read_numeral
from factkeep.text.value import DateParts, Value

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

MONTH_WORD = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)"
)
_MONTH = rf"{MONTH_WORD}\b\.?"
_DAY = rf"(?:(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?(?![\d:%]|[.,]\d)|{'|'.join(ORDINALS)})\b"
_YEAR = r"(?:1\d{3}|20\d\d|21\d\d)(?!\d|[.,]\d)"
_UNTIL = r"(?:\s?[-–]\s?| (?:to|and|through) )"
_DATE_FORMS = [
    re.compile(form, re.I)
    for form in (
        r"(?<![\w-])(?P<y>[12]\d{3})[-/](?P<m>[01]?\d)[-/](?P<d>[0-3]?\d)(?!\d)",
        r"(?<![\w/.-])(?P<a>[0-3]?\d)(?P<sep>[/.-])(?P<b>[0-3]?\d)(?P=sep)(?P<y>[12]\d{3}|(?<=/)\d\d)(?![\d/])",
        rf"\b(?:ngày )?(?P<d>[0-3]?\d) tháng (?P<m>[01]?\d)(?:,? (?:năm )?(?P<y>{_YEAR}))?",
        rf"\b(?P<name>{_MONTH}) (?:the )?(?P<d>{_DAY})(?:\s?[-–]\s?(?P<e>{_DAY})(?! ?[ap]\.?m))?(?:,? (?P<y>{_YEAR}))?",
        rf"(?<![\w:$.,])(?P<d>{_DAY})(?:{_UNTIL}(?P<e>{_DAY}))?(?: of "
        rf"|[ -])(?P<name>{_MONTH})(?:,?[ -](?P<y>{_YEAR}))?",
        rf"\b(?P<name>{_MONTH}),? (?:of )?(?P<y>{_YEAR})",
        r"\b(?P<d>[0-3]?\d)(?:st|nd|rd|th)(?= of (?:this|next|the|each|every) month)",
        r"(?:(?<=on the )|(?<=for the )|(?<=day the )|(?<=until the )|(?<=by the ))(?P<d>[0-3]?\d)(?:st|nd|rd|th)\b"
        r"(?=\s*(?:[.,;?!]|$|at\b|and\b|to\b|for\b|in\b|from\b))",
    )
]
# Every form needs one of these, and looking for them first is several times cheaper than trying the forms.
_ANY_DATE = re.compile(rf"\d[-/.]\d\d?[-/.]\d|tháng|\d(?:st|nd|rd|th)|{'|'.join(month[:3] for month in MONTHS)}")

_HOUR = rf"(?:2[0-4]|[01]?\d|{SMALL_WORD})"
_MERIDIEM = r"(?:[ap]\.m\.?|[ap]m\b|(?:in the|this) (?:morning|afternoon|evening|night)|at night|tonight)"
_TIME = re.compile(
    r"(?:(?<![\w:.,$€£])|(?<=[\d\0]T))"
    r"(?P<between>(?<=between ))?(?:(?P<part>half|quarter) (?P<way>past|to) )?"
    rf"(?P<h>{_HOUR})(?:(?P<sep>[:.])(?P<m>[0-5]\d|(?<=:)0)(?::[0-5]\d(?:\.\d+)?(?:Z|\+\d\d:\d\d)?)?)?(?!\d)"
    rf"(?P<clock> ?o['’]? ?clock)?(?: ?(?P<after>{_MERIDIEM})|(?=(?:\s?[-–]\s?"
    r"| to |(?(between) and |(?!)))\d\d?(?::\d\d)? ?(?P<shared>[ap]\.?m\b)))?"
    r"|\b(?P<word>noon|midday|midnight)\b",
    re.I,
)
_ANY_TIME = re.compile(r":\d|[ap]\.?m|noon|mid|morning|evening|night|clock|half|quarter")


def month_number(name: str) -> int:
    """Of a month's name or the start of one, and 0 for any other word."""
    return next((number for number, full in enumerate(MONTHS, 1) if full.startswith(name.casefold())), 0)


def full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < 70 else 1900)


def find_dates(text: str) -> Iterator[Value]:
    """Dates, most specific spelling first; a later one may overlap an earlier one."""
    for form in _DATE_FORMS if _ANY_DATE.search(text.lower()) else ():
        for found in form.finditer(text):
            parts = found.groupdict()
            name = parts.get("name") or ""
            if name in ("may", "march", "mar") and not parts.get("y") and not re.search(r"\d[a-z]", found[0]):
                continue
            if readings := _date_readings(parts):
                written = found[0].removesuffix(".")
                yield Value("date", written, found.start(), found.start() + len(written), dates=readings)


def _date_readings(parts: dict[str, str | None]) -> tuple[DateParts, ...]:
    year, month, day, last = (_number(parts.get(part)) for part in "ymde")
    if year is not None:
        year = full_year(year)
    if name := parts.get("name"):
        month = month_number(name[:3])
    first, second = _number(parts.get("a")), _number(parts.get("b"))
    pairs = [(month, day)] if first is None else [(first, second), (second, first)]
    if day and last:
        pairs += [(month, between) for between in range(day + 1, last + 1)]
    return tuple((year, m, d) for m, d in pairs if (m is None or 1 <= m <= 12) and (d is None or 1 <= d <= 31))


def _number(text: str | None) -> int | None:
    if not text:
        return None
    return ORDINALS.get(text.casefold()) or int(re.sub(r"\D", "", text) or 0)


def find_times(text: str) -> Iterator[Value]:
    for found in _TIME.finditer(text) if _ANY_TIME.search(text.lower()) else ():
        if found["word"]:
            minutes: tuple[float, ...] = (0,) if found["word"].lower() == "midnight" else (720,)
        else:
            half = (found["after"] or "").lower()
            if not (half or found["shared"] or found["sep"] == ":" or found["clock"] or found["part"]):
                continue
            hour = int(read_numeral(found["h"]).number)
            past = {"half": 30, "quarter": 15}.get((found["part"] or "").lower(), 0)
            minute = int(found["m"] or 0) + (-past if (found["way"] or "").lower() == "to" else past)
            if half and hour <= 12:
                hours = [hour % 12 + (0 if half.startswith(("am", "a.")) or "morning" in half else 12)]
            else:
                hours = [hour] if hour > 12 or found["h"].startswith("0") else [hour % 12, hour % 12 + 12]
            minutes = tuple((60 * each + minute) % 1440 for each in hours)
        about = text.endswith(("about ", "around ", "roughly ", "approximately "), 0, found.start())
        yield Value("time", found[0], found.start(), found.end(), figures=minutes, hedge="about" if about else "")
