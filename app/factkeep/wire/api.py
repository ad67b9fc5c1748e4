"""What the pipeline needs of an API. Chat Completions and Responses each provide it."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, Protocol, Self

from factkeep.errors import FactkeepError
from factkeep.wire.cuts import Cut
from factkeep.wire.transcript import Call, Draft, Edit, Transcript


class Reply(Protocol):
    drafts: dict[int, Draft]
    readable: bool
    # It is an error, under a status that says otherwise.
    failed: bool
    usage: Any

    def as_received(self, had_blocks: bool) -> bytes:
        """An error or an unreadable reply, less any copy of what was injected."""

    def edited(self, edits: Mapping[int, Edit], wants_json: bool, earlier_usage: object = None) -> bytes: ...


class Stream(Protocol):
    drafts: dict[int, Draft]
    readable: bool
    # The upstream's own error, ready to send.
    error: bytes | None

    @property
    def ended(self) -> bool: ...

    @property
    def is_holding(self) -> bool: ...

    @property
    def complete(self) -> bool: ...

    def follow(self, first: Self) -> None: ...

    def feed(self, piece: bytes) -> None: ...

    def close(self) -> None: ...

    def release(
        self,
        cleared: Mapping[int, int],
        cuts: Mapping[int, Sequence[Cut]],
        *,
        calls: bool,
        closing: bool,
        unread: bool = True,
    ) -> bytes: ...

    def keep_alive(self) -> bytes: ...

    def error_frame(self, error: FactkeepError) -> bytes: ...

    def finish(self, edits: Mapping[int, Edit], wants_json: bool, error: bytes | None, speak: bool = True) -> bytes: ...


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

    def new_stream(self) -> Stream: ...

    def own_reply(self, calls: Sequence[Call]) -> Reply | Stream:
        """A reply that no upstream made: these calls, or nothing, for a notice to replace."""
