"""What reading a statement or a command gives."""

import re
from dataclasses import dataclass, field

from factkeep.gate.argument_parts import Part
from factkeep.gate.taking_back import Wishes

_NO_QUOTING = str.maketrans("", "", "'\"`;")
# These narrow nothing.
_COURTESY = r"(?:,? (?:please|now|for me))?"


@dataclass(slots=True)
class Reach:
    # The values in it, each of which needs a ground.
    parts: list[Part] = field(default_factory=list)
    # How it may go beyond what was asked, each in words that follow its name.
    excesses: list[str] = field(default_factory=list)

    def add(self, other: "Reach") -> None:
        self.parts += other.parts
        self.excesses += other.excesses


def is_dictated(text: str, wishes: Wishes) -> bool:
    """Whether the user gave these very words, and not merely the start of a narrower statement."""
    ending = rf"{_COURTESY}(?:[.!?]?$|,? (?:and )?then\b)"
    wanted = re.compile(rf"(?<![\w/.-]){re.escape(_bare(text))}{ending}")
    return any(wanted.search(_bare(phrase.text)) for phrase in wishes.firm)


def _bare(text: str) -> str:
    return " ".join(text.translate(_NO_QUOTING).casefold().split())
