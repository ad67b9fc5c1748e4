"""Numbers in digits or words."""

import re
from typing import NamedTuple

_SMALL = {
    word: number
    for number, word in enumerate(
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
        seventeen eighteen nineteen""".split()
    )
} | {word: 10 * n for n, word in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)}
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_FOREIGN_SCALES = {"nghìn": 1e3, "ngàn": 1e3, "triệu": 1e6, "tỷ": 1e9, "lakh": 1e5, "crore": 1e7}
_SUFFIXES = _SCALES | _FOREIGN_SCALES | {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "tn": 1e12}
ORDINALS = {
    word: number
    for number, word in enumerate(
        """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
        fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split(),
        1,
    )
}

SMALL_WORD = "|".join(sorted(_SMALL, key=len, reverse=True))
_SCALE = "|".join(_SCALES)
_UNITS_WORD = "one|two|three|four|five|six|seven|eight|nine"
_BELOW_HUNDRED = rf"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty[- ](?:{_UNITS_WORD})|{SMALL_WORD})\b"
_IN_WORDS = (
    rf"(?:(?:half a|(?:a )?quarter of a|a)(?= (?:{_SCALE})\b)|{_BELOW_HUNDRED}(?: point(?: (?:{_UNITS_WORD}|zero))+)?)"
    rf"(?: and a half)?(?:[- ](?:{_SCALE})\b(?:(?: and)? {_BELOW_HUNDRED})?){{0,6}}"
)
_IN_DIGITS = (
    r"(?:\d{1,3}(?:,\d{3}){1,6}(?:\.\d{1,9})?(?!\d)|\d{1,3}(?:\.\d{3}){1,6},\d{1,2}(?!\d)|\d{1,3}(?:\.\d{3}){2,6}(?!\d)"
    r"|\d{1,3}(?:[\u00a0\u202f]\d{3}){1,6}(?:,\d{1,2})?(?!\d)|(?:\d{1,2} )?\d/[2348](?![\d/])"
    r"|\d{1,24}(?:\.\d{1,20}|,\d{1,2}(?![\d]|,\d))?|\.\d{1,9})"
    rf"(?:[- ]?(?:{_SCALE}|{'|'.join(_FOREIGN_SCALES)})\b|(?:k|bn|mn|tn|(?-i:[MB]))\b)?"
)
NUMERAL = rf"(?:{_IN_DIGITS}|{_IN_WORDS})"
# As a program writes one.
PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_FIGURE = re.compile(r"\d[\d.,]*")
_PARTS = re.compile(r"([\d.,/\s]*\d)[- ]?(\w*)")


class Numeral(NamedTuple):
    number: float
    # The size of the last digit written, which says how far the writer may have rounded.
    step: float
    scale: float = 1
    # What the same digits mean where "." groups thousands and "," marks decimals.
    other_reading: float | None = None


def without_figures(text: str) -> str:
    """The same for texts that differ only in their figures."""
    return _FIGURE.sub("#", text)


def suffix_scale(suffix: str) -> float:
    return _SUFFIXES.get(suffix.lower(), 1)


def read_numeral(text: str) -> Numeral:
    """The value of text that matched `NUMERAL`."""
    parts = _PARTS.fullmatch(text)
    if parts is None:
        return _read_words(text.lower())
    digits, scale = parts[1], suffix_scale(parts[2])
    if "/" in digits:
        whole, _, fraction = digits.rpartition(" ")
        above, below = fraction.split("/")
        return Numeral((int(whole or 0) + int(above) / int(below)) * scale, 0.01 * scale, scale)
    digits = "".join(digits.split())
    other = float(digits.replace(".", "")) * scale if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits) else None
    if re.search(r",\d{1,2}$", digits) or digits.count(".") > 1:
        digits = digits.replace(".", "").replace(",", ".")
    digits = digits.replace(",", "")
    return Numeral(float(digits) * scale, 10.0 ** -len(digits.partition(".")[2]) * scale, scale, other)


def _read_words(text: str) -> Numeral:
    total, group, largest, decimal = 0.0, 0.0, 1.0, 0.0
    for word in text.replace("-", " ").split():
        if word in _SMALL and decimal:
            group, decimal = group + _SMALL[word] * decimal, decimal / 10
        elif word in _SMALL:
            group += _SMALL[word]
        elif word in ("half", "quarter"):
            group += 0.5 if word == "half" else 0.25
        elif word == "point":
            decimal = 0.1
        elif word in _SCALES:
            group, decimal = (group or 1) * _SCALES[word], 0.0
            if _SCALES[word] >= 1000:
                total, group, largest = total + group, 0.0, _SCALES[word]
    number = total + group
    scale = 1 if group else largest
    return Numeral(number, scale if number % scale == 0 else scale / 10, scale)
