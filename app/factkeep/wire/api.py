"""What the pipeline needs of an API. Chat Completions and Responses each provide it."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, Generic, Protocol, Self, TypeVar

from factkeep.errors import FactkeepError
from factkeep.wire import codec, sse
from factkeep.wire.copies import without_echo
from factkeep.wire.cuts import Cut
from factkeep.wire.transcript import Call, Draft, Edit, Transcript

_Held = TypeVar("_Held")


class Reply(ABC):
    drafts: dict[int, Draft]
    readable: bool
    # It is an error, under a status that says otherwise.
    failed: bool

    def __init__(self, raw: bytes) -> None:
        self._raw, body = raw, codec.loads_or_none(raw)
        self._body: codec.Json = body if isinstance(body, dict) else {}
        self.usage: Any = self._body.get("usage")

    def as_received(self, had_blocks: bool) -> bytes:
        """An error or an unreadable reply, less any copy of what was injected."""
        return without_echo(self._raw) if had_blocks else self._raw

    @abstractmethod
    def edited(self, edits: Mapping[int, Edit], wants_json: bool, earlier_usage: object = None) -> bytes: ...


class Stream(ABC, Generic[_Held]):
    """Holds the frames of a streamed reply, and lets them go as their text is cleared."""

    def __init__(self) -> None:
        self.drafts: dict[int, Draft] = {}
        self.readable = True
        # The upstream's own error, ready to send.
        self.error: bytes | None = None
        self._frames = sse.FrameReader()
        self._held: deque[_Held] = deque()
        # The frame with which the upstream ended the stream.
        self._last: _Held | None = None

    @property
    def ended(self) -> bool:
        return self._last is not None or self.error is not None

    @property
    def is_holding(self) -> bool:
        return bool(self._held) or self.ended

    @property
    def complete(self) -> bool:
        """Whether the upstream said that it had finished, rather than just going away."""
        return self._last is not None and self.error is None

    def feed(self, piece: bytes) -> None:
        for frame in self._frames.feed(piece):
            self._read(frame)

    def close(self) -> None:
        # Half a frame would only hide the error that follows it.
        for frame in filter(self._is_whole, self._frames.close()):
            self._read(frame)

    def _is_whole(self, frame: sse.Frame) -> bool:
        return frame.payload() is not None

    @abstractmethod
    def _read(self, frame: sse.Frame) -> None: ...

    @abstractmethod
    def follow(self, first: Self) -> None: ...

    @abstractmethod
    def release(
        self,
        cleared: Mapping[int, int],
        cuts: Mapping[int, Sequence[Cut]],
        *,
        calls: bool,
        closing: bool,
        unread: bool = True,
    ) -> bytes:
        """The frames, from the front, whose text lies wholly before `cleared`. Other kinds wait unless allowed."""

    @abstractmethod
    def keep_alive(self) -> bytes: ...

    @abstractmethod
    def error_frame(self, error: FactkeepError) -> bytes: ...

    @abstractmethod
    def finish(self, edits: Mapping[int, Edit], wants_json: bool, error: bytes | None, speak: bool = True) -> bytes:
        """Everything still owed to the caller. With `error`, that ends the stream in place of its own ending.

        `speak` is false where the error itself carries the notice.
        """


class Request(Protocol):
    transcript: Transcript
    # Whether sending it twice leaves no trace upstream.
    may_repeat: bool

    def with_blocks(
        self,
        blocks: Sequence[tuple[int, str]],
        labels: Sequence[tuple[int, str]] = (),
        tidy: Callable[[str], str] | None = None,
        trailing: Container[int] = (),
    ) -> bytes:
        """`tidy` changes the text of earlier replies, but for those with signed reasoning.

        A block leads a user's message, unless that message is among `trailing`.
        """

    def read_reply(self, raw: bytes) -> Reply: ...

    def new_stream(self) -> Stream[Any]: ...

    def own_reply(self, calls: Sequence[Call]) -> Reply | Stream[Any]:
        """A reply that no upstream made: these calls, or nothing, for a notice to replace."""
