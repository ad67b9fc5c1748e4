"""The process that reads a file or folder. It takes it and the options on standard input, and answers in frames."""

import contextlib
import gc
import itertools
import sys
from typing import BinaryIO

from factkeep.importing import folders, frames
from factkeep.importing.entry import MOST_BELIEFS, BadFile, NoBeliefs, Options, Reading, unreadable
from factkeep.importing.formats.files import read_file
from factkeep.importing.identified import identified

_MEMORY_BYTES = 4 * 2**30
_BATCH = 500


def _answer(source: BinaryIO, sink: BinaryIO) -> None:
    options, data = frames.OPTIONS.validate_json(source.readline()), source.read()
    if folders.is_folder(data):
        _answer_for_folder(data, options, sink)
    else:
        _answer_for_file(data, options, sink)
    frames.write(sink, frames.Frame(0, is_last=True))


def _answer_for_folder(data: bytes, options: Options, sink: BinaryIO) -> None:
    """One file that cannot be read does not keep the others out."""
    read = 0
    for own, content, files in folders.files_in(data, options):
        try:
            if isinstance(content, str):
                raise unreadable(content)
            read += _answer_for_file(content, own, sink, files)
        except BadFile as error:
            why = _storable(": ".join(filter(None, error.problems[0])))
            why += f" It has {error.total - 1} more problems." if error.total > 1 else ""
            frames.write(
                sink, frames.Frame(0, file=own, skipped=why, is_read=isinstance(error, NoBeliefs), files=files)
            )
        if read > MOST_BELIEFS:
            raise unreadable(f"The folder holds more than {MOST_BELIEFS:,} beliefs. Split it.")


def _answer_for_file(data: bytes, options: Options, sink: BinaryIO, files: int = 0) -> int:
    reading = Reading(options)
    try:
        read_file(data, reading)
        entries = identified(reading)
        while batch := list(itertools.islice(entries, _BATCH)):
            frames.write(sink, frames.Frame(len(reading.entries), batch, files=files))
    except MemoryError:
        reading.entries.clear()
        raise unreadable("Reading the file takes too much memory. Split it.") from None
    if reading.problems:
        raise BadFile(list(dict.fromkeys(reading.problems)))
    total = len(reading.entries)
    frames.write(
        sink, frames.Frame(total, [], reading.notes, reading.sources, [], reading.unread, options, files=files)
    )
    return total


def _storable(message: str) -> str:
    return message.encode(errors="replace").decode()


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
        problems = [each._replace(message=_storable(each.message)) for each in error.problems]
        frames.write(sink, frames.Frame(error.total, problems=problems, is_last=True))


if __name__ == "__main__":
    main()
