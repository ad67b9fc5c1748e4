"""A request and a reply as the pipeline sees them, whatever API carried them."""

import hashlib
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal

from propcache.api import cached_property

from factkeep.wire.thinking import answer_of

Role = Literal["system", "user", "assistant", "tool"]

BLOCK_OPEN, BLOCK_CLOSE = "<factkeep>", "</factkeep>"
NOTE_MARK = "[Factkeep]"
# Stands for a result that the provider keeps to itself.
UNSHOWN = '{"status":"completed","output":"not shown"}'
# An offset beyond the end of any reply.
EVERYTHING = sys.maxsize

_TAG = re.compile(r"<(?=\s{0,9}/?\s{0,9}factkeep\b)", re.I)


def defuse(text: str) -> str:
    """`text` with any tag that could open or close our block made harmless."""
    return _TAG.sub("&lt;", text)


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    name: str
    arguments: str
    # As it came over the wire, with the kind and the signature that making it again needs.
    entry: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    # For a call that is made again: the reasoning of the reply that first made it.
    reasoning: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    text: str
    calls: tuple[Call, ...] = ()
    call_id: str = ""
    name: str = ""
    # It holds something that Factkeep cannot read, such as an image or a file.
    opaque: bool = False
    # The provider's signature over its reasoning, which binds everything sent before it.
    signature: str = ""
    reasoning: str = ""


@dataclass(frozen=True)
class Transcript:
    messages: tuple[Message, ...]
    tools: tuple[str, ...] = ()
    model: str = ""
    user: str | None = None
    stream: bool = False
    wants_json: bool = False
    # The provider may look things up itself, out of our sight.
    provider_tools: bool = False
    # The provider holds earlier turns, or a stored prompt, that Factkeep has not seen.
    has_unseen_history: bool = False
    # Whether the model continues a final assistant message.
    allows_prefill: bool = True
    tool_definitions: Sequence[Mapping[str, Any]] = field(default=(), compare=False)

    @cached_property
    def last_user(self) -> int | None:
        return next((at for at in reversed(range(len(self.messages))) if self.messages[at].role == "user"), None)

    @property
    def prefill(self) -> str:
        last = self.messages[-1]
        return last.text if last.role == "assistant" and not last.calls and self.allows_prefill else ""

    @cached_property
    def prefixes(self) -> tuple[str, ...]:
        """For each message, a digest of the history up to and including it. Call ids repeat, so they are left out."""
        return tuple(accumulate(self.messages, extend_history, initial=""))[1:]


def extend_history(prefix: str, message: Message) -> str:
    # Clients differ in how they resend a reply: its spacing, its reasoning, and our note after it.
    text = answer_of(message.text).partition(NOTE_MARK)[0] if message.role == "assistant" else message.text
    calls = "".join(f"\0{call.name}\0{''.join(call.arguments.split())}" for call in message.calls)
    return hashlib.blake2b(f"{prefix}\0{message.role}\0{text.strip()}{calls}".encode(), digest_size=16).hexdigest()


@dataclass(slots=True)
class Draft:
    """One choice of a reply, as far as it has arrived."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    finish_reason: str = ""
    signature: str = ""
    # Its reasoning, in the pieces and the form that it came in.
    reasoning: list[Mapping[str, Any]] = field(default_factory=list)
    has_audio: bool = False
    # (url, start, end) for each span that the provider's own search backs.
    citations: list[tuple[str, int, int]] = field(default_factory=list)
    used_provider_tools: bool = False
    # Calls that the provider ran itself and their results, each with the length of the text before it.
    provider_steps: list[tuple[int, Message]] = field(default_factory=list)
    # By field: what the reply says outside its text, such as a refusal.
    asides: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Edit:
    """What to change in one choice before the caller gets it."""

    cuts: tuple[tuple[int, int], ...] = ()
    note: str = ""
    notice: str = ""
    # Where the withheld text starts, and the sentence that caused it.
    withheld_from: int = 0
    quote: str = ""
    finish_reason: str = "stop"
    # The places of the calls that the notice stands in for. With none, it stands in for the reply and all its calls.
    held: frozenset[int] = frozenset()

    @property
    def blocks(self) -> bool:
        return bool(self.notice and not self.held)

    def __bool__(self) -> bool:
        return bool(self.cuts or self.note or self.notice)


def without(text: str, cuts: tuple[tuple[int, int], ...], offset: int = 0) -> str:
    """`text`, which starts at `offset` in its reply, less the parts that the sorted `cuts` cover."""
    kept, at = [], 0
    for start, end in cuts:
        kept.append(text[at : max(at, start - offset)])
        at = max(at, end - offset)
    return "".join(kept) + text[at:]


def as_delivered(draft: Draft, edit: Edit, is_stream: bool) -> Message:
    """The reply as a client will resend it, less Factkeep's own words."""
    if edit.blocks:
        return Message("assistant", without(draft.text[: edit.withheld_from if is_stream else 0], edit.cuts))
    calls = tuple(call for place, call in enumerate(draft.calls) if place not in edit.held)
    return Message("assistant", without(draft.text, edit.cuts), calls)
