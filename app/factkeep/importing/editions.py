"""Which earlier imports a file updates, and which of their sentences."""

import re
from typing import NamedTuple

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.doubt import key_for
from factkeep.importing.entry import Options
from factkeep.text.moments import MONTH_WORD

_NUMBERED_DATE = r"(?:\d\d?[-_. ]){0,2}(?:19|20)\d\d(?:[-_. ]?\d\d?){0,2}"
_EDITION = re.compile(
    rf"(?<!\d){_NUMBERED_DATE}(?!\d)|\(\d+\)"
    rf"|(?<![a-z])(?:{MONTH_WORD}|q[1-4]|(?:v|rev|version)[-_ ]?\d+(?:\.\d+)*)(?![a-z])"
)


class File(NamedTuple):
    """How an import is known."""

    source: str
    folder: str
    path: str

    @classmethod
    def of(cls, options: Options) -> "File":
        return cls(options.source, options.folder, options.path or options.name)

    @property
    def name(self) -> str:
        return f"{self.folder}/{self.path}" if self.folder else self.path

    @property
    def basename(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def series(self) -> str:
        """The same for prices-2026-11.csv and old/prices-2026-12.csv."""
        return _words(self.basename)

    @property
    def holder(self) -> str:
        return key_for(_words(self.name), self.source)[:16] + key_for(self.name, self.source)[:16]


def is_on_disk(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/", path))


def is_same_file(one: File, other: File) -> bool:
    """A browser gives only the name of a file that a command knows by its whole path."""
    bare, whole = sorted((one, other), key=lambda file: len(file.name))
    return not bare.folder and not whole.folder and is_on_disk(whole.path) and bare.path == whole.basename


def is_mostly_shared(shared: int, one: int, other: int) -> bool:
    """Two files are about the same things. The name alone would take one year's events for another's."""
    return 2 * shared >= min(one, other) > 0


def has_like_name(one: File, other: File) -> bool:
    """As "handbook final.md" and "Handbook.docx" have."""
    ours, theirs = (set(_words(file.basename.rpartition(".")[0] or file.basename).split()) for file in (one, other))
    return bool(ours and theirs) and (ours <= theirs or theirs <= ours)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _EDITION.sub(" ", name.casefold())))


def wording_of(claim: Claim) -> str | None:
    """A sentence without its figures. One with conditions has no rivals, so only this finds its next edition."""
    return None if claim.attribute else re.sub(r"\d+(?:[.,]\d+)*", "#", claim.statement)
