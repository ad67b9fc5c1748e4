"""What a file is read into, how it is asked for, and what can be wrong with it."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from factkeep.beliefs.belief import Claim, Scope
from factkeep.beliefs.source import OPERATOR, Source
from factkeep.errors import Invalid
from factkeep.settings import MEBIBYTE

Format = Literal["csv", "tsv", "xlsx", "jsonl", "markdown", "text", "html", "docx", "pdf"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy"]

LARGEST_FILE = 128 * MEBIBYTE
MOST_BELIEFS = 1_000_000
_MOST_PROBLEMS = 100
_EXTENSIONS: dict[str, Format] = {
    **{name: name for name in get_args(Format)},
    "tab": "tsv",
    "xlsm": "xlsx",
    "ndjson": "jsonl",
    "json": "jsonl",
    "md": "markdown",
    "mdx": "markdown",
    "txt": "text",
    "htm": "html",
}


def format_named(filename: str) -> Format | None:
    return _EXTENSIONS.get(filename.rpartition(".")[2].lower())


@dataclass(frozen=True, slots=True)
class Options:
    filename: str = ""
    name: str = ""
    format: Format | None = None
    source: str = OPERATOR
    as_of: datetime | None = None
    valid_until: datetime | None = None
    internal: bool | None = None
    encoding: str | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    subject: str | None = None
    sheet: str | None = None
    # With the source, they say which earlier import this one updates. Without a path, the name does.
    folder: str = ""
    path: str = ""
    # Earlier imports that the operator says it takes the place of.
    replaces: tuple[str, ...] = ()


class Entry(NamedTuple):
    """One belief as a file gives it. What it leaves unset comes from the options."""

    place: str
    claim: Claim
    reference: str | None = None
    source: str = ""
    scope: Scope = Scope()
    as_of: datetime | None = None
    valid_until: datetime | None = None
    internal: bool | None = None
    # The file holds it true beside whatever else it says, as with each sentence of a document.
    has_no_rival: bool = False
    slot: str = ""
    value_key: str = ""

    def opening_with(self, label: str) -> "Entry":
        return self._replace(claim=replace(self.claim, statement=f"{label}: {self.claim.statement}"))


class Problem(NamedTuple):
    place: str
    message: str


class BadFile(Invalid):
    code = "invalid_file"

    def __init__(self, problems: list[Problem], total: int = 0) -> None:
        self.problems, self.total = problems[:_MOST_PROBLEMS], total or len(problems)
        lines = [f"{place}: {message}" if place else message for place, message in self.problems]
        if self.total > len(lines):
            lines.append(f"and {self.total - len(lines)} more.")
        super().__init__("\n".join(("Nothing was imported.", *lines)))

    def body(self) -> dict[str, Any]:
        return {"error": super().body()["error"] | {"problems": [problem._asdict() for problem in self.problems]}}


class NoBeliefs(BadFile):
    """It could be read, and says nothing."""


def unreadable(message: str, place: str = "") -> BadFile:
    return BadFile([Problem(place, message)])


@dataclass
class Reading:
    """A file as it is being read. Problems are gathered, so that one attempt names them all."""

    options: Options
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Sources that the file describes, as an export does.
    sources: dict[str, Source] = field(default_factory=dict)
    # The references of parts that could not be read. What they gave before is not retired.
    unread: list[str] = field(default_factory=list)

    def add(self, entry: Entry) -> None:
        if len(self.entries) == MOST_BELIEFS:
            raise unreadable(f"The file holds more than {MOST_BELIEFS:,} beliefs. Split it.", entry.place)
        self.entries.append(entry)

    def fail(self, place: str, message: str) -> None:
        self.problems.append(Problem(place, message))

    def note(self, message: str) -> None:
        if message not in self.notes and len(self.notes) < _MOST_PROBLEMS:
            self.notes.append(message)


@dataclass
class Upload:
    """One file, or all of a folder."""

    options: Options
    files: list[Reading] = field(default_factory=list)
    # Set for a folder.
    folder: str = ""
    # By path, why a file gave nothing. Unless it is also among `files`, what it gave before stays.
    skipped: dict[str, str] = field(default_factory=dict)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:59] + "…")
