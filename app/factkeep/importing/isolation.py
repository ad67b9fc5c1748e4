"""Reads a file in a process of its own, so that a huge or hostile one can neither stall nor exhaust a server."""

import asyncio
import contextlib
import os
import sys
from asyncio.subprocess import PIPE
from collections.abc import Callable

from factkeep.errors import FactkeepError
from factkeep.importing.clashes import keep_apart
from factkeep.importing.entry import LARGEST_FILE, BadFile, Entry, Options, Problem, Reading, Upload, unreadable
from factkeep.importing.frames import FRAME, OPTIONS

# Called with the stage, how many beliefs or files are through it, and how many there are.
Progress = Callable[[str, int, int], None]

_LONGEST_SILENCE_S = 600


async def read_apart(data: bytes, options: Options, progress: Progress) -> Upload:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FACTKEEP_")}
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "factkeep.importing.worker"),
        stdin=PIPE,
        stdout=PIPE,
        # Libraries quote the file in their warnings, and its text does not belong in a server's log.
        stderr=asyncio.subprocess.DEVNULL,
        env=environment | {"OPENBLAS_NUM_THREADS": "1"},
        limit=LARGEST_FILE,
    )
    try:
        return await _converse(process, data, options, progress)
    except TimeoutError:
        raise unreadable("Reading the file takes too long. Split it.") from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def _converse(process: asyncio.subprocess.Process, data: bytes, options: Options, progress: Progress) -> Upload:
    upload, entries, done = Upload(options), list[Entry](), 0
    if process.stdin and process.stdout:
        process.stdin.writelines((OPTIONS.dump_json(options), b"\n", data))
        process.stdin.close()
        while (line := await asyncio.wait_for(process.stdout.readline(), _LONGEST_SILENCE_S)).endswith(b"\n"):
            frame = FRAME.validate_json(line)
            if frame.problems:
                raise BadFile(frame.problems, frame.total)
            if frame.is_last:
                if not any(reading.entries for reading in upload.files):
                    listed = (Problem(*each) for each in upload.skipped.items())
                    raise BadFile([Problem("", "The folder holds no beliefs that can be read."), *listed])
                keep_apart(upload)
                return upload
            entries += frame.entries
            if frame.file:
                if frame.skipped:
                    upload.skipped[frame.file.path] = frame.skipped
                if frame.is_read:
                    upload.files.append(Reading(frame.file, entries, [], frame.notes, frame.sources, frame.unread))
                upload.folder, entries, done = frame.file.folder, [], done + 1
            if frame.files:
                progress("reading files", done, frame.files)
            elif entries:
                progress("reading", len(entries), frame.total)
    raise FactkeepError(f"Nothing was imported: the process that read the file ended with code {await process.wait()}.")
