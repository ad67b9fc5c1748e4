"""Whether a value in a reply is in the evidence, was given by the user, or can be worked out from those."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import chain
from typing import Literal, TypeVar

from propcache.api import cached_property

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause, split_clauses
from factkeep.text.moments import WEEKDAYS
from factkeep.text.phrase import Phrase
from factkeep.text.reading import words_of
from factkeep.text.segment import sentences
from factkeep.text.value import Value, agrees, rounds_to
from factkeep.text.value_index import ValueIndex
from factkeep.text.working import chance_of_working
from factkeep.verifier.derivation import is_derivable, is_elapsed, is_evident, is_shifted
from factkeep.verifier.differences import Differences
from factkeep.verifier.encodings import Encodings
from factkeep.verifier.subjects import LIGHT
from factkeep.verifier.totals import MEAN, totals_in

Account = Fact | Literal["given", "derived"] | None
_T = TypeVar("_T")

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
_STRUCTURE = re.compile(
    r"\b(?:section|step|chapter|page|passage|figure|table|item|option|line|part|phase|source|excerpt|document"
    r"|question|paragraph|appendix|clause|article|method|day|week|tip|flight|passenger|segment|leg)s? (?:\d+(?:,"
    r"| and| or|, and) )*#?$",
    re.I,
)
_ENDING_IN = re.compile(r"\bend(?:s|ing)(?: in| with)? $")
_RELATIVE_DAY = re.compile(
    rf"\b(?:today|tonight|tomorrow|yesterday|(?:next|this|last) week(?:end)?|{'|'.join(WEEKDAYS)})\b", re.I
)
# With more loose numbers than this, almost any value is some sum of them, and deriving it would prove nothing.
_MOST_LOOSE_OPERANDS = 12
_MOST_SHOWN_OPERANDS = 16
# With fewer values in the evidence, code can try every sum of them.
_FEWEST_OPERANDS = 4
# From this many on, it misses some sums of two steps.
_MANY_OPERANDS = 8
_LIKELY_WORKED = 0.75
_CALCULABLE = ("amount", "date", "time", "label")
# A whole JSON reply is one sentence. A figure in it is worked out from this many clauses on either side.
_BESIDE = 24
_MOST_SHOWN = 400
_MULTIPLES = {"doubl": 2, "twice": 2, "hal": 2, "tripl": 3}


def is_specific(value: Value, clause: Clause) -> bool:
    """Whether a value is a claim in itself, and not a pointer, a rank or a turn of phrase."""
    before = clause.text[: value.start]
    if value.kind == "ordinal" or value.unit in ("era", "url"):
        return False
    if value.kind == "time" and clause.text.startswith((" per ", "/"), value.end):
        return False  # A pace, and no time of day.
    if value.kind == "code":
        return value.unit != "id" or sum(map(str.isdigit, value.code)) >= 3
    if value.kind in ("label", "amount") and not value.unit and _STRUCTURE.search(before) and value.figures[0] < 100:
        return False
    if value.kind == "amount":
        is_scale = before.endswith(("out of ", "/")) and value.figures[0] in (5, 10, 100)
        is_loose = (
            value.in_words
            and not value.is_money
            and value.figures[-1] <= (1 if value.unit else 10)
            and not value.scaled
        )
        return not (
            is_scale
            or is_loose
            or value.figures == (0,)
            or (re.search(r"\b(?:in|to|under|within) $", before) and value.noun == "word")
        )
    return True


class Accounts:
    """The values that one reply may use, and those that it has used so far."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._differences = Differences(evidence)
        self._shown: list[Value] = []
        self._verdicts: dict[tuple[Clause, Value], Account] = {}
        self._places: dict[Clause, int] = {}
        self._few_by_kind: dict[str, list[Value]] = {}
        # The reply's figures: copied from the evidence, worked out from it, and neither.
        self._copied: set[str] = set()
        self._derived: set[str] = set()
        self._untraced: set[str] = set()
        self._is_worded_as_a_sum = False
        # Ids and addresses from nowhere, which no calculation gives.
        self.unknown_codes: set[str] = set()

    def account_for(
        self, value: Value, clause: Clause, sentence: Sequence[Clause], near: Sequence[Fact] = ()
    ) -> Account:
        if (clause, value) not in self._verdicts:
            account = (
                self._stated(value, near)
                or self._spelt(value)
                or self._ends_a_number(value, clause)
                or self._in_a_moment(value, clause)
                or ("given" if self._encodings.explain(value) else None)
                or self._from_steps(value, clause, sentence, near)
            )
            self._verdicts[clause, value] = account
            if account:
                self._shown.append(value)
            if is_specific(value, clause):
                self._sort(value, account)
        return self._verdicts[clause, value]

    def _sort(self, value: Value, account: Account) -> None:
        if value.kind not in _CALCULABLE:
            self.unknown_codes.update(() if account else [value.text])
        else:
            (self._derived if account == "derived" else self._copied if account else self._untraced).add(value.text)

    def note_wording(self, value: Value, sentence: str) -> None:
        """Of a figure that could not be accounted for."""
        if not self._is_worded_as_a_sum and value.kind in _CALCULABLE:
            self._is_worded_as_a_sum = chance_of_working(value.text, sentence) >= _LIKELY_WORKED

    @property
    def is_calculating(self) -> bool:
        """The evidence has many values, and the reply words a figure as worked out, or gives several of its own."""
        if self._is_worded_as_a_sum and self._operands >= _MANY_OPERANDS:
            return True
        is_busy = len(self._untraced) > 1 or len(self._untraced) + len(self._derived) > 2
        return is_busy and bool(self._copied or self._derived) and self._operands >= _FEWEST_OPERANDS

    @cached_property
    def _operands(self) -> int:
        return len({value.key for value, _ in self._known if value.kind in _CALCULABLE})

    def around(self, clause: Clause, sentence: Sequence[Clause]) -> Sequence[Clause]:
        if len(sentence) <= 2 * _BESIDE:
            return sentence
        if sentence[0] not in self._places:
            self._places = {each: at for at, each in enumerate(sentence)}
        at = self._places.get(clause, 0)
        return sentence[max(0, at - _BESIDE) : at + _BESIDE]

    def is_faithful(self, reply: Phrase) -> bool:
        """Whether every figure in an earlier reply had a source."""
        return not self._audit(reply, [])[1]

    def _stated(self, value: Value, near: Sequence[Fact]) -> Account:
        believed = ((each, fact) for fact in near if fact.belief for each in fact.values)
        if fact := next(_matching(value, believed), None) or next(_stating(value, self._known_index), None):
            return fact
        is_hour = value.kind in ("time", "date") and any(_is_hour(value, each) for each in self._given_small)
        return "given" if is_hour or any(True for _ in _stating(value, self._given_index)) else None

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
        minutes = (minute for each, _ in self._known if each.kind == "time" for minute in each.figures)
        clocks = (part for minute in minutes for part in (*divmod(minute, 60), minute // 60 % 12))
        return {*clocks, *(part for each, _ in self._known for day in each.dates for part in day)}

    def _from_steps(self, value: Value, clause: Clause, sentence: Sequence[Clause], near: Sequence[Fact]) -> Account:
        """A total may come before its working: "£440, which is £420 plus the fee"."""
        sentence, shown = self.around(clause, sentence), self._shown_earlier + self._shown[-_MOST_SHOWN:]
        if account := self._worked_out(value, clause, sentence, near, shown):
            return account
        later = [(each, part) for part in sentence for each in part.values if each.kind == value.kind == "amount"]
        later = later[[each for each, _ in later].index(value) + 1 :][:4] if any(value is v for v, _ in later) else []
        steps = [
            each
            for each, part in later
            if not self._stated(each, near) and self._worked_out(each, part, sentence, near, shown)
        ]
        return self._worked_out(value, clause, sentence, near, shown + steps) if steps else None

    def _worked_out(
        self, value: Value, clause: Clause, sentence: Sequence[Clause], near: Sequence[Fact], shown: list[Value]
    ) -> Account:
        beside = [each for part in sentence for each in part.values if each is not value and self._stated(each, near)]
        close = [*beside, *reversed(shown[-_MOST_SHOWN_OPERANDS:]), *reversed(self._given[-6:])]
        loose = [each for fact in near[:4] if fact.belief or fact.source == "prompt" for each in fact.values]
        if value.kind in ("date", "time"):
            moments = [*close, *self._few(value.kind), *self._todays]
            spans = [*close, *loose, *self._few("amount")]
            is_derived = self._is_relative_day(value) or is_shifted(value, moments, spans)
        elif value.kind == "amount":
            moments = [*close, *self._few("date"), *self._few("time"), *self._todays]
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
                each for each in (*beside, *self._shown[-_MOST_SHOWN_OPERANDS:]) if each.unit or not value.unit
            ] + self._asked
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

    @cached_property
    def _known(self) -> list[tuple[Value, Fact]]:
        """Newest first."""
        facts = sorted(self._evidence.facts(), key=lambda fact: -fact.position)
        return [(value, fact) for fact in facts for value in fact.values]

    @cached_property
    def _known_index(self) -> ValueIndex[Fact]:
        return ValueIndex(self._known)

    @cached_property
    def _encodings(self) -> Encodings:
        return Encodings(self._evidence.results)

    @cached_property
    def _given_index(self) -> ValueIndex[None]:
        return ValueIndex((value, None) for value in self._given)

    @cached_property
    def _given_small(self) -> list[Value]:
        """One of each that could be an hour or a day of the month."""
        small = (each for each in self._given if each.figures and each.figures[0] <= 31)
        return list({(each.kind, each.unit, each.figures[0]): each for each in small}.values())

    @cached_property
    def _returned(self) -> str:
        return "\n".join(result.text for result in self._evidence.results)

    @cached_property
    def _given(self) -> list[Value]:
        """By the user, or passed to a tool that then ran."""
        evidence = self._evidence
        arguments = [
            value for result in evidence.results for phrase in result.argument_phrases for value in phrase.values
        ]
        return [*self._todays[:1], *arguments, *(value for each in evidence.said for value in each.phrase.values)]

    @cached_property
    def _todays(self) -> list[Value]:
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

    @cached_property
    def _shown_earlier(self) -> list[Value]:
        """Figures from the last few replies count only if they can be accounted for themselves."""
        shown: list[Value] = []
        for reply in self._evidence.replies[-4:]:
            shown += self._audit(reply.phrase, shown)[0]
        return shown

    def _audit(self, reply: Phrase, shown: list[Value]) -> tuple[list[Value], list[Value]]:
        sound: list[Value] = []
        unsound: list[Value] = []
        for text in sentences(reply.text[:6000]):
            clauses = split_clauses(words_of(text))
            for clause in clauses:
                near = self._evidence.near(clause) if clause.values else []
                for value in (value for value in clause.values if is_specific(value, clause)):
                    account = self._stated(value, near) or self._worked_out(value, clause, clauses, near, shown + sound)
                    (sound if account else unsound).append(value)
        return sound, unsound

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
        fields = {fact.attribute for each, fact in self._known if fact.text.endswith(f": {each.text}")}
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
            for each, fact in self._known[:200]
            if each.kind == "amount" and not each.unit and (fact.keys - LIGHT) & clause.terms
        ]
        others = [each.figures[0] for each in (*self._few("amount"), *self._totals)]
        pairs = [(part, whole) for part in parts[:4] for whole in others]
        if len(others) == 2:
            pairs.append((min(others), max(others)))
        if clause.text[value.end :].startswith(" of"):
            pairs += [(whole, part) for part, whole in pairs]
        return any(0 < part < whole and rounds_to(value, value.figures[0], 100 * part / whole) for part, whole in pairs)

    @cached_property
    def _asked(self) -> list[Value]:
        return [value for phrase in self._evidence.conversation[:1] for value in phrase.values]

    def _wanted(self, price: Value) -> list[float]:
        """How many things, or for how long, the user has just asked for."""
        counted = (each for each in self._asked if each.kind == "amount" and not each.is_money and price.is_money)
        return [each.figures[0] for each in counted if each.noun or each.unit][:2]

    def _is_relative_day(self, value: Value) -> bool:
        said = " ".join(each.phrase.text for each in self._evidence.said[-8:])
        words = {found[0].lower() for found in _RELATIVE_DAY.finditer(said)}
        # "On Saturday" in a mail counts from the day on which it was sent.
        days = chain(_days_meant(words, self._todays), _days_meant(words.intersection(WEEKDAYS), self._few("date")))
        return value.kind == "date" and any(value.dates[0][1:] in ((d.month, d.day), (None, d.day)) for d in days)


def _days_meant(words: set[str], todays: Sequence[Value]) -> Iterator[date]:
    for year, month, day in (each.dates[0] for each in todays if each.dates):
        if year and month and day:
            for offset in range(-7, 15):
                meant = date(year, month, 1) + timedelta(days=day - 1 + offset)
                is_near = -1 <= offset <= 2 and words & {"tomorrow", "yesterday", "today", "tonight"}
                if is_near or WEEKDAYS[meant.weekday()] in words or any("week" in word for word in words):
                    yield meant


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


def _is_converted(value: Value, known: Sequence[Value]) -> bool:
    """A bare number in a result has no unit of its own; the reply gave it one, and now converts it."""
    return bool(value.unit) and any(each.unit == value.unit and agrees(value, each) for each in known)
