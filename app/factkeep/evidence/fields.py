"""The fields of a tool's result as facts. A long result repeats a few shapes, and each shape is parsed once."""

import re
from dataclasses import replace
from functools import lru_cache

from propcache.api import cached_property

from factkeep.evidence.fact import Fact
from factkeep.text.units import UNITS
from factkeep.text.value import Value
from factkeep.text.values import find_values

# How such a number is read depends on its shape alone. Not so for 1999 (a year) or 1.234 (thousands).
_PLAIN = re.compile(
    r"(?P<number>-?(?:[0-9]{1,3}|[0-9]{5,15}|[0-9]{1,15}\.(?:[0-9]{1,2}|[0-9]{4,10})))(?: (?P<unit>\S+))?"
)
_SHAPE = str.maketrans("023456789", "1" * 9)
_values_in = lru_cache(maxsize=4096)(find_values)


class FieldFact(Fact):
    """Its text is "attribute: value"."""

    @cached_property
    def values(self) -> tuple[Value, ...]:
        start = len(self.attribute) + 2
        plain = _PLAIN.fullmatch(self.text, start)
        if plain and (not plain["unit"] or plain["unit"].lower() in UNITS):
            shape = self.text[start:].translate(_SHAPE)
            if like := _amount_like(self.text[:start], shape):
                return (replace(like, text=self.text[like.start : like.end], figures=(float(plain["number"]),)),)
        return _values_in(self.text) if len(self.text) < 200 else find_values(self.text)


@lru_cache(maxsize=4096)
def _amount_like(label: str, shape: str) -> Value | None:
    values = find_values(label + shape)
    is_plain = len(values) == 1 and values[0].kind == "amount" and values[0].start == len(label)
    return values[0] if is_plain and values[0].figures == (float(shape.partition(" ")[0]),) else None
