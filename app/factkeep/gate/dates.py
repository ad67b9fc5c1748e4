"""Whether a date or a time is what the user's words come to, as with "tomorrow" or "in 10 days"."""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta

from propcache.api import cached_property

from factkeep.evidence.evidence import Evidence
from factkeep.gate.argument import Argument
from factkeep.gate.taking_back import Wishes
from factkeep.text.moments import MONTHS, WEEKDAYS
from factkeep.text.phrase import Phrase
from factkeep.text.units import DAY_S, UNITS
from factkeep.text.value import DateParts, Value

_NEAR_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
_STEPS = {"last": -1, "this": 0, "the": 0, "next": 1}
_DAY_WORD = re.compile(
    rf"\b(?:(?P<near>{'|'.join(_NEAR_DAYS)})|(?:(?P<step>last|next) )?(?P<weekday>{'|'.join(WEEKDAYS)})"
    r"|(?:end|last day) of (?P<month>last|this|the|next) month|next week)\b"
)
_WEEKDAY_AHEAD = re.compile(rf"(?:{'|'.join(WEEKDAYS)}),? (?:the )?$")
_PERIOD = r"(?:hour|day|week|fortnight|month|year)"
# Elsewhere an article counts nothing, as in "$50 a month".
_ONE = re.compile(
    r"(?P<rate>[$€£][\d,.]+ an? )"
    rf"|\b(?:an?|the)(?= {_PERIOD} (?:from|after|before|later|earlier|ago)\b)"
    rf"|(?:(?<=\bin )|(?<=\bby )|(?<=\bfor ))an?(?= {_PERIOD}\b)",
    re.I,
)
_FROM_NOW = re.compile(r"\b(?:in|within|next|last|past|older than) \0|\0 (?:ago|from now)\b")
_BACKWARDS = re.compile(
    r"\b(?:last|past|older than|(?:earlier|sooner|up|forward|shorten\b[^\0]*) by) \0"
    r"|\0 (?:ago|before|earlier|early|sooner|prior|ahead of|in advance)\b"
)
_LINK = re.compile(r" (?:from|after|before) ")
_TELLS_DATE = re.compile(r"\b(?:today|current)\b", re.I)
# With more dates than this, any day is some way from one of them.
_MOST_LOOSE = 12


