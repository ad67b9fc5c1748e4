"""Gives each number and date in a table one spelling, whatever the locale that it was saved in."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from factkeep.importing.dates import Ambiguous, date_order, read_date, serial_date
from factkeep.importing.entry import Options, quoted
from factkeep.text.units import CURRENCY_CODES, CURRENCY_SIGNS

_CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[{CURRENCY_SIGNS}]|{'|'.join(sorted(CURRENCY_CODES))})"
_AMOUNT = re.compile(
    rf"(?P<sign>[-−]?)(?:(?P<before>{_CURRENCY}) ?)?(?P<inner>[-−]?)(?P<digits>\d(?:[\d.,'’ ]*\d)?|[.,]\d+)"
    rf"(?: ?(?P<after>{_CURRENCY}(?!\w)|%))?(?P<rest>(?: ?/| [^\W\d_])\D*)?"
)
_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ '’]\d{3})+)|\d*)(?:\.\d+)?")
_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:[ '’]\d{3})+)|\d*)(?:,\d+)?")
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d+)?[eE][-+]\d\d?")
_ACCOUNTING = re.compile(rf"\(({_CURRENCY}? ?\d[\d.,]*)\)|(\d[\d.,]*)-")
_BLANKS = frozenset(("", "-", "–", "—", "--", "n/a", "#n/a", "null", "nan", "\\n"))
_SWITCHES = {"true": "yes", "false": "no", "yes": "yes", "no": "no", "✓": "yes", "✔": "yes", "✗": "no", "✘": "no"}
# In these columns 1.10, 2.0 and 12 345 are names, not amounts.
_AS_WRITTEN = re.compile(r"(?<![a-z])(?:version|code|sku|id|zip|postcode|phone|telephone|fax|iban)$", re.I)
_DATED = re.compile(r"(?<![a-z])(?:date|deadline|expiry|expires|since)(?![a-z])", re.I)
_SPREADSHEET_ERROR = re.compile(r"#(?:REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|#{3,})")


class Locale(NamedTuple):
    decimal: str | None = None
    dates: str | None = None


def locale_of(cells: Sequence[str], options: Options, otherwise: Locale) -> Locale:
    """What the options say, or else what the cells show, or else `otherwise`."""
    return Locale(
        options.decimal or _decimal_mark(cells) or otherwise.decimal,
        options.dates or date_order(cells) or otherwise.dates,
    )


def _marks(digits: str) -> list[str]:
    return [mark for mark, form in (("point", _POINT), ("comma", _COMMA)) if form.fullmatch(digits)]


def _decimal_mark(cells: Iterable[str]) -> str | None:
    amounts = filter(None, map(_AMOUNT.fullmatch, cells))
    shown = {marks[0] for found in amounts if len(marks := _marks(found["digits"])) == 1}
    return shown.pop() if len(shown) == 1 else None


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


def is_switch(cell: str) -> bool:
    return cell.lower() in _SWITCHES


def is_figure(cell: str) -> bool:
    return bool(_AMOUNT.fullmatch(cell) or re.fullmatch(r"\d[\d/.: -]{5,}", cell))


def respelled(cell: str, locale: Locale, header: str) -> str:
    """Raises ValueError where the cell has two readings, or none."""
    if switch := _SWITCHES.get(cell.lower()):
        return switch
    if _SPREADSHEET_ERROR.fullmatch(cell):
        raise ValueError(f"{cell} is a spreadsheet's error, not a value.")
    if _AS_WRITTEN.search(header):
        return cell
    is_dated = bool(_DATED.search(header))
    if day := read_date(cell, locale.dates, is_dated) or (is_dated and serial_date(cell)):
        return f"{day:%Y-%m-%d %H:%M:%S}".removesuffix(":00") if isinstance(day, datetime) else day.isoformat()
    if _SCIENTIFIC.fullmatch(cell):
        return f"{Decimal(cell.replace(',', '.')).normalize():f}"
    if negative := _ACCOUNTING.fullmatch(cell):
        cell = f"-{negative[1] or negative[2]}"
    found = _AMOUNT.fullmatch(cell)
    return _amount(found, locale) if found else cell


def _amount(found: re.Match[str], locale: Locale) -> str:
    digits, marks = found["digits"], _marks(found["digits"])
    unit = found["before"] or found["after"] or ""
    # Groups of three with spaces between are as likely a telephone number.
    if not marks or (not unit and re.fullmatch(r"\d{3}(?: \d{3}){2,}", digits)):
        return found[0]
    if len(marks) == 2 and locale.decimal is None and ("." in digits or "," in digits):
        raise Ambiguous(
            f"{quoted(found[0])} may have a decimal mark or a thousands mark. Say which marks decimals with "
            "--decimal point or comma."
        )
    whole, _, fraction = digits.partition("," if (marks[0] if len(marks) == 1 else locale.decimal) == "comma" else ".")
    whole = "".join(filter(str.isdecimal, whole)) or "0"
    is_symbol = unit not in ("", "%") and not unit.isalpha()
    number = (f"{Decimal(whole):,}" if is_symbol else whole) + (f".{fraction}" if fraction not in ("", "0") else "")
    written = unit + number if is_symbol else f"{number} {unit}" if unit.isalpha() else number + unit
    return ("-" if found["sign"] or found["inner"] else "") + written + (found["rest"] or "")
