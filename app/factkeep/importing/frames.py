"""What passes between an import and the process that reads its file: one JSON document a line."""

from dataclasses import dataclass, field
from typing import BinaryIO

from pydantic import TypeAdapter

from factkeep.beliefs.source import Source
from factkeep.importing.entry import Entry, Options, Problem


@dataclass
class Frame:
    # How many entries there are in all, or how many problems.
    total: int
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sources: dict[str, Source] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    # Set once a file is through: its options, and in a folder why it gave nothing.
    file: Options | None = None
    skipped: str = ""
    is_read: bool = True
    # In a folder, how many files there are.
    files: int = 0
    is_last: bool = False


OPTIONS, FRAME = TypeAdapter(Options), TypeAdapter(Frame)


def write(sink: BinaryIO, frame: Frame) -> None:
    sink.write(FRAME.dump_json(frame) + b"\n")
    sink.flush()