class Calendar:
    """The days and times that one conversation names."""

    def __init__(self, arguments: Sequence[Argument], evidence: Evidence, wishes: Wishes) -> None:
        self._arguments, self._evidence, self._wishes = arguments, evidence, wishes

    def gives(self, argument: Argument, phrase: Phrase) -> bool:
        """Whether it holds the value. A date that leaves out its month or year does not stand for every one."""
        if not argument.is_in(phrase):
            return False
        days = [*_whole_days(argument.value.dates)] if argument.value else []
        written = [parts for each in phrase.values for parts in each.dates if parts[2]] if days else []
        if not written or argument.text in phrase.text:
            return True
        return any(self._completes(day, parts, phrase) for day in days for parts in written)

    def means(self, argument: Argument) -> bool:
        value = argument.value
        if value is None or value.kind == "amount":
            return False
        if value.kind == "time":
            return not {*self._times()}.isdisjoint(value.figures)
        return not self._meant.isdisjoint(self._days([value]))

    def _completes(self, day: date, parts: DateParts, phrase: Phrase) -> bool:
        year, month, number = parts
        text = phrase.text.lower()
        if not month:
            return number == day.day and day in self._on_the(day.day, text)
        if year or month != day.month:
            return (year, month) == (day.year, day.month)
        if steps := _steps("year", text):
            return any(day.year == today.year + step for today in self._todays for step in steps)
        years = {each[0] for value in phrase.values for each in value.dates}
        return day.year in years or day in self._days_of((None, month, day.day))

    def _on_the(self, number: int, text: str) -> Iterator[date]:
        """In the month that is named, or else the next one from today or from a date that the user gave."""
        steps = _steps("month", text)
        months = [at for at, name in enumerate(MONTHS, 1) if re.search(rf"\b(?:in|of|for) {name}\b", text)]
        for month in months:
            yield from self._days_of((None, month, number))
        for today in self._todays:
            firsts = (_months_on(today.replace(day=1), step) for step in steps)
            yield from _whole_days((each.year, each.month, number) for each in firsts)
        said = (value for phrase, _ in self._recent for value in phrase.values if value.dates and value.dates[0][1])
        for start in () if steps or months else (*self._todays, *self._days(said)):
            yield from [day for day in _run(start, 62) if day.day == number][:1]

    def _days(self, values: Iterable[Value]) -> list[date]:
        return [day for value in values for parts in value.dates for day in self._days_of(parts)]

    def _days_of(self, parts: DateParts) -> Iterator[date]:
        """Without its year, a date is the coming one or the nearest."""
        year, month, number = parts
        if number and not month:
            yield from self._on_the(number, "")
        yield from _whole_days([parts])
        for today in () if year else self._todays:
            days = [*_whole_days((today.year + step, month, number) for step in (-1, 0, 1))]
            yield from [day for day in days if day >= today][:1]
            yield from (day for day in days if abs((day - today).days) < 183)

    @cached_property
    def _meant(self) -> set[date]:
        taken = self._days(each.value for each in self._arguments if each.value)
        meant: set[date] = set()
        earlier: set[date] = set()
        for phrase, corrects in self._recent:
            written = {*self._days(each for each in phrase.values if each.dates and each.dates[0][1])}
            days = self._named(_counted(phrase), earlier | written)
            given = days | written | {*self._days(phrase.values)}
            # As with any value, a correction replaces what came before unless the call has taken it up.
            meant = days if corrects and given and given.isdisjoint(taken) else meant | days
            # Days that were worked out would multiply with each message.
            earlier |= written | {*self._by_word(phrase.text.lower(), set())}
        return meant

    def _named(self, phrase: Phrase, said: set[date]) -> set[date]:
        text = rest = phrase.text.lower()
        days: set[date] = set()
        for span in [*filter(_is_span, phrase.values)][:_MOST_LOOSE]:
            around, link = _around(span, text), _LINK.match(text, span.end)
            word = _DAY_WORD.match(text, link.end()) if link else None
            starts: Iterable[date]
            if word:
                starts = [*self._by_word(word[0], set())]
                # "A week from tomorrow" is one day, but a stay begins on the day that it is counted from.
                if span.unit and not re.search(r"\bfor \0 from", around):
                    rest = _without(word, rest)
            elif _FROM_NOW.search(around):
                starts = self._todays
            else:
                starts = self._days(each for each in phrase.values if link and each.start == link.end())
                given = {*said, *self._by_word(text, set())}
                found = self._days(self._loose("date"))
                is_from_today = not given and not (found and (link or _sign(around) < 0))
                starts = starts or [*given, *found, *(self._todays if is_from_today else ())]
            days.update(day for start in starts for day in _shifted(start, span, _sign(around)))
        for each in phrase.values:
            # "The third invoice" is no day.
            if each.kind == "ordinal" and (not each.noun or text.endswith("on the ", 0, each.start)):
                days.update(self._on_the(int(each.figures[0]), text))
            # In "Friday, March 12" the date says which Friday.
            if each.dates and (weekday := _WEEKDAY_AHEAD.search(rest, 0, each.start)):
                rest = _without(weekday, rest)
        return days | {*self._by_word(rest, said)}

    def _by_word(self, text: str, said: set[date]) -> Iterator[date]:
        words, weeks = [*_DAY_WORD.finditer(text)][:_MOST_LOOSE], _steps("week", text)
        for today in self._todays:
            monday, before = today - timedelta(today.weekday()), {*said}
            for word in words:
                if word["near"]:
                    days = [today + timedelta(_NEAR_DAYS[word["near"]])]
                elif word["month"]:
                    days = [_months_on(today.replace(day=1), _STEPS[word["month"]] + 1) - timedelta(1)]
                elif not word["weekday"]:
                    days = [] if any(each["weekday"] for each in words) else _run(monday + timedelta(7), 7)
                else:
                    if word["step"] == "last":
                        days = _run(today - timedelta(7), 7)
                    elif weeks:
                        days = [day for step in weeks for day in _run(monday + timedelta(7 * step), 7)]
                    elif word["step"]:
                        # People differ on which one is next.
                        days = _run(today + timedelta(1), 7) + _run(monday + timedelta(7), 7)
                    else:
                        # As in "from Friday to Tuesday".
                        days = _run(today, 8) + [day for start in before for day in _run(start, 7)]
                    days = [day for day in days if WEEKDAYS[day.weekday()] == word["weekday"]]
                before.update(days)
                yield from days

    def _times(self) -> Iterator[float]:
        phrases = [_counted(phrase) for phrase, _ in self._recent]
        starts = [*(each for phrase in phrases for each in phrase.values if each.kind == "time"), *self._loose("time")]
        for phrase in phrases:
            for each in phrase.values:
                if each.unit == "duration":
                    minutes = _sign(_around(each, phrase.text.lower())) * each.figures[0] * each.factor / 60
                    yield from ((figure + minutes) % 1440 for start in starts for figure in start.figures)
                elif _is_hour(each, phrase.text):
                    yield from (60 * (each.figures[0] % 12 + half) for half in (0, 12))

    def _loose(self, kind: str) -> list[Value]:
        found = (each for result in self._evidence.found[-3:] for fact in result.facts for each in fact.values)
        loose = list({each.key: each for each in found if each.kind == kind}.values())
        return loose if len(loose) <= _MOST_LOOSE else []

    @cached_property
    def _recent(self) -> list[tuple[Phrase, bool]]:
        return self._wishes.in_order[-40:]

    @cached_property
    def _todays(self) -> list[date]:
        """The real date, and any that the app's prompt or a clock gives as today's."""
        today = self._evidence.today
        told = (each for fact in self._evidence.facts() if _TELLS_DATE.search(fact.text) for each in fact.values)
        return [*{today, *_whole_days((y or today.year, m, d) for each in told for y, m, d in each.dates)}]


