"""One argument of a tool call, and whether a text holds it. Here "about" and "rounded" do not count."""

import math
import re
from itertools import accumulate

from propcache.api import cached_property

from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.text.numerals import PLAIN_NUMBER
from factkeep.text.phrase import Phrase
from factkeep.text.units import CURRENCY_CODES
from factkeep.text.value import Value, agrees
from factkeep.verifier.base import shortened

# The attribute of a value in a statement. As an id, even a small number needs a ground.
LITERAL = "literal id"
_MONEY = re.compile(r"\b(?:(?:amount|price|cost|total|sum|fee)s?|cents|usd|eur|gbp|dollars|btc|eth)\b")
_RUN = re.compile(r"[^\W_]+")
_CENTS = re.compile(r"(?<![a-z])cents?\b", re.I)
_IDENTIFIES = re.compile(r"\b(?:ids?|number|account|user|customer|order|invoice|ticket|record|row|code|operand)$")
_NO_MONEY = re.compile(r"\b(?:ids?|number|code|zip|count|quantity|qty|days|terms|year|phone|account)$")
_NAMED_BY = re.compile(r"(?:#|\b(?:order|invoice|ticket|id|number|case) )$", re.I)
_SAYS_WHERE = re.compile(r"\b(?:address\d?|to|recipient|payee|destination|name|query|sql)$")
_SHARE_A_SIGN = ({"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"}, {"JPY", "CNY"}, {"SEK", "NOK", "DKK"})
_IN_FULL = {"st": "street", "ave": "avenue", "rd": "road", "blvd": "boulevard", "apt": "apartment", "ste": "suite"}
_SLIGHT_COUNTS = range(10)
_MOST_WORDS = 8


class Argument(Phrase):
    def __init__(self, attribute: str, text: str, described_in_cents: bool = False) -> None:
        super().__init__(text)
        self.attribute = attribute
        self._described_in_cents = described_in_cents

    @property
    def label(self) -> str:
        return f'The argument "{self.attribute}" ({shortened(self.text, 100)})'

    @property
    def is_money(self) -> bool:
        return bool(_MONEY.search(self.attribute)) or bool(self.value and self.value.is_money)

    @property
    def is_in_cents(self) -> bool:
        """Only where its key, its schema or its text says so: a hundredfold payment is the very mistake to stop."""
        return self._described_in_cents or bool(_CENTS.search(f"{self.attribute} {self.text[-6:]}"))

    @property
    def may_be_money(self) -> bool:
        """Under a key such as `value`, a bare number may be anything."""
        is_other = _NO_MONEY.search(self.attribute) or _IDENTIFIES.search(self.attribute.removesuffix(" no"))
        return self.is_money or bool(self.value and not self.value.unit and not is_other)

    @cached_property
    def value(self) -> Value | None:
        """Set where it is one amount, date or time, which has many spellings."""
        typed = [each for each in self.values if each.kind in ("amount", "date", "time")]
        if PLAIN_NUMBER.fullmatch(self.text):
            return Value("amount", self.text, 0, len(self.text), (float(self.text),))
        return typed[0] if typed and not self.terms - {"t", "z", "utc"} else None

    @property
    def is_slight(self) -> bool:
        """A switch, a currency or a small count follows from words that no rule can list."""
        value = self.value
        if value and value.kind == "amount" and not _IDENTIFIES.search(self.attribute):
            return value.figures[0] == 0 or (not self.is_money and value.figures[0] in _SLIGHT_COUNTS)
        return self.text in ("yes", "no", "") or self.text.upper() in CURRENCY_CODES

    def is_in(self, phrase: Phrase) -> bool:
        text = phrase.premise if isinstance(phrase, Fact) else phrase.text
        # An API that takes cents under a plain key gives them so too.
        if self._described_in_cents and isinstance(phrase, Fact) and phrase.attribute.endswith(self.attribute):
            return Argument(self.attribute, self.text).is_in(phrase)
        known_values = (known for known in phrase.values if not (self._is_sum and _is_no_money(known, phrase)))
        if self.value and any(self._is_same(self.value, known, text) for known in known_values):
            return True
        if self.value and self.value.kind == "amount" and not self._may_be_code:
            return False
        # A table or a status may be named in another form of the word.
        is_word = self.attribute in ("table", LITERAL) and self.text.replace("_", "").isalpha()
        return (is_word and frozenset() < self.words <= phrase.words) or self.is_written_in(text)

    def span_in(self, phrase: Phrase) -> tuple[int, int] | None:
        """Where it last stands there in one piece."""
        written = self._whole.finditer(phrase.text)
        alike = (each for each in phrase.values if self.value and self._is_same(self.value, each, phrase.text))
        spans = [(each.start, each.end) for each in alike] or [each.span() for each in written if _is_no_tail(each)]
        return spans[-1] if spans else None

    def is_spread_over(self, result: Result) -> bool:
        return self.value is None and self.is_written_in(result.text)

    def is_written_in(self, text: str) -> bool:
        folded, wanted = text.casefold(), self.text.casefold()
        if not self._runs and " " not in wanted:
            return wanted in folded.split()
        if re.search(r"[@/]|\w\.\w", wanted) and " " not in wanted:
            return bool(self._whole.search(text))
        runs, joined = _runs_of(folded), "".join(self._runs)
        is_statement = self.attribute.endswith(("sql", "query"))
        # In another order, a date's figures are another date.
        is_date = self.value is not None and self.value.kind == "date"
        if not is_date and ((" " in wanted and not is_statement) or self.value or len(self._runs) == 1):
            is_there = set(self._runs) <= set(runs)
        else:
            # The halves of two other names do not make this one.
            is_there = f" {' '.join(self._runs)} " in f" {' '.join(runs)} "
        if is_there or len(joined) < 8 or joined.isalpha():
            return is_there
        # Account and phone numbers are written with and without spaces, and the latter without their country.
        national = [trunk + joined[cut:] for cut in (1, 2, 3) for trunk in ("", "0")] if wanted[0] == "+" else []
        return any(_is_made_of(each, runs) for each in (joined, *national))

    @property
    def _is_sum(self) -> bool:
        """A "total" may also count things."""
        return self.is_money and self.value is not None and self.value.kind == "amount" and not self._counts

    @property
    def _counts(self) -> bool:
        return bool(re.search(r"\btotal (?!amount|price|cost|due|cents)|\b(?:id|code|center|centre)$", self.attribute))

    @property
    def _may_be_code(self) -> bool:
        return bool(_IDENTIFIES.search(self.attribute)) or (self.text.isdigit() and len(self.text) > 7)

    def _is_same(self, value: Value, known: Value, context: str) -> bool:
        if value.kind != "amount":
            is_as_exact = known.kind != "date" or known.dates[0][2] is not None
            is_same = known.kind == value.kind and is_as_exact and agrees(value, known)
            return is_same or _ends_range(value, known, context)
        if value.is_money and known.is_money and not self.is_in_cents and not may_be_in(known, value.unit, context):
            return False
        scales = [1.0]
        if self.is_in_cents:
            is_whole = known.is_money and not _CENTS.search(context)
            scales = [1] if known.is_money and known.factor < 1 else [100] if is_whole else [1, 100]
        elif known.is_money or (value.unit and value.unit == known.unit and not known.offset):
            scales = [known.factor / value.factor]
        figures = [*known.figures, *([known.dates[0][0] or 0] if known.is_year else [])] if known.kind != "time" else []
        return any(math.isclose(value.figures[0], f * scale, rel_tol=1e-14) for f in figures for scale in scales)

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        """A folder is not named by the path of a file in it."""
        return re.compile(rf"(?<![\w.@-]){re.escape(self.text.rstrip('/'))}(?![\w@-]|[./]\w)", re.I)

    @cached_property
    def _runs(self) -> list[str]:
        runs = _runs_of(self.text.casefold())
        is_prose = len(self.text.split()) > _MOST_WORDS and not _SAYS_WHERE.search(self.attribute)
        # Of a sentence, only the parts that name something.
        return [run for run in runs if not run.isalpha()] if is_prose else runs


