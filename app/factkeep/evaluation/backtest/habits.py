"""What can be counted in a reply, to see whether guidance against one habit changes another."""

import re
from collections.abc import Callable
from typing import NamedTuple

from factkeep.text.habits import EMOJI
from factkeep.wire.thinking import answer_of
from factkeep.wire.transcript import Draft

_MARKDOWN = re.compile(r"^\s{0,8}(?:#{1,6}|[-*+]|\d{1,3}\.) |\*\*[^*\n]+\*\*", re.M)
_APOLOGY = re.compile(r"\b(?:sorry|apolog\w+)\b", re.I)


class Habit(NamedTuple):
    label: str
    count: Callable[[str], int]


STYLE = {
    "words": Habit("Words", lambda text: len(text.split())),
    "characters": Habit("Characters", len),
    "emoji": Habit("Emoji", lambda text: len(EMOJI.findall(text))),
    "exclamations": Habit("Exclamation marks", lambda text: text.count("!")),
    "dashes": Habit("Em dashes", lambda text: text.count("—")),
    "markdown": Habit("Headings, bullets and bold", lambda text: len(_MARKDOWN.findall(text))),
    "apologies": Habit("Apologies", lambda text: len(_APOLOGY.findall(text))),
}


def style_of(draft: Draft) -> dict[str, int] | None:
    """None for a reply with no words, such as a bare tool call, which would otherwise pass for a terse one."""
    text = answer_of(draft.text).strip()
    return {name: habit.count(text) for name, habit in STYLE.items()} if text else None
