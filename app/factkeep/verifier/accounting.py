"""Keeps the account of each value in one reply: in the evidence, given by the user, or worked out from those."""

import re
from collections.abc import Sequence

from propcache.api import cached_property

from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause, split_clauses
from factkeep.text.phrase import Phrase
from factkeep.text.reading import words_of
from factkeep.text.segment import sentences
from factkeep.text.value import Value
from factkeep.text.working import chance_of_working
from factkeep.verifier.calculations import Calculations
from factkeep.verifier.known_values import Account, KnownValues

_STRUCTURE = re.compile(
    r"\b(?:section|step|chapter|page|passage|figure|table|item|option|line|part|phase|source|excerpt|document"
    r"|question|paragraph|appendix|clause|article|method|day|week|tip|flight|passenger|segment|leg)s? (?:\d+(?:,"
    r"| and| or|, and) )*#?$",
    re.I,
)
# With fewer values in the evidence, code can try every sum of them.
_FEWEST_OPERANDS = 4
# From this many on, it misses some sums of two steps.
_MANY_OPERANDS = 8
_LIKELY_WORKED = 0.75
_CALCULABLE = ("amount", "date", "time", "label")
# A whole JSON reply is one sentence. A figure in it is worked out from this many clauses on either side.
_BESIDE = 24
_MOST_SHOWN = 400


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
        self._shown: list[Value] = []
        self._verdicts: dict[tuple[Clause, Value], Account] = {}
        self._places: dict[Clause, int] = {}
        # The reply's figures: copied from the evidence, worked out from it, and neither.
        self._copied: set[str] = set()
        self._derived: set[str] = set()
        self._untraced: set[str] = set()
        self._is_worded_as_a_sum = False
        # Ids and addresses from nowhere, which no calculation gives.
        self.unknown_codes: set[str] = set()

    @cached_property
    def _known(self) -> KnownValues:
        return KnownValues(self._evidence)

    @cached_property
    def _calculations(self) -> Calculations:
        return Calculations(self._evidence, self._known, self._shown)

    def account_for(self, value: Value, clause: Clause, sentence: Sequence[Clause], near: Sequence[Fact]) -> Account:
        if (clause, value) not in self._verdicts:
            account = (
                self._known.stated(value, near)
                or self._known.in_another_form(value, clause)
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
        return len({value.key for value, _ in self._known.in_facts if value.kind in _CALCULABLE})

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

    def _from_steps(self, value: Value, clause: Clause, sentence: Sequence[Clause], near: Sequence[Fact]) -> Account:
        """A total may come before its working: "£440, which is £420 plus the fee"."""
        sentence, shown = self.around(clause, sentence), self._shown_earlier + self._shown[-_MOST_SHOWN:]
        if account := self._calculations.explain(value, clause, sentence, near, shown):
            return account
        later = [(each, part) for part in sentence for each in part.values if each.kind == value.kind == "amount"]
        later = later[[each for each, _ in later].index(value) + 1 :][:4] if any(value is v for v, _ in later) else []
        steps = [
            each
            for each, part in later
            if not self._known.stated(each, near) and self._calculations.explain(each, part, sentence, near, shown)
        ]
        return self._calculations.explain(value, clause, sentence, near, shown + steps) if steps else None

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
                    account = self._known.stated(value, near) or self._calculations.explain(
                        value, clause, clauses, near, shown + sound
                    )
                    (sound if account else unsound).append(value)
        return sound, unsound
