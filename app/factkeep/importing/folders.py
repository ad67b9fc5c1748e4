"""A folder travels as a zip archive, whose files are read one by one. Nothing in it is ever written to disk."""

import codecs
import io
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from factkeep.importing.editions import is_on_disk
from factkeep.importing.entry import LARGEST_FILE, Options, format_named, quoted, unreadable
from factkeep.importing.formats.archives import MOST_PARTS, office_format, parts_of
from factkeep.importing.formats.decoding import plain_text
from factkeep.settings import MEBIBYTE

_NOT_CONTENT = (".", "~$", "__MACOSX", "node_modules")
_UTF8_NAME = 0x800


def packed(folder: Path) -> bytes:
    """A file that would not be read goes in empty, so that the report lists it. No link is followed."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in _files_under(folder):
            name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
            part = zipfile.ZipInfo(f"folder/{name}")
            is_plain = path.is_file() and not path.is_symlink()
            part.external_attr = (stat.S_IFREG if is_plain else stat.S_IFLNK) << 16
            is_read = is_plain and format_named(name)
            if buffer.tell() + (path.stat().st_size if is_read else 0) > LARGEST_FILE:
                raise unreadable(f"The folder holds more than {LARGEST_FILE // MEBIBYTE} MiB to read. Split it.")
            archive.writestr(part, path.read_bytes() if is_read else b"")
            if len(archive.filelist) > MOST_PARTS:
                raise unreadable(f"The folder holds more than {MOST_PARTS:,} files. Split it.")
    return buffer.getvalue()


def _files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(_NOT_CONTENT):
            yield from _files_under(path) if path.is_dir() and not path.is_symlink() else [path]


def is_folder(data: bytes) -> bool:
    try:
        return data.startswith((b"PK\x03\x04", b"PK\x05\x06")) and not office_format(parts_of(data))
    except zipfile.BadZipFile as error:
        raise unreadable(f"The file cannot be read as a zip archive; it may be damaged ({error}).") from None


def folder_name(options: Options) -> str:
    return options.name[: -len(".zip")] if options.name.lower().endswith(".zip") else options.name


def files_in(data: bytes, options: Options) -> Iterator[tuple[Options, bytes | str, int]]:
    """Each file's options, its content or why it is not read, and how many files there are."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {_steps(part): part for part in archive.infolist() if not part.filename.endswith(("/", "\\"))}
        parts = {steps: part for steps, part in parts.items() if not any(s.startswith(_NOT_CONTENT) for s in steps)}
        # Most programs put the folder itself at the top, under a name that changes with each download.
        has_top = len({steps[0] for steps in parts}) == 1 and all(len(steps) > 1 for steps in parts)
        for steps, part in sorted(parts.items()):
            path = "/".join(steps[has_top:])
            own = replace(options, filename=path, name=path, path=path, folder=folder_name(options), format=None)
            yield own, _content(archive, part, path), len(parts)


def _steps(part: zipfile.ZipInfo) -> tuple[str, ...]:
    name = part.filename
    if not part.flag_bits & _UTF8_NAME:
        # A Mac writes UTF-8, and does not say so.
        decoded = name.encode("cp437", "replace").decode(errors="replace")
        name = name if "\ufffd" in decoded else decoded
    path = name.replace("\\", "/")
    steps = tuple(step for step in plain_text(path).split("/") if step not in ("", "."))
    has_control = any(each < " " for each in path)
    if not steps or ".." in steps or is_on_disk(path) or has_control:
        raise unreadable(f"The archive holds {quoted(name)}, which is no path within it.")
    return steps


def _content(archive: zipfile.ZipFile, part: zipfile.ZipInfo, path: str) -> bytes | str:
    if stat.S_ISLNK(part.external_attr >> 16):
        return "It is a link, which is not followed."
    if not format_named(path):
        return "Its format is not supported."
    if part.file_size > LARGEST_FILE:
        return f"It is larger than {LARGEST_FILE // MEBIBYTE} MiB."
    try:
        content = archive.read(part)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, OSError, EOFError):
        return "It is damaged, or has a password."
    if path.lower().endswith(".json") and not content.lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"["):
        return "In a folder, a .json file is read only if it is a list of rows."
    return content
