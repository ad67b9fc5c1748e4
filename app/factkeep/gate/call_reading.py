"""Reads a call into the values that need a ground, and the ways in which it reaches too far."""

import re
import shlex
from typing import Any

from factkeep.gate import shell, sql
from factkeep.gate.argument_parts import is_free_text, parts_of
from factkeep.gate.paths import of_path
from factkeep.gate.reach import Reach
from factkeep.gate.taking_back import Wishes
from factkeep.text.records import Field, fields_in
from factkeep.text.words import spaced
from factkeep.verifier.base import shortened

_PATH_KEY = re.compile(r"\b(?:paths?|files?|file ?names?|pattern|glob|dir|directory|folder|prefix|target)$")
_RECURSION_KEY = re.compile(r"\brecurs\w+$")


def read_call(tool: str, given: Any, wishes: Wishes) -> Reach:
    fields = list(fields_in(_joined(tool, given)))
    recurses = any(_RECURSION_KEY.search(each.attribute) and each.value in ("yes", "true") for each in fields)
    whole = Reach()
    for field in fields:
        if _is_sql(tool, field, len(fields) == 1):
            reach = sql.read(field.value, wishes, _parameters(given))
        else:
            reach = _read(tool, field, len(fields) == 1, recurses, wishes)
        label = f'The argument "{field.attribute}" ({shortened(field.value, 100)})'
        whole.add(Reach(reach.parts, [f"{label} {excess}." for excess in reach.excesses]))
    return whole


def _is_sql(tool: str, field: Field, is_alone: bool) -> bool:
    """A message may quote a statement without running it."""
    may_run = is_alone or sql.is_for_sql(tool) or not is_free_text(field.attribute, field.value)
    return may_run and sql.is_sql(tool, field.attribute, field.value)


def _parameters(given: Any) -> Any:
    """A statement's values are the one list or object beside it."""
    beside = [each for each in given.values() if isinstance(each, list | dict)] if isinstance(given, dict) else []
    return beside[0] if len(beside) == 1 else ()


def _read(tool: str, field: Field, is_alone: bool, recurses: bool, wishes: Wishes) -> Reach:
    attribute, text = field.attribute, field.value
    if shell.is_command(tool, attribute, is_alone):
        return shell.read(text, wishes)
    if _PATH_KEY.search(attribute) and "://" not in text and (recurses or "*" in text or "?" in text):
        return of_path(text, recurses, wishes)
    return Reach(parts_of(attribute, text))


def _joined(tool: str, given: Any) -> Any:
    """With a command that comes as a list of words, or as a program and its `args`, on one line."""
    if not isinstance(given, dict):
        return given
    for key, value in given.items():
        if shell.is_command(tool, spaced(key)) and not key.endswith("commands"):
            more = given.get("args")
            words = value if isinstance(value, list) else []
            line = shlex.join(map(str, words)) if words else value
            if isinstance(line, str) and isinstance(more, list):
                return {**given, key: f"{line} {shlex.join(map(str, more))}", "args": None}
            return {**given, key: line}
    return given
