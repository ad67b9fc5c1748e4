"""Checks that other packages register, under the entry point group `factkeep.checks`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from inspect import iscoroutinefunction

from factkeep.errors import StartupError

GROUP = "factkeep.checks"
# All that a finding may be named, but for a plugin's check.
BUILT_IN = (
    "contradiction",
    "citation",
    "drift",
    "no_evidence",
    "figure",
    "action",
    "unsupported",
    "unchecked",
    "irreversible",
)


@dataclass(frozen=True, slots=True)
class Sentence:
    """What a check of one's own is given: one sentence, table row or JSON value of a reply."""

    # Without its Markdown and citations.
    text: str
    # The user's latest message.
    question: str
    # The beliefs, results and passages that share words with it, nearest first. Where beliefs are few, all follow.
    evidence: tuple[str, ...]


# It gives the reason why the sentence is at fault, or None.
Check = Callable[[Sentence], str | None]


@cache
def registered() -> dict[str, EntryPoint]:
    """Those with a name that the policy can take. `loaded` refuses the others."""
    return {each.name: each for each in entry_points(group=GROUP) if _is_free(each.name)}


def _is_free(name: str) -> bool:
    """It becomes a field of a pydantic model."""
    from pydantic import BaseModel

    return bool(re.fullmatch("[a-z][a-z0-9_]*", name)) and name not in BUILT_IN and not hasattr(BaseModel, name)


@cache
def loaded() -> dict[str, Check]:
    return {point.name: _load(point) for point in entry_points(group=GROUP)}


def _load(point: EntryPoint) -> Check:
    about = f"The check {point.name!r} ({point.value})"
    if point.name not in registered() or registered()[point.name].value != point.value:
        raise StartupError(f"{about} needs another name: in lower case, such as no_rivals, and not another check's.")
    try:
        check: Check = point.load()
    except Exception as error:
        raise StartupError(f"{about} cannot be imported: {error!r}.") from error
    if not callable(check) or iscoroutinefunction(check):
        raise StartupError(f"{about} must be a plain function that takes a factkeep.Sentence.")
    return check
