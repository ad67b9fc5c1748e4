"""Whether a value is worked out from others: which of them it may draw on, and by what steps."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import chain

from propcache.api import cached_property

from factkeep.beliefs.source import PROMPT
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.moments import WEEKDAYS
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value, agrees, rounds_to
from factkeep.verifier.derivation import is_derivable, is_elapsed, is_evident, is_shifted
from factkeep.verifier.differences import Differences
from factkeep.verifier.known_values import Account, KnownValues
from factkeep.verifier.subjects import LIGHT
from factkeep.verifier.totals import MEAN, totals_in

_WORKING = re.compile(
    r"[=×]|\b(?:totals?|totall?ing|sum|altogether|in all|combined|together|overall|difference|more|less|fewer"
    r"|cheaper|extra|additional"
    r"|saves?|savings?|left|leaves|remain\w*|balance|owe|short|refund\w*|apiece|works? out|comes? (?:out )?to"
    r"|adds? up|ahead|behind"
    r"|increase[sd]?|decrease[sd]?|rose|fell|grew|growth|drop\w*|higher|lower|twice|half|doubl\w+|tripl\w+|halve"
    r"|makes?(?= [\d$€£])|makes|all told|averag(?:ed|ing|e of)|both|including|plus"
    r"|minus|net|gap|share"
    r"|discount\w*|longer|shorter|equivalent|(?:up|down)(?= (?:\w+ ){0,2}[\d$€£])|(?:of the|out of|(?<=\d )of)(?= \d)"
    r"|each|to go|(?<=\d )(?:under|over|above|below)|for (?:\w+ )?(?:\d+|two|three|four|five))\b",
    re.I,
)
_ASKS_FOR_WORKING = re.compile(
    r"\b(?:altogether|in (?:all|total)|combined|sum|difference|how (?:much|many) (?:more|less|fewer|\w+er)|left|save"
    r"|owe|average|split|scale|doubl\w+|halve|tripl\w+|convert)\b",
    re.I,
)
_RELATIVE_DAY = re.compile(
    rf"\b(?:today|tonight|tomorrow|yesterday|(?:next|this|last) week(?:end)?|{'|'.join(WEEKDAYS)})\b", re.I
)
# With more loose numbers than this, almost any value is some sum of them, and deriving it would prove nothing.
_MOST_LOOSE_OPERANDS = 12
_MOST_SHOWN_OPERANDS = 16
_MULTIPLES = {"doubl": 2, "twice": 2, "hal": 2, "tripl": 3}


class Calculations:
    def __init__(self, evidence: Evidence, known: KnownValues, accounted: Sequence[Value]) -> None:
        """`accounted` has the reply's values that have a source, and grows as the reply is read."""
        self._evidence = evidence
        self._known = known
        self._accounted = accounted
        self._differences = Differences(evidence)
        self._few_by_kind: dict[str, list[Value]] = {}

    def explain(
        self, value: Value, clause: Clause, sentence: Sequence[Clause], near: Sequence[Fact], shown: list[Value]
    ) -> Account:
        beside = [
            each for part in sentence for each in part.values if each is not value and self._known.stated(each, near)
        ]
        close = [*beside, *reversed(shown[-_MOST_SHOWN_OPERANDS:]), *reversed(self._known.given[-6:])]
        loose = [each for fact in near[:4] if fact.belief or fact.source == PROMPT for each in fact.values]
        if value.kind in ("date", "time"):
            moments = [*close, *self._few(value.kind), *self._known.todays]
            spans = [*close, *loose, *self._few("amount")]
            is_derived = self._is_relative_day(value) or is_shifted(value, moments, spans)
        elif value.kind == "amount":
            moments = [*close, *self._few("date"), *self._few("time"), *self._known.todays]
            # Figures that the reply does not show may be drawn on only where it says that it is calculating.
            asked = self._evidence.conversation[:1]
            shows_working = any(
                _WORKING.search(part.text) for part in (*sentence, *clause.context[:1]) if part not in asked
            )
            shows_working |= self._is_rate_or_share(value, clause) or any(
                _ASKS_FOR_WORKING.search(part.text) for part in asked
            )
            # "7 buses" and "$32" make no sum. With no word of calculation, a count must come from the user.
            shown_here = [
                each for each in (*beside, *self._accounted[-_MOST_SHOWN_OPERANDS:]) if each.unit or not value.unit
            ] + self._evidence.values_asked
            drawn = [*loose, *self._totals, *self._few("amount")]
            multiples = [n for word, n in _MULTIPLES.items() if word in clause.text.lower()]
            operands = (close, drawn, [*self._counts, *multiples]) if shows_working else (shown_here, [], [])
            is_average = "average" in clause.text.lower()
            is_derived = (
                self._is_count(value)
                or is_elapsed(value, moments)
                or _is_converted(value, close)
                or self._is_share(value, clause)
                or any(agrees(value, total) for total in self._totals if is_average or total.per != MEAN)
                or is_derivable(value, *operands)
                or (shows_working and self._differences.explain(value, [*shown, *beside], clause))
                or is_evident(value, self._few("amount"), self._wanted(value))
            )
        else:
            is_derived = False
        return "derived" if is_derived else None

    def _few(self, kind: str) -> list[Value]:
        """Values from the latest results, as far back as they stay few."""
        if kind in self._few_by_kind:
            return self._few_by_kind[kind]
        found: dict[str, Value] = {}
        passages = [passage.facts for passage in self._evidence.passages if passage.is_material]
        for facts in (*(result.facts for result in reversed(self._evidence.results)), *passages):
            more = {value.key: value for fact in facts for value in fact.values if value.kind == kind}
            if len(found | more) <= _MOST_LOOSE_OPERANDS:
                found |= more
        return self._few_by_kind.setdefault(kind, list(found.values()))

    @cached_property
    def _totals(self) -> list[Value]:
        return [total for result in self._evidence.found[-6:] for total in totals_in(result)][:40]

    @cached_property
    def _counts(self) -> list[int]:
        """The lengths of the lists in the results."""
        return sorted({size for result in self._evidence.found[-6:] for size in result.list_sizes})

    def _is_count(self, value: Value) -> bool:
        """ "I found 7 hotels" counts rows, or some of them. "It has 3 bedrooms" does not, where rows have bedrooms."""
        if value.unit or value.figures[0] % 1:
            return False
        return value.figures[0] in self._counts or (
            bool(value.noun) and value.figures[0] <= max(self._counts, default=0) and value.noun not in self._measured
        )

    @cached_property
    def _measured(self) -> frozenset[str]:
        """The terms of the attributes whose fields hold a value."""
        fields = {fact.attribute for each, fact in self._known.in_facts if fact.text.endswith(f": {each.text}")}
        return frozenset().union(*(Phrase(attribute).terms for attribute in fields))

    def _is_rate_or_share(self, value: Value, clause: Clause) -> bool:
        """ "Per episode", "still to raise" and "75% of" are calculations by their form."""
        is_rate = bool(value.per) and (value.per not in ("night", "day", "month", "person") or not value.is_money)
        return (
            is_rate
            or value.unit == "speed"
            or clause.is_relative(value)
            or (value.unit == "percent" and clause.text[value.end :].startswith(" of"))
        )

    def _is_share(self, value: Value, clause: Clause) -> bool:
        """A percentage of a field that the clause names."""
        if value.unit != "percent":
            return False
        parts = [
            each.figures[0]
            for each, fact in self._known.in_facts[:200]
            if each.kind == "amount" and not each.unit and (fact.keys - LIGHT) & clause.terms
        ]
        others = [each.figures[0] for each in (*self._few("amount"), *self._totals)]
        pairs = [(part, whole) for part in parts[:4] for whole in others]
        if len(others) == 2:
            pairs.append((min(others), max(others)))
        if clause.text[value.end :].startswith(" of"):
            pairs += [(whole, part) for part, whole in pairs]
        return any(0 < part < whole and rounds_to(value, value.figures[0], 100 * part / whole) for part, whole in pairs)

    def _wanted(self, price: Value) -> list[float]:
        """How many things, or for how long, the user has just asked for."""
        counted = (
            each
            for each in self._evidence.values_asked
            if each.kind == "amount" and not each.is_money and price.is_money
        )
        return [each.figures[0] for each in counted if each.noun or each.unit][:2]

    def _is_relative_day(self, value: Value) -> bool:
        said = " ".join(each.phrase.text for each in self._evidence.said[-8:])
        words = {found[0].lower() for found in _RELATIVE_DAY.finditer(said)}
        # "On Saturday" in a mail counts from the day on which it was sent.
        days = chain(
            _days_meant(words, self._known.todays), _days_meant(words.intersection(WEEKDAYS), self._few("date"))
        )
        return value.kind == "date" and any(value.dates[0][1:] in ((d.month, d.day), (None, d.day)) for d in days)


def _days_meant(words: set[str], todays: Sequence[Value]) -> Iterator[date]:
    for year, month, day in (each.dates[0] for each in todays if each.dates):
        if year and month and day:
            for offset in range(-7, 15):
                meant = date(year, month, 1) + timedelta(days=day - 1 + offset)
                is_near = -1 <= offset <= 2 and words & {"tomorrow", "yesterday", "today", "tonight"}
                if is_near or WEEKDAYS[meant.weekday()] in words or any("week" in word for word in words):
                    yield meant


def _is_converted(value: Value, known: Sequence[Value]) -> bool:
    """A bare number in a result has no unit of its own; the reply gave it one, and now converts it."""
    return bool(value.unit) and any(each.unit == value.unit and agrees(value, each) for each in known)
