"""Holds the frames of a streamed chat completion, and lets them go as their text is cleared."""

import sys
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from factkeep.wire import codec, sse
from factkeep.wire.chat_reply import cut_content, read_extras, without_echo
from factkeep.wire.codec import Json
from factkeep.wire.content import call_entries, objects, read_call, text_of
from factkeep.wire.transcript import Call, Draft, Edit

EVERYTHING = sys.maxsize
_CHUNK_IDENTITY = ("id", "created", "model")


@dataclass(slots=True)
class _Held:
    raw: bytes
    chunk: Json = field(default_factory=dict)
    # For each choice in the frame, where its text starts and ends in that choice's reply.
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)
    has_calls: bool = False
    closes: bool = False


class ChatStream:
    def __init__(self) -> None:
        self.drafts: dict[int, Draft] = {}
        self.readable = True
        self.error: bytes | None = None
        self._done: bytes | None = None
        self._frames = sse.FrameReader()
        self._held: deque[_Held] = deque()
        self._identity: Json = {}
        self._call_slots: dict[tuple[int, object], int] = {}
        self._saw_event_id = False
        self._sent_role: set[int] = set()
        self._sent_text: set[int] = set()
        self._sent_closing = False

    @property
    def ended(self) -> bool:
        return self._done is not None or self.error is not None

    @property
    def is_holding(self) -> bool:
        return bool(self._held) or self.ended

    @property
    def complete(self) -> bool:
        """Whether the upstream said that it had finished, rather than just going away."""
        finished = bool(self.drafts) and all(draft.finish_reason for draft in self.drafts.values())
        return self.error is None and (self._done is not None or finished)

    def feed(self, piece: bytes) -> None:
        for frame in self._frames.feed(piece):
            self._read(frame)

    def close(self) -> None:
        for frame in self._frames.close():
            # Half a frame would only hide the error that follows it.
            if _chunk_of(frame) is not None or (frame.data or b"").strip() == b"[DONE]":
                self._read(frame)

    def release(self, cleared: Mapping[int, int], cuts: Mapping[int, Edit], *, calls: bool, closing: bool) -> bytes:
        """The frames, from the front, whose text lies wholly before `cleared`. Calls and endings wait unless allowed."""
        out = []
        while self._held:
            held = self._held[0]
            waits = any(end > start and end > cleared.get(index, 0) for index, (start, end) in held.spans.items())
            if waits or (held.has_calls and not calls) or (held.closes and not closing):
                break
            out.append(self._send(self._held.popleft(), cuts))
        return b"".join(out)

    def keep_alive(self) -> bytes:
        # Some clients do not count comments as signs of life; others forget usage if any chunk follows it.
        if not self._identity.get("id") or self._sent_closing:
            return b"" if self._saw_event_id else sse.COMMENT
        return self._own_chunk(min(self.drafts, default=0), {})

    def finish(self, edits: Mapping[int, Edit], wants_json: bool, error: bytes | None, speak: bool = True) -> bytes:
        """Everything still owed to the caller. With `error`, that ends the stream in place of its own ending.

        `speak` is false where the error itself carries the notice.
        """
        changed = {index: edit for index, edit in edits.items() if edit.note or edit.notice}
        usage = next((held.chunk["usage"] for held in reversed(self._held) if held.chunk.get("usage")), None)
        out = [self._send(held, edits, closing_later=bool(changed)) for held in self._held]
        self._held.clear()
        for index, edit in changed.items() if speak else ():
            delta: Json = {} if index in self._sent_role else {"role": "assistant"}
            gap = "\n\n" if edit.notice and index in self._sent_text else ""
            delta["content"] = gap + (edit.notice or edit.note)
            if edit.notice and wants_json:
                delta["refusal"] = edit.notice
            out.append(self._own_chunk(index, delta))
        if error is not None:
            return b"".join(out) + error
        if changed:
            for index, draft in self.drafts.items():
                blocked = index in changed and changed[index].notice
                natural = draft.finish_reason or ("tool_calls" if draft.calls else "stop")
                out.append(self._own_chunk(index, {}, changed[index].finish_reason if blocked else natural))
            if usage:
                out.append(sse.frame({**self._head(), "choices": [], "usage": usage}))
        return b"".join(out) + (self._done or sse.DONE)

    def _read(self, frame: sse.Frame) -> None:
        self._saw_event_id |= frame.has_id
        if self.ended:
            return
        if not frame.data:
            # The Python SDK crashes on any other frame that has no data.
            if frame.is_comment and not self._saw_event_id:
                self._held.append(_Held(frame.raw))
            return
        if frame.data.strip() == b"[DONE]":
            self._done = frame.raw
            return
        chunk = _chunk_of(frame)
        if frame.event == b"error" or (chunk and chunk.get("error")):
            self.error = _error_frame(frame, chunk)
        elif chunk is None:
            self.readable = False
            self._held.append(_Held(frame.raw, closes=True))
        else:
            self._held.append(self._read_chunk(frame.raw, chunk))

    def _read_chunk(self, raw: bytes, chunk: Json) -> _Held:
        if not self._identity.get("id"):
            self._identity = {name: chunk[name] for name in _CHUNK_IDENTITY if name in chunk}
        choices = objects(chunk.get("choices"))
        held = _Held(raw, chunk, closes=bool(chunk.get("usage")) and not choices)
        for choice in choices:
            index = _index_of(choice)
            draft, delta = self.drafts.setdefault(index, Draft()), _delta_of(choice)
            start = held.spans.get(index, (len(draft.text),))[0]
            draft.text += text_of(delta.get("content"))
            held.spans[index] = (start, len(draft.text))
            self.readable &= "delta" in choice or not (choice.get("message") or choice.get("text"))
            if len(delta) > 1 or not isinstance(delta.get("content"), str):
                read_extras(delta, draft)
                for entry in call_entries(delta):
                    held.has_calls = True
                    self._extend_call(index, draft, entry)
            draft.used_provider_tools |= bool(chunk.get("citations"))
            if choice.get("finish_reason"):
                draft.finish_reason = draft.finish_reason or str(choice["finish_reason"])
                held.closes = True
        return held

    def _extend_call(self, index: int, draft: Draft, entry: Json) -> None:
        piece, position = read_call(entry), entry.get("index")
        name = position if isinstance(position, int) else piece.id or None
        slot = len(draft.calls) - 1 if name is None else self._call_slots.get((index, name), -1)
        # Some providers give every call the same index, or none; a new id or a new name then starts a new call.
        if slot < 0 or (
            piece.name
            and draft.calls[slot].name
            and (piece.id != draft.calls[slot].id or name is None)
            and (piece.id or name is None)
        ):
            self._call_slots[index, name] = len(draft.calls)
            draft.calls.append(piece)
        else:
            call = draft.calls[slot]
            draft.calls[slot] = Call(call.id or piece.id, call.name or piece.name, call.arguments + piece.arguments)

    def _send(self, held: _Held, edits: Mapping[int, Edit], closing_later: bool = False) -> bytes:
        choices = objects(held.chunk.get("choices"))
        touched = any(_touches(edits.get(index), span) for index, span in held.spans.items())
        if touched or (closing_later and held.closes):
            choices = [_edited(choice, held.spans, edits, closing_later) for choice in choices]
            rest = {name: value for name, value in held.chunk.items() if not (closing_later and name == "usage")}
            choices = [choice for choice in choices if any(choice["delta"].values()) or choice.get("finish_reason")]
            raw = sse.frame({**rest, "choices": choices}) if choices else b""
        else:
            raw = held.raw
        self._sent_closing |= held.closes
        for choice in choices:
            delta = _delta_of(choice)
            if delta.get("role"):
                self._sent_role.add(_index_of(choice))
            if delta.get("content"):
                self._sent_text.add(_index_of(choice))
        return raw

    def _head(self) -> Json:
        return {
            "id": "chatcmpl-factkeep",
            "created": 0,
            "model": "",
            **self._identity,
            "object": "chat.completion.chunk",
        }

    def _own_chunk(self, index: int, delta: Json, finish_reason: str | None = None) -> bytes:
        return sse.frame(
            {**self._head(), "choices": [{"index": index, "delta": delta, "finish_reason": finish_reason}]}
        )


