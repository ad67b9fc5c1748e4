"""Finds emoji, and takes them or given phrases out of a text."""

import re
from collections.abc import Sequence

from factkeep.text.segment import is_machine_read
from factkeep.wire.transcript import defuse

_PICTURE = r"(?:[\U0001F300-\U0001FAFF\u2600-\u27BF\u2B50\u2B55\u231A\u231B\u23E9-\u23F3]|[^\s\w]\uFE0F)"
# A flag, a keycap, or pictures joined into one, each with its skin tone.
EMOJI = re.compile(
    rf"[\U0001F1E6-\U0001F1FF]{{2}}|[0-9#*]\uFE0F?\u20E3|{_PICTURE}(?:[\uFE0F\U0001F3FB-\U0001F3FF]|\u200D.)*"
)


class Stripper:
    def __init__(self, emoji: bool, phrases: Sequence[str]) -> None:
        """There must be something to strip. A phrase matches in any case, and only as whole words."""
        wanted = [*map(_whole, sorted(phrases, key=len, reverse=True)), *([EMOJI.pattern] if emoji else [])]
        one = f"(?:{'|'.join(wanted)})"
        self._pattern = re.compile(rf"(?P<before> ?){one}(?: ?{one})*(?P<after> ?)", re.I)

    def __call__(self, text: str) -> str:
        """Upstreams refuse an empty message, so one that is nothing but the habit stays."""
        stripped = self._pattern.sub(_gap, text)
        if stripped == text or not stripped.strip() or is_machine_read(text):
            return text
        # Closing a gap may join the halves of a forged tag.
        return defuse(stripped)


def _whole(phrase: str) -> str:
    opening, closing = (r"\b" if each.isalnum() and each.isascii() else "" for each in (phrase[0], phrase[-1]))
    return f"{opening}{re.escape(phrase)}{closing}"


def _gap(found: re.Match[str]) -> str:
    """One space, where words would otherwise run together."""
    text, (start, end) = found.string, found.span()
    previous, following = text[max(0, start - 1) : start], text[end : end + 1]
    is_between = previous.strip() and following.strip() and (found["after"] or following.isalnum())
    return " " if is_between else found["before"] * (previous == " ")
