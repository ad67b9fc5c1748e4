"""The text of one cell, on its way to or from a spreadsheet."""

import re

# Text that already looks escaped is escaped again, so that reading it back is exact.
_RUNS_AS_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
# Invisible marks go, and full-width digits and brackets become plain ones.
_PLAIN = dict.fromkeys(map(ord, "\u200b\u2060\ufeff\u00ad\u200e\u200f")) | {
    ord(wide): chr(ord(wide) - 0xFEE0) for wide in "０１２３４５６７８９．％＄（）－／"
}


def safe_cell(text: str) -> str:
    """Text that a spreadsheet shows, and never runs as a formula."""
    return f"'{text}" if _RUNS_AS_FORMULA.match(text) else text


def original_cell(text: str) -> str:
    """Undoes `safe_cell`, and the ="007" by which other programs keep a number as text."""
    if text.startswith('="') and text.endswith('"') and text.count('"') == 2:
        return text[2:-1]
    return text[1:] if text.startswith("'") and _RUNS_AS_FORMULA.match(text, 1) else text


def tidy(text: str) -> str:
    """On one line, with single spaces and nothing invisible."""
    return " ".join((text if text.isascii() else text.translate(_PLAIN)).split())


def column_key(header: str) -> str:
    """The same for "Valid Until", "validUntil" and "valid_until"."""
    return "".join(filter(str.isalnum, header.casefold()))