def _counted(phrase: Phrase) -> Phrase:
    """With "a week" as a figure."""
    return Phrase(_ONE.sub(lambda found: found["rate"] or "one", phrase.text))


def _without(found: re.Match[str], text: str) -> str:
    """Blanked, so that the rest keeps its place."""
    return text[: found.start()] + " " * len(found[0]) + text[found.end() :]


def _is_span(value: Value) -> bool:
    return value.unit == "duration" or (value.kind == "amount" and value.noun == "night")


def _is_hour(value: Value, text: str) -> bool:
    """As in "at 4", but not in "4 people"."""
    is_bare = value.kind in ("amount", "label") and not value.unit and value.figures[0] <= 24
    return is_bare and (not value.noun or text.endswith("at ", 0, value.start))


def _around(span: Value, text: str) -> str:
    """The words on either side, with a mark in its place."""
    return f"{text[max(0, span.start - 40) : span.start]}\0{text[span.end : span.end + 20]}"


def _sign(around: str) -> int:
    return -1 if _BACKWARDS.search(around) else 1


def _steps(period: str, text: str) -> list[int]:
    return [_STEPS[each] for each in re.findall(rf"\b(last|this|next) {period}\b", text)]


def _shifted(start: date, span: Value, sign: int) -> Iterator[date]:
    seconds = span.figures[0] * (span.factor if span.unit else DAY_S)
    days, months = seconds / DAY_S, seconds / UNITS["month"].factor
    if abs(days) > 40_000:
        return
    if months.is_integer():
        yield _months_on(start, sign * int(months))
    elif re.search("business|working", span.text) and 1 <= days < 400 and span.factor == DAY_S:
        passed = (start + timedelta(sign * gap) for gap in range(1, 2 * int(days) + 3))
        yield [day for day in passed if day.weekday() < 5][int(days) - 1]
    elif days.is_integer():
        yield start + timedelta(sign * days)


def _months_on(start: date, months: int) -> date:
    year, month = divmod(12 * start.year + start.month - 1 + months, 12)
    return date(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))


def _run(first: date, length: int) -> list[date]:
    return [first + timedelta(gap) for gap in range(length)]


def _whole_days(readings: Iterable[DateParts]) -> Iterator[date]:
    for year, month, day in readings:
        try:
            yield date(year or 0, month or 0, day or 0)
        except (ValueError, OverflowError):
            continue
