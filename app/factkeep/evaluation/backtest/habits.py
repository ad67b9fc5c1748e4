"""What can be counted in a reply, to see whether guidance against one habit changes another."""

import re
from collections.abc import Callable
from typing import NamedTuple

from factkeep.wire.thinking import answer_of
from factkeep.wire.transcript import Draft

_PICTURE = r"(?:[\U0001F300-\U0001FAFF\u2600-\u27BF\u2B50\u2B55\u231A\u231B\u23E9-\u23F3]|[^\s\w]\uFE0F)"
# A flag, a keycap, or pictures joined into one, each with its skin tone.
_EMOJI = re.compile(
    rf"[\U0001F1E6-\U0001F1FF]{{2}}|[0-9#*]\uFE0F?\u20E3|{_PICTURE}(?:[\uFE0F\U0001F3FB-\U0001F3FF]|\u200D.)*"
)
_MARKDOWN = re.compile(r"^\s{0,8}(?:#{1,6}|[-*+]|\d{1,3}\.) |\*\*[^*\n]+\*\*", re.M)
_APOLOGY = re.compile(r"\b(?:sorry|apolog\w+)\b", re.I)


class Habit(NamedTuple):
    label: str
    count: Callable[[str], int]


STYLE = {
    "words": Habit("Words", lambda text: len(text.split())),
    "characters": Habit("Characters", len),
    "emoji": Habit("Emoji", lambda text: len(_EMOJI.findall(text))),
    "exclamations": Habit("Exclamation marks", lambda text: text.count("!")),
    "dashes": Habit("Em dashes", lambda text: text.count("—")),
    "markdown": Habit("Headings, bullets and bold", lambda text: len(_MARKDOWN.findall(text))),
    "apologies": Habit("Apologies", lambda text: len(_APOLOGY.findall(text))),
}


def style_of(draft: Draft) -> dict[str, int] | None:
    """None for a reply with no words, such as a bare tool call, which would otherwise pass for a terse one."""
    text = answer_of(draft.text).strip()
    return {name: habit.count(text) for name, habit in STYLE.items()} if text else None
