"""Whether a date or a time is what the user's words come to, as with "tomorrow" or "in 10 days"."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from factkeep.evidence.evidence import Evidence
from factkeep.gate.argument import Argument
from factkeep.gate.taking_back import Wishes
from factkeep.text.moments import WEEKDAYS
from factkeep.text.phrase import Phrase
from factkeep.text.units import DAY_S
from factkeep.text.value import Value, agrees

_NEAR_DAYS = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2}
_ONE_PERIOD = {"day later": 1, "day after": 1, "day earlier": -1, "week later": 7, "week after": 7, "week earlier": -7}
_DAY_WORD = re.compile(rf"\b(?:{'|'.join((*_NEAR_DAYS, *_ONE_PERIOD, *WEEKDAYS))}|next week)\b")
# Before and after a span, the words that give it a direction. Without one it may go either way.
_AHEAD, _BACK = re.compile(r"\bin \0|\0 (?:later|after|from now)\b"), re.compile(r"\0 (?:ago|earlier|before)\b")
_TELLS_DATE = re.compile(r"\b(?:today|current)\b", re.I)
# With more dates in the results than this, any day is some way from one of them.
_MOST_LOOSE = 12
# "The 3rd" is in this month or the next, counted from today or from a date in the conversation.
_MONTH_DAYS, _YEAR_DAYS = 62, 366


def is_meant(argument: Argument, evidence: Evidence, wishes: Wishes) -> bool:
    value = argument.value
    if value is None or value.kind == "amount":
        return False
    recent = wishes.standing[-40:]
    said = [each for phrase in recent for each in phrase.values]
    found = [each for result in evidence.found[-3:] for fact in result.facts for each in fact.values]
    loose = list({each.key: each for each in found if each.kind == value.kind}.values())
    starts = [each for each in (*said, *(loose if len(loose) <= _MOST_LOOSE else ())) if each.kind == value.kind]
    spans = [span for phrase in recent for span in _spans(phrase)]
    bare = [each.figures[0] for each in said if each.kind in ("amount", "ordinal", "label") and not each.unit]
    if value.kind == "time":
        times = {(start + span / 60) % 1440 for each in starts for start in each.figures for span in spans}
        hours = {60 * (hour % 12 + half) for hour in bare if hour <= 24 for half in (0, 12)}
        return not (times | hours).isdisjoint(value.figures)
    todays = list(_todays(evidence))
    words = {word for phrase in recent for word in _DAY_WORD.findall(phrase.text.lower())}
    spans += [DAY_S * _ONE_PERIOD[word] for word in words & _ONE_PERIOD.keys()]
    ordinals = {each.figures[0] for each in said if each.kind == "ordinal"}
    for day in _days(value, todays[0].year):
        gaps = [(day - each).days for each in (*todays, *(d for start in starts for d in _days(start, day.year)))]
        is_that_day = day.day in ordinals and any(abs(gap) <= _MONTH_DAYS for gap in gaps)
        if is_that_day or any(_is_named(day, today, words) for today in todays) or _is_apart(gaps, spans):
            return True
    return False


def is_stretched(argument: Argument, evidence: Evidence) -> bool:
    """The user left out its year, or its month too, and it lies further off than they can have meant."""
    value = argument.value
    if not (value and value.dates and all(value.dates[0])):
        return False
    said = [each for utterance in evidence.said for each in utterance.phrase.values if each.dates]
    given = [parts for each in said if agrees(value, each) for parts in each.dates]
    if not given or any(year for year, _, _ in given):
        return False
    todays = list(_todays(evidence))
    starts = [*todays, *(day for each in said for today in todays for day in _days(each, today.year))]
    reach = _YEAR_DAYS if any(month for _, month, _ in given) else _MONTH_DAYS
    return all(abs((day - start).days) > reach for day in _days(value, todays[0].year) for start in starts)


def _spans(phrase: Phrase) -> Iterator[float]:
    """In seconds."""
    for each in (each for each in phrase.values if each.unit == "duration" or each.noun == "night"):
        around = phrase.replacing(each, "\0").lower()
        signs = (-1,) if _BACK.search(around) else (1,) if _AHEAD.search(around) else (1, -1)
        yield from (sign * each.figures[0] * (each.factor if each.unit else DAY_S) for sign in signs)


def _is_named(day: date, today: date, words: set[str]) -> bool:
    gap = (day - today).days
    if any(_NEAR_DAYS.get(word) == gap for word in words):
        return True
    is_next_week = "next week" in words and 0 <= (day - today + timedelta(today.weekday())).days - 7 < 7
    return WEEKDAYS[day.weekday()] in words and -7 <= gap <= 14 if words & {*WEEKDAYS} else is_next_week


def _is_apart(gaps: Sequence[int], spans: Sequence[float]) -> bool:
    """Months and years differ in length."""
    slack = {span: 0 if span % DAY_S == 0 else 3 for span in spans if abs(span) >= DAY_S}
    return any(abs(gap - span / DAY_S) <= allowed for gap in gaps for span, allowed in slack.items())


def _todays(evidence: Evidence) -> Iterator[date]:
    """The real date, and any that the app's prompt or a clock gives as today's."""
    yield evidence.today
    for fact in (fact for fact in evidence.facts() if _TELLS_DATE.search(fact.text)):
        yield from (day for each in fact.values for day in _days(each, evidence.today.year))


def _days(value: Value, this_year: int) -> Iterator[date]:
    for year, month, day in value.dates:
        try:
            yield date(year or this_year, month or 0, day or 0)
        except ValueError:
            continue
