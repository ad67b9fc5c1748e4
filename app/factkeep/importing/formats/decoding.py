"""Bytes to text. An encoding is taken only where the bytes leave little doubt."""

import codecs
import re
import unicodedata

import chardet

from factkeep.importing.entry import Reading, quoted, unreadable
from factkeep.importing.tables.fields import EXPORTED

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WINDOWS = "cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 cp932 cp949 cp950 gb18030".split()
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe1-\xef][\x80-\xbf]{2}")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
# An export is read back exactly, whatever characters its beliefs hold.
_EXPORTS = (",".join(EXPORTED) + '\r\n"', f'{{"{EXPORTED[0]}":"')
# The library's confidence is low for any short text. Below this, its best guess is only offered.
_CLEAR = 0.1


def decode(data: bytes, reading: Reading, declared: str | None = None) -> str:
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    encoding = marked or reading.options.encoding or _wide(data) or _narrow(data, reading, declared)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise unreadable(f"There is no text encoding named {quoted(encoding)}.") from None
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        message = f"This is not valid {encoding}. Save the file as UTF-8, or name its encoding with --encoding."
        raise unreadable(message, f"line {line}") from None
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if text.startswith(_EXPORTS):
        return text
    text = re.sub(r"\r\r\n|\r\n?", "\n", text)
    if found := _CONTROL.search(text):
        message = f"The control character {found[0]!r} does not belong in a text file."
        raise unreadable(message, f"line {text.count(chr(10), 0, found.start()) + 1}")
    return plain_text(text)


def plain_text(text: str) -> str:
    """One spelling for an accent, and ordinary spaces for those that do not break."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\u202f", " ")


def _wide(data: bytes) -> str | None:
    """UTF-16 or UTF-32 with no byte-order mark."""
    guess = chardet.detect(data)["encoding"] if b"\0" in data[:2000].rstrip(b"\0") else None
    return guess if guess and guess.lower().startswith(("utf-16", "utf-32")) else None


def _narrow(data: bytes, reading: Reading, declared: str | None) -> str:
    lenient = data.decode(errors="replace")
    broken = lenient.count("\ufffd") - data.count("\ufffd".encode())
    # Mostly sound UTF-8 with a stray byte is a damaged file, not one in another encoding.
    if not broken or len(_UTF8_SEQUENCE.findall(data)) >= broken:
        return "utf-8"
    if declared:
        return "cp1252" if declared.lower() in ("iso-8859-1", "latin1", "us-ascii") else declared
    # From where it stops being ASCII, since only the start of a long file is looked at.
    start = data.rfind(b"\n", 0, len(data) - len(data.lstrip(bytes(range(128))))) + 1
    sample = data[max(0, start - 1000) :]
    guess = chardet.detect(sample, include_encodings=_WINDOWS)
    if guess["confidence"] < _CLEAR:
        # A few accented letters also make sense in the two-byte encodings, by chance.
        guess = chardet.detect(sample, include_encodings=[name for name in _WINDOWS if name.startswith("cp125")])
    encoding = guess["encoding"] or "cp1252"
    is_western = data.decode(encoding, "replace") == data.decode("cp1252", "replace")
    if is_western or guess["confidence"] >= _CLEAR:
        encoding = "Windows-1252" if is_western else encoding
        reading.note(f"The file is not UTF-8, and was read as {encoding}. Use --encoding if it is something else.")
        return encoding
    raise unreadable(
        "The file is not UTF-8, and its encoding cannot be told for sure. Save it as UTF-8, or name the encoding, "
        f"as in --encoding {encoding}.",
        f"line {data.count(10, 0, start) + 1}",
    )
