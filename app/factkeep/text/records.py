"""Reads JSON and tables as records: fields that belong to one subject."""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from factkeep.pace import keep_time
from factkeep.text.numerals import PLAIN_NUMBER
from factkeep.text.segment import parse_json
from factkeep.text.units import CURRENCY_CODES, UNITS
from factkeep.text.words import spaced

_NAMING = re.compile(
    r"(?:^| )(?:name|title|id|number|product|plan|item|sku|flight|order|city|region|label|symbol|ticker|company"
    r"|subject)$"
)
_MONEY = re.compile(r"\b(?:price|cost|amount|total|fee|fare|balance|paid|rent|salary|revenue|subtotal|tax|refund)\b")
# Elsewhere a key that ends in "min" gives a minimum.
_TIMED = re.compile(r"duration|time|eta|wait|delay|elapsed|sleep|prep|active")
_NAME = re.compile(r"[A-Z][\w-]*(?: [A-Z\d][\w-]*){1,4}|[A-Z]+-?\d\w+")
_RULE = re.compile(r"[\s|:+-]+")
_DEEPEST = 24


@dataclass(frozen=True, slots=True)
class Field:
    attribute: str
    value: str


@dataclass(frozen=True, slots=True)
class Record:
    subject: str
    fields: tuple[Field, ...]
    # Where it sat. Records with one path are the rows of one list.
    path: str = ""
    # The fields that name it.
    naming: tuple[Field, ...] = ()

    @property
    def place(self) -> str:
        """What its own fields do not tell: whose part it is, and which part."""
        return " ".join(filter(None, ("" if self.naming else self.subject[:60], self.path * (self.path != "rows"))))

    def written(self) -> str:
        return "; ".join(f"{field.attribute}: {field.value}".lstrip(": ") for field in self.fields)


def parse_repr(text: str) -> object | None:
    """Data that was printed as Python, as JSON would have it: every reader counts on JSON's types and text keys."""
    try:
        data = ast.literal_eval(text.strip())
        return parse_json(json.dumps(data, default=lambda odd: sorted(odd, key=str) if type(odd) is set else str(odd)))
    except (ValueError, SyntaxError, TypeError, OverflowError, MemoryError, RecursionError):
        return None


def records_in(data: Any, path: str = "", subject: str = "", currency: str = "", depth: int = 0) -> Iterator[Record]:
    keep_time()
    if depth > _DEEPEST:
        return
    if isinstance(data, list):
        if scalars := [item for item in data if not isinstance(item, dict | list)]:
            yield Record(subject, tuple(Field(path, _written(path, item, currency)) for item in scalars), path)
        for item in data:
            yield from records_in(item, path, subject, currency, depth + 1)
    elif isinstance(data, Mapping):
        code = str(data.get("currency", "")).upper()
        currency = code if code in CURRENCY_CODES else currency
        prefix = (
            ""
            if path.endswith("s") and not any(isinstance(v, bool) for v in data.values()) and _has_name(data)
            else path
        )
        fields = {
            key: Field(f"{prefix} {spaced(key)}".strip(), _written(spaced(key), value, currency))
            for key, value in data.items()
            if not isinstance(value, dict | list) and value not in (None, "")
        }
        naming = tuple(
            field for key, field in fields.items() if _NAMING.search(spaced(key)) and len(field.value) <= 120
        )
        # With no key that says so, the first field names the record if it reads like a name.
        naming = naming or tuple(
            field for field in list(fields.values())[:1] if _NAME.fullmatch(field.value) and not subject
        )
        subject = " ".join(field.value for field in naming[:2]) or subject
        if fields:
            yield Record(subject, tuple(fields.values()), path, naming)
        for key, value in data.items():
            yield from records_in(value, spaced(key), subject, currency, depth + 1)


def fields_in(data: Any) -> Iterator[Field]:
    return (field for record in records_in(data) for field in record.fields)


def is_naming(key: str) -> bool:
    return bool(_NAMING.search(spaced(key)))


def _has_name(data: Mapping[str, Any]) -> bool:
    return any(map(is_naming, data))


def _written(attribute: str, value: object, currency: str) -> str:
    """A scalar as text, with the unit that its key or its record gives it."""
    if isinstance(value, bool) or value in ("True", "False"):
        return "yes" if value in (True, "True") else "no"
    text = f"{value:.10f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
    if not PLAIN_NUMBER.fullmatch(text):
        return text
    first, _, last = attribute.rpartition(" ")
    is_minutes = last == "min" and _TIMED.search(first)
    # A price per hour is no number of hours.
    is_unit = last in UNITS and first and last not in ("min", "year", "day", "month") and not first.endswith(" per")
    unit = {"c": "°C", "f": "°F"}.get(last) or (last if is_minutes or is_unit else "")
    if not unit and (opening := attribute.partition(" ")[0]) in ("seconds", "minutes", "hours") and first:
        unit = opening
    return f"{text} {unit or (currency if _MONEY.search(attribute) else '')}".strip()


def cells_of(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip().removeprefix("|").removesuffix("|").split("|")]


def is_rule(row: str) -> bool:
    return bool(_RULE.fullmatch(row))


def row_record(header: Sequence[str], cells: Sequence[str]) -> Record:
    """The first cell is the subject. In a table turned on its side it is the attribute, which reads the same."""
    fields = tuple(Field(name, cell) for name, cell in zip(header, cells, strict=False) if cell)
    return Record(cells[0], fields, "rows", fields[:1] if cells[0] else ())
