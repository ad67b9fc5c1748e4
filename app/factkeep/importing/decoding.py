"""Bytes to text. An encoding is taken only where the bytes leave little doubt."""

import codecs
import re
import unicodedata

from charset_normalizer import from_bytes

from factkeep.importing.entry import Reading, quoted, unreadable
from factkeep.importing.fields import EXPORTED

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WINDOWS = "cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 cp932 cp949 cp950 gb18030".split()
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe1-\xef][\x80-\xbf]{2}")
# What text in another code page looks like when it is read as Western European.
_GARBLED = re.compile(
    r"[À-ÿ]{4}|[a-z][À-ÖØ-ÞŠŽŒŸ]|[^\W\d_][‚ƒ„†‡ˆ‰‹›˜¡¢£¤¥¦§¨©ª«¬¯±³µ¶¸¹»¼½¾¿÷][^\W\d_]|[\ufffdƒ¨¸¯ˆ˜]"
    r"|[a-z][ìò][a-z]|\bè[a-z]{4}|[ðþ]"
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
# An export is read back exactly, whatever characters its beliefs hold.
_EXPORTS = (",".join(EXPORTED) + '\r\n"', f'{{"{EXPORTED[0]}":"')
_COHERENT = 0.4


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
    """UTF-16 with no byte-order mark shows in the zero half of each ASCII character."""
    even, odd = data[:2000:2].count(0), data[1:2000:2].count(0)
    if 8 * abs(even - odd) <= len(data[:2000]):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _narrow(data: bytes, reading: Reading, declared: str | None) -> str:
    lenient = data.decode(errors="replace")
    broken = lenient.count("\ufffd") - data.count("\ufffd".encode())
    # Mostly sound UTF-8 with a stray byte is a damaged file, not one in another encoding.
    if not broken or len(_UTF8_SEQUENCE.findall(data)) >= broken:
        return "utf-8"
    if declared:
        return "cp1252" if declared.lower() in ("iso-8859-1", "latin1", "us-ascii") else declared
    western = data.decode("cp1252", "replace")
    garbled = _GARBLED.search(western)
    if garbled is None:
        reading.note("The file is not UTF-8, and was read as Windows-1252. Use --encoding if it is something else.")
        return "cp1252"
    guess = from_bytes(data, cp_isolation=_WINDOWS).best()
    if guess and guess.coherence >= _COHERENT and re.search("[À-ÿ]{4}", western):
        reading.note(f"The file is not UTF-8, and was read as {guess.encoding}. Use --encoding if that is wrong.")
        return guess.encoding
    raise unreadable(
        "The file is not UTF-8, and its encoding cannot be told for sure. Save it as UTF-8, or name the encoding, "
        f"as in --encoding {guess.encoding if guess else 'cp1250'}.",
        f"line {western.count(chr(10), 0, garbled.start()) + 1}",
    )