def _is_no_money(known: Value, phrase: Phrase) -> bool:
    """A length of time, a count or a number that names something is no sum to pay."""
    if isinstance(phrase, Fact) and _NO_MONEY.search(phrase.attribute):
        return not known.is_money
    # A pound may be either.
    is_measure = bool(known.unit) and not known.is_money and "pound" not in known.text
    return is_measure or bool(known.kind == "label" and _NAMED_BY.search(phrase.text[: known.start][-20:]))


def _is_no_tail(found: re.Match[str]) -> bool:
    return bool(found[0]) and not found.string.endswith("/", 0, found.start())


def _runs_of(folded: str) -> list[str]:
    return [_IN_FULL.get(run, run) for run in _RUN.findall(folded)]


def _is_made_of(joined: str, runs: list[str]) -> bool:
    """Whole runs only: a number that has lost its last digit is another number."""
    edges = {0, *accumulate(map(len, runs))}
    return any({*found.span()} <= edges for found in re.finditer(re.escape(joined), "".join(runs)))


def may_be_in(known: Value, currency: str, context: str) -> bool:
    """Several currencies share a sign."""
    shares_sign = any({known.unit, currency} <= each for each in _SHARE_A_SIGN) and known.unit not in known.text
    return known.unit == currency or shares_sign or currency in context


def _ends_range(value: Value, known: Value, context: str) -> bool:
    """As the 7th does in "March 3 to 7"."""
    if not (value.dates and known.dates) or value.dates[0][1] != known.dates[0][1]:
        return False
    day = value.dates[0][2]
    return bool(re.search(rf"{re.escape(known.text)} ?(?:to|until|through|[-–]) ?(?:the )?{day}(?!\d)", context))
