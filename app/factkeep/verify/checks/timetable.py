"""Opening hours: a span of days stands for each day in it, and each has its own entry in the evidence."""

import re
from itertools import groupby

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.moments import WEEKDAYS
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value, agrees

_DAY = "|".join(WEEKDAYS)
_DAYS = re.compile(
    rf"\b(?:({_DAY})s?(?: ?(?:to|through|thru|[-–]) ?({_DAY})s?)?|(daily|every day|(?:seven|7) days|all week)"
    r"|(week(?:day|end)s?))\b",
    re.I,
)
_LOOSE = re.compile(
    r"\b(?:except|vary\w*|varies|extended|most|some|later|earlier|review\w*|happy hour|lunch|dinner|brunch)\b", re.I
)


def wrong_day(sentence: Phrase, evidence: Evidence) -> Fact | None:
    """The entry for a day on which the hours that the sentence gives do not hold."""
    times = [value for value in sentence.values if value.kind == "time"]
    if not times or _LOOSE.search(sentence.text):
        return None
    entries: dict[int, list[Fact]] = {}
    for fact in (fact for result in evidence.found for fact in result.facts):
        name = fact.attribute.rpartition(" ")[2]
        # Equal ends, as in 0:00-0:00, may mean "closed" or "always open".
        if name in WEEKDAYS and len({value.figures for value in fact.values if value.kind == "time"}) > 1:
            entries.setdefault(WEEKDAYS.index(name), []).append(fact)
    for day, stated in _hours_by_day(sentence.text, times).items() if entries else ():
        holds = (
            all(any(agrees(time, each) for each in fact.values) for time in stated) for fact in entries.get(day, ())
        )
        if day in entries and not any(holds):
            return entries[day][0]
    return None


def _hours_by_day(text: str, times: list[Value]) -> dict[int, list[Value]]:
    """Pairs each run of days with the run of times beside it, whichever comes first."""
    spans = {found.start(): _days_in(found) for found in _DAYS.finditer(text)}
    runs = [list(run) for _, run in groupby(sorted((*spans, *(time.start for time in times))), key=spans.__contains__)]
    days = [{day for at in run for day in spans[at]} for run in runs if run[0] in spans]
    hours = [[time for time in times if time.start in run] for run in runs if run[0] not in spans]
    if len(days) == len(hours) + 1 and len(days[0]) == len(WEEKDAYS):
        del days[0]
    if len(days) != len(hours):
        return {}
    # What is said of a few days is an exception to what is said of many.
    pairs = sorted(zip(days, hours, strict=True), key=lambda pair: -len(pair[0]))
    return {day: stated for group, stated in pairs for day in sorted(group) if len(stated) <= 2}


def _days_in(found: re.Match[str]) -> list[int]:
    if found[3] or found[4]:
        return list(range(7) if found[3] else range(5, 7) if "end" in found[4].lower() else range(5))
    first, last = (WEEKDAYS.index(name.casefold()) for name in (found[1], found[2] or found[1]))
    return [(first + step) % 7 for step in range((last - first) % 7 + 1)]