def _chunk_of(frame: sse.Frame) -> Json | None:
    try:
        chunk = codec.loads(frame.data or b"")
    except ValueError:
        return None
    return chunk if isinstance(chunk, dict) else None


def _error_frame(frame: sse.Frame, chunk: Json | None) -> bytes:
    """The upstream's error as it came, unless it carries reply text, which no check would have seen."""
    choices = objects(chunk.get("choices")) if chunk else []
    if chunk and any(_delta_of(choice).get("content") for choice in choices):
        return without_echo(sse.frame({**chunk, "choices": [{**choice, "delta": {}} for choice in choices]}))
    return without_echo(frame.raw)


def _index_of(choice: Json) -> int:
    index = choice.get("index")
    return index if isinstance(index, int) else 0


def _delta_of(choice: Json) -> Json:
    delta = choice.get("delta")
    return delta if isinstance(delta, dict) else {}


def _touches(edit: Edit | None, span: tuple[int, int]) -> bool:
    return edit is not None and (
        bool(edit.notice) or any(start < span[1] and end > span[0] for start, end in edit.cuts)
    )


def _edited(choice: Json, spans: Mapping[int, tuple[int, int]], edits: Mapping[int, Edit], closing_later: bool) -> Json:
    index, delta = _index_of(choice), dict(_delta_of(choice))
    edit, span = edits.get(index, Edit()), spans[index]
    edited = {**choice, "finish_reason": None} if closing_later else dict(choice)
    if _touches(edit, span):
        cuts = edit.cuts
        if edit.notice:
            cuts = tuple(sorted((*cuts, (edit.withheld_from, EVERYTHING))))
            delta = {name: delta[name] for name in ("role", "content") if name in delta}
        if "content" in delta:
            delta["content"] = cut_content(delta["content"], cuts, span[0])
        if "logprobs" in choice:
            edited["logprobs"] = None
    return {**edited, "delta": delta}
