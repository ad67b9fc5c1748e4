"""Server-sent events, split on bytes so that no character or line is ever cut in two."""

import re
from dataclasses import dataclass

from factkeep.wire.codec import Json, dumps, loads

DONE = b"data: [DONE]\n\n"
COMMENT = b": keep-alive\n\n"

_LINE_END = re.compile(rb"\r\n|\n|\r")
_FRAME_END = re.compile(rb"(?>\r\n|\n|\r){2}")


@dataclass(frozen=True, slots=True)
class Frame:
    raw: bytes
    data: bytes | None
    event: bytes = b""
    has_id: bool = False
    is_comment: bool = False

    def payload(self) -> Json | None:
        """None where the data is not a JSON object."""
        try:
            found = loads(self.data or b"", lenient=True)
        except ValueError:
            return None
        return found if isinstance(found, dict) else None


class FrameReader:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._searched = 0
        self.saw_id = False

    @property
    def comment(self) -> bytes:
        """Once a frame has had an id, the Python SDK crashes on one with no data. A comment then joins the next."""
        return COMMENT[:-1] if self.saw_id else COMMENT

    def feed(self, piece: bytes) -> list[Frame]:
        self._buffer += piece
        frames, start = [], 0
        while found := _FRAME_END.search(self._buffer, max(start, self._searched)):
            if found.end() == len(self._buffer) and found[0].endswith(b"\r"):
                break  # The "\n" of this "\r\n" may be in the next piece.
            frames.append(_parse(bytes(self._buffer[start : found.end()])))
            start = found.end()
        self.saw_id = self.saw_id or any(each.has_id for each in frames)
        del self._buffer[:start]
        self._searched = max(0, len(self._buffer) - 4)
        return frames

    def close(self) -> list[Frame]:
        """The last frame, where the upstream did not end it with a blank line."""
        rest = bytes(self._buffer).rstrip(b"\r\n")
        self._buffer.clear()
        return [_parse(rest + b"\n\n")] if rest else []


def _parse(raw: bytes) -> Frame:
    data, event, names = [], b"", set()
    for line in filter(None, _LINE_END.split(raw.removeprefix(b"\xef\xbb\xbf"))):
        name, _, value = line.partition(b":")
        names.add(name)
        if name == b"data":
            data.append(value.removeprefix(b" "))
        elif name == b"event":
            event = value.strip()
    return Frame(raw, b"\n".join(data) if data else None, event, b"id" in names, names == {b""})


def frame(payload: object) -> bytes:
    return b"data: " + dumps(payload) + b"\n\n"


def named_frame(payload: Json) -> bytes:
    """The Responses API gives each frame its type as a name."""
    return b"event: " + b"".join(dumps(payload.get("type")).strip(b'"').split()) + b"\n" + frame(payload)
