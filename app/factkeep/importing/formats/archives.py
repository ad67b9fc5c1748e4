"""Folders, DOCX and xlsx files come as zip archives, in which a small file can unpack to a huge one."""

import io
import zipfile

from factkeep.importing.entry import Format, unreadable
from factkeep.settings import MEBIBYTE

_LARGEST_UNPACKED = 512 * MEBIBYTE
# Real sheets pack about twentyfold.
_HIGHEST_RATIO = 200
MOST_PARTS = 10_000


def parts_of(data: bytes) -> list[str]:
    """The names in a safe archive. `zipfile` reads no more of a part than its stated size, so those can be trusted."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    size = sum(part.file_size for part in parts)
    if size > min(_LARGEST_UNPACKED, max(16 * MEBIBYTE, _HIGHEST_RATIO * len(data))) or len(parts) > MOST_PARTS:
        raise unreadable(
            f"The file would unpack to {size // MEBIBYTE:,} MiB in {len(parts):,} parts, which is too large."
        )
    return [part.filename for part in parts]


def office_format(parts: list[str]) -> Format | None:
    if any(name.startswith("xl/") and name.endswith(".xml") for name in parts):
        return "xlsx"
    return "docx" if any(name.startswith("word/") and name.endswith(".xml") for name in parts) else None
