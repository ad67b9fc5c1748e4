"""One argument of a tool call, and whether a text holds it. Here "about" and "rounded" do not count."""

import math
import re
from collections.abc import Iterator
from typing import Any

from propcache.api import cached_property

from factkeep.checks.base import shortened
from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.language.phrase import Phrase
from factkeep.language.records import records_in
from factkeep.language.units import CURRENCY_CODES
from factkeep.language.value import Value, agrees

# The model words these itself, and they do not say what is done to whom.
_FREE_TEXT = re.compile(
    r"\b(?:reason|notes?|memo|description|comment|title|subject|summary|body|message|text|content|justification"
    r"|idempotency key)$"
)
_MONEY = re.compile(r"\b(?:amount|price|cost|total|sum|fee|cents)\b")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_RUN = re.compile(r"[^\W_]+")
_LARGEST_SLIGHT_COUNT = 9
_MOST_WORDS = 8


class Argument(Phrase):
    def __init__(self, attribute: str, text: str) -> None:
        super().__init__(text)
        self.attribute = attribute

    @property
    def label(self) -> str:
        return f'The argument "{self.attribute}" ({shortened(self.text, 100)})'

    @property
    def is_money(self) -> bool:
        return bool(_MONEY.search(self.attribute)) or bool(self.value and self.value.is_money)

    @cached_property
    def value(self) -> Value | None:
        """Set where it is one amount, date or time, which has many spellings."""
        typed = [each for each in self.values if each.kind in ("amount", "date", "time")]
        if _NUMBER.fullmatch(self.text):
            return Value("amount", self.text, 0, len(self.text), (float(self.text),))
        return typed[0] if typed and not self.terms - {"t", "z", "utc"} else None

    @property
    def is_slight(self) -> bool:
        """A switch, a currency or a small count follows from words that no rule can list."""
        value = self.value
        if value and value.kind == "amount" and not self.attribute.endswith(("id", "number")):
            return value.figures[0] == 0 or (not self.is_money and value.figures[0] <= _LARGEST_SLIGHT_COUNT)
        return self.text in ("yes", "no", "") or self.text.upper() in CURRENCY_CODES

    def is_in(self, phrase: Phrase) -> bool:
        if self.value and any(self.is_same(known) for known in phrase.values):
            return True
        if self.value and self.value.kind == "amount" and not self.attribute.endswith(("id", "number", "account")):
            return False
        return self._is_written_in(phrase.premise if isinstance(phrase, Fact) else phrase.text)

    def is_spread_over(self, result: Result) -> bool:
        return self.value is None and self._is_written_in(result.text)

    def is_same(self, known: Value) -> bool:
        value = self.value
        if value is None or value.kind != "amount":
            is_as_exact = known.kind != "date" or known.dates[0][2] is not None
            return value is not None and known.kind == value.kind and is_as_exact and agrees(value, known)
        # Only a key that says so is in cents: a hundredfold payment is the very mistake to stop.
        scales = (1, 100) if "cent" in self.attribute else (1,)
        figures = [*known.figures, *([known.dates[0][0] or 0] if known.is_year else [])] if known.kind != "time" else []
        return any(math.isclose(value.figures[0], figure * scale) for figure in figures for scale in scales)

    @cached_property
    def _runs(self) -> list[str]:
        runs = _RUN.findall(self.text.casefold())
        # Of a command or a sentence, only the parts that name something.
        return runs if len(self.text.split()) <= _MOST_WORDS else [run for run in runs if not run.isalpha()]

    def _is_written_in(self, text: str) -> bool:
        folded, wanted = text.casefold(), self.text.casefold()
        if re.search(r"[@/]|\w\.\w", wanted) and " " not in wanted:
            return bool(re.search(rf"(?<![\w.@-]){re.escape(wanted)}(?![\w@-]|\.\w)", folded))
        if set(self._runs) <= set(_RUN.findall(folded)):
            return True
        # Account and phone numbers are written with and without spaces.
        joined = "".join(self._runs)
        return len(joined) > 7 and any(map(str.isdigit, joined)) and joined in "".join(_RUN.findall(folded))


def arguments_of(given: Any) -> Iterator[Argument]:
    fields = dict.fromkeys(field for record in records_in(given) for field in record.fields)
    return (Argument(field.attribute, field.value) for field in fields if not _FREE_TEXT.search(field.attribute))
