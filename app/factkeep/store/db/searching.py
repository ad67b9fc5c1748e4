"""Searching stored text in any case, in SQL that both databases understand."""

import re
import unicodedata
from typing import Any


def contains(column: Any, word: str) -> Any:
    """SQLite knows the cases of ASCII only, and PostgreSQL those of its locale."""
    if word.isascii():
        return column.icontains(word, autoescape=True)
    return column.regexp_match("".join(map(_any_spelling, unicodedata.normalize("NFC", word))))


def _any_spelling(letter: str) -> str:
    """An accent may be stored as a character of its own."""
    cases = (letter, letter.lower(), letter.upper())
    spellings = dict.fromkeys(unicodedata.normalize(form, each) for each in cases for form in ("NFC", "NFD"))
    return f"(?:{'|'.join(map(re.escape, spellings))})"
