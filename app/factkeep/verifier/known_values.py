"""Whether a value stands in the evidence, or was given by the user."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeVar

from propcache.api import cached_property

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.phrase import Phrase
from factkeep.text.value import Value, agrees
from factkeep.text.value_index import ValueIndex
from factkeep.verifier.encodings import Encodings

Account = Fact | Literal["given", "derived"] | None
_T = TypeVar("_T")
_ENDING_IN = re.compile(r"\bend(?:s|ing)(?: in| with)? $")


class KnownValues:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def stated(self, value: Value, near: Sequence[Fact]) -> Account:
        believed = ((each, fact) for fact in near if fact.belief for each in fact.values)
        if fact := next(_matching(value, believed), None) or next(_stating(value, self._known_index), None):
            return fact
        is_hour = value.kind in ("time", "date") and any(_is_hour(value, each) for each in self._given_small)
        return "given" if is_hour or any(True for _ in _stating(value, self._given_index)) else None

    def in_another_form(self, value: Value, clause: Clause) -> Account:
        return (
            self._spelt(value)
            or self._ends_a_number(value, clause)
            or self._in_a_moment(value, clause)
            or ("given" if self._encodings.explain(value) else None)
        )

    def _spelt(self, value: Value) -> Account:
        """A line number, a version or part of an id, which stands in a result as no value of its own."""
        if (value.unit and value.kind != "code") or len(value.text) < 3 or value.kind in ("date", "time"):
            return None
        alone = re.compile(rf"(?<!\d)(?<!\d[.,]){re.escape(value.text)}(?![.,]?\d)")
        return "given" if value.text in self._returned and alone.search(self._returned) else None

    def _ends_a_number(self, value: Value, clause: Clause) -> Account:
        """The last digits by which a card or a line is named."""
        if not (value.text.isdigit() and _ENDING_IN.search(clause.text, 0, value.start)):
            return None
        told = (self._returned, *(each.phrase.text for each in self._evidence.said))
        return "given" if any(re.search(rf"{value.text}(?!\d)", text) for text in told) else None

    def _in_a_moment(self, value: Value, clause: Clause) -> Account:
        """Dates and times are read in English. Elsewhere "14 de janeiro" and "9h40" look like amounts."""
        if value.unit not in ("", "duration", "id") or not clause.is_foreign:
            return None
        parts = {int(each) for each in re.findall(r"\d{1,4}", value.text)}
        return "given" if parts and parts <= self._parts_of_moments else None

    @cached_property
    def _parts_of_moments(self) -> set[float | None]:
        """Years, months and days; hours on either clock, and minutes."""
        minutes = (minute for each, _ in self.in_facts if each.kind == "time" for minute in each.figures)
        clocks = (part for minute in minutes for part in (*divmod(minute, 60), minute // 60 % 12))
        return {*clocks, *(part for each, _ in self.in_facts for day in each.dates for part in day)}

    @cached_property
    def in_facts(self) -> list[tuple[Value, Fact]]:
        """Newest first."""
        facts = sorted(self._evidence.facts(), key=lambda fact: -fact.position)
        return [(value, fact) for fact in facts for value in fact.values]

    @cached_property
    def _known_index(self) -> ValueIndex[Fact]:
        return ValueIndex(self.in_facts)

    @cached_property
    def _encodings(self) -> Encodings:
        return Encodings(self._evidence.results)

    @cached_property
    def _given_index(self) -> ValueIndex[None]:
        return ValueIndex((value, None) for value in self.given)

    @cached_property
    def _given_small(self) -> list[Value]:
        """One of each that could be an hour or a day of the month."""
        small = (each for each in self.given if each.figures and each.figures[0] <= 31)
        return list({(each.kind, each.unit, each.figures[0]): each for each in small}.values())

    @cached_property
    def _returned(self) -> str:
        return "\n".join(result.text for result in self._evidence.results)

    @cached_property
    def given(self) -> list[Value]:
        """By the user, or passed to a tool that then ran."""
        evidence = self._evidence
        arguments = [
            value for result in evidence.results for phrase in result.argument_phrases for value in phrase.values
        ]
        return [*self.todays[:1], *arguments, *(value for each in evidence.said for value in each.phrase.values)]

    @cached_property
    def todays(self) -> list[Value]:
        """The real date, and any that the app's prompt gives as today's."""
        told = (
            fact
            for passage in self._evidence.passages
            for fact in passage.facts
            if re.search(r"\b(?:today|current)\b", fact.text, re.I)
        )
        return [
            *Phrase(self._evidence.today.isoformat()).values,
            *(value for fact in told for value in fact.values if value.kind in ("date", "time")),
        ]


def _stating(value: Value, index: ValueIndex[_T]) -> Iterator[_T]:
    is_bound = value.kind == "amount" and len(value.figures) == 1 and value.hedge in ("over", "under")
    may_be_in_code = value.kind == "label" or (value.kind == "amount" and not value.unit and len(value.text) >= 3)
    return _matching(value, index.near(value.hedged("about") if is_bound else value, spelt=may_be_in_code))


def _matching(value: Value, known: Iterable[tuple[Value, _T]]) -> Iterator[_T]:
    return (place for each, place in known if _matches(value, each))


def _matches(value: Value, known: Value) -> bool:
    if value.kind == "amount" and known.kind == "amount":
        # Any number is "over" or "under" something in a long result, and lies inside some range.
        if len(value.figures) > 1:
            return agrees(value, known) and (len(known.figures) > 1 or known.figures[0] in value.figures)
        if value.hedge in ("over", "under") or known.hedge in ("over", "under", "limit"):
            return agrees(value.hedged("about" if value.hedge else ""), known.hedged(""))
    if value.kind == "date" and known.kind == "date" and value.dates[0][2] and not known.dates[0][2]:
        return False
    if value.kind == "label" and known.kind == "code":
        return known.code.endswith(value.code)
    if value.kind == "amount" and known.kind == "code" and not value.unit:
        return len(value.text) >= 3 and value.text in known.text
    return agrees(value, known) or (value.is_year and any(value.dates[0][0] == each[0] for each in known.dates))


def _is_hour(value: Value, given: Value) -> bool:
    """The user said "at 6" or "the 12th", and the reply spells it out."""
    if given.kind not in ("amount", "ordinal", "label") or given.unit:
        return False
    if value.kind == "time":
        return (
            any(minute % 60 == 0 and minute // 60 % 12 == given.figures[0] % 12 for minute in value.figures)
            and given.figures[0] <= 24
        )
    return value.kind == "date" and given.kind == "ordinal" and value.dates[0][2] == given.figures[0]
