"""The process that reads one file. It takes the options and the file on standard input, and answers in frames."""

import contextlib
import gc
import itertools
import sys
from typing import BinaryIO

from factkeep.importing import frames
from factkeep.importing.entry import BadFile, Reading, unreadable
from factkeep.importing.formats import read_file
from factkeep.importing.identified import identified

_MEMORY_BYTES = 4 * 2**30
_BATCH = 500


def _answer(source: BinaryIO, sink: BinaryIO) -> None:
    reading = Reading(frames.OPTIONS.validate_json(source.readline()))
    try:
        read_file(source.read(), reading)
        entries = identified(reading)
        while batch := list(itertools.islice(entries, _BATCH)):
            frames.write(sink, frames.Frame(len(reading.entries), batch))
    except MemoryError:
        reading.entries.clear()
        raise unreadable("Reading the file takes too much memory. Split it.") from None
    if reading.problems:
        raise BadFile(list(dict.fromkeys(reading.problems)))
    frames.write(sink, frames.Frame(len(reading.entries), notes=reading.notes, sources=reading.sources, is_last=True))


def main() -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    gc.set_threshold(200_000)
    # Whatever a library prints must not be taken for a frame.
    sink, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        _answer(sys.stdin.buffer, sink)
    except BadFile as error:
        problems = [each._replace(message=each.message.encode(errors="replace").decode()) for each in error.problems]
        frames.write(sink, frames.Frame(error.total, problems=problems, is_last=True))


if __name__ == "__main__":
    main()
