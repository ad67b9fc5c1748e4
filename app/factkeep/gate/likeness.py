"""Whether two calls to one tool are the same, however their arguments are spelt or ordered."""

import json
import re
import unicodedata
from decimal import Decimal
from typing import Any, NamedTuple

from factkeep.gate.argument import Argument
from factkeep.gate.argument_parts import CONTENT, is_free_text
from factkeep.gate.states import Likeness
from factkeep.text.records import records_in
from factkeep.text.segment import parse_json

_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")
_MERE_SPELLING = re.compile(r"""[\s'"`#;_()-]|/$""")
_FLAGS = re.compile(r"(?<=\s-)[a-z]+\b")


class _Gist(NamedTuple):
    # Each value with its attribute: those that say what is done to whom, and switches, counts and content.
    main: frozenset[tuple[str, str]]
    side: frozenset[tuple[str, str]]


def likeness(first: str, second: str) -> Likeness | None:
    given = [_given(first), _given(second)]
    if first == second or _exact(given[0]) == _exact(given[1]):
        return "same_call"
    one, other = map(_gist, given)
    if one.main == other.main:
        shared = {name for name, _ in one.side} & {name for name, _ in other.side}
        return "lookalike" if any(name in shared for name, _ in one.side ^ other.side) else "same_action"
    # One more argument, or one fewer, does not make it a call that nobody has seen.
    return "lookalike" if one.main <= other.main or other.main <= one.main else None


def _given(arguments: str) -> Any:
    text = arguments.strip() or "{}"
    try:
        # orjson would read a long account number as a float.
        return json.loads(text)
    except (ValueError, RecursionError):
        return parse_json(text) or {"input": text}


def _exact(given: Any) -> Any:
    if isinstance(given, dict):
        return {name: _exact(value) for name, value in given.items() if value is not None}
    if isinstance(given, list):
        return list(map(_exact, given))
    if isinstance(given, bool):
        return (given,)
    return Decimal(str(given)) if _NUMBER.fullmatch(str(given)) else given


def _gist(given: Any) -> _Gist:
    main, side = set[tuple[str, str]](), set[tuple[str, str]]()
    for record in records_in(given if isinstance(given, dict | list) else {"input": given}):
        for field in record.fields:
            is_content = CONTENT.search(field.attribute)
            if is_free_text(field.attribute, field.value) and not is_content:
                continue
            argument = Argument(field.attribute, unicodedata.normalize("NFKC", field.value).strip())
            is_side = argument.is_slight or is_content or argument.text in ("true", "false")
            (side if is_side else main).add((field.attribute.replace(" ", ""), _plain(argument)))
    # Calls that consist of nothing but switches or content are told apart by those.
    return _Gist(frozenset(main or side), frozenset(side))


def _plain(argument: Argument) -> str:
    value, text = argument.value, argument.text.casefold()
    digits, is_one = _MERE_SPELLING.sub("", text), len(argument.values) == 1
    if value and is_one and value.kind != "amount":
        return value.key
    if digits.isdecimal() and not text.startswith("-"):
        return digits.lstrip("0")
    if value and is_one:
        return f"{value.figures[0]:.15g}".lstrip("0")
    return {"true": "yes", "false": "no"}.get(text) or _MERE_SPELLING.sub("", _FLAGS.sub(_sorted, text))


def _sorted(flags: re.Match[str]) -> str:
    return "".join(sorted(flags[0]))
