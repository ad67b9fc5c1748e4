"""Holds the frames of a streamed chat completion, and lets them go as their text is cleared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from factkeep.errors import FactkeepError
from factkeep.wire import copies, sse
from factkeep.wire.api import Stream
from factkeep.wire.chat.call_deltas import CallJoiner
from factkeep.wire.chat.reply import cut_content, own_identity, read_extras, without_tokens, without_vendor_copies
from factkeep.wire.codec import Json
from factkeep.wire.content import call_entries, is_content, is_text_part, objects, refusal_in, text_of, without_fields
from factkeep.wire.cuts import Cut, CutIndex
from factkeep.wire.reasoning import renamed, signature_among, signed
from factkeep.wire.transcript import EVERYTHING, Call, Draft, Edit
from factkeep.wire.usage import added

_CHUNK_IDENTITY = ("id", "created", "model", "system_fingerprint", "service_tier")
# Some providers repeat the whole reply so far in these fields of a choice, beside each delta.
_REPEATS = ("message", "text")


@dataclass(slots=True)
class _Held:
    raw: bytes
    chunk: Json = field(default_factory=dict)
    # For each choice in the frame, where its text starts and ends in that choice's reply.
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)
    # For each choice in the frame, the place of the call that each of its call pieces belongs to.
    slots: dict[int, list[int]] = field(default_factory=dict)
    closes: bool = False
    # It carries a refusal, which is checked at the end, as calls are.
    refuses: bool = False
    # It carries something that no check can read: audio, or a reply in an unknown form.
    unread: bool = False


class ChatStream(Stream[_Held]):
    def __init__(self) -> None:
        super().__init__()
        self._identity: Json = {}
        self.usage: Json = {}
        self._follows: ChatStream | None = None
        self._joiners: dict[int, CallJoiner] = {}
        # For each choice, the chunk and the part of it that said it had finished.
        self._endings: dict[int, tuple[Json, Json]] = {}
        self._cuts: dict[int, CutIndex] = {}
        self._sent_role: set[int] = set()
        self._sent_text: set[int] = set()
        self._sent_closing = False

    @property
    def complete(self) -> bool:
        finished = bool(self.drafts) and all(draft.finish_reason for draft in self.drafts.values())
        return self.error is None and (self._last is not None or finished)

    def follow(self, first: Self) -> None:
        """Take the place of a stream that was withheld. Its keep-alives gave the caller an id, and its usage counts."""
        self._follows, self._identity = first, first._identity

    def release(
        self,
        cleared: Mapping[int, int],
        cuts: Mapping[int, Sequence[Cut]],
        *,
        calls: bool,
        closing: bool,
        unread: bool = True,
    ) -> bytes:
        out = []
        while self._held:
            held = self._held[0]
            waits = any(end > start and end > cleared.get(index, 0) for index, (start, end) in held.spans.items())
            waits |= bool(held.slots or held.refuses) and not calls
            if waits or (held.closes and not closing) or (held.unread and not unread):
                break
            edits = {index: Edit(self._cuts_in(held, index, cuts[index])) for index in held.spans if cuts.get(index)}
            out.append(self._send(self._held.popleft(), edits))
        return b"".join(out)

    def error_frame(self, error: FactkeepError) -> bytes:
        return sse.frame(error.body())

    def keep_alive(self) -> bytes:
        # Some clients do not count comments as signs of life; others forget usage if any chunk follows it.
        # The upstream's own silence gets only comments, so that a client can still tell that it has stalled.
        if not self.is_holding or not self._identity.get("id") or self._sent_closing:
            return self._frames.comment
        return self._own_chunk(min(self.drafts, default=0), {})

    def finish(self, edits: Mapping[int, Edit], wants_json: bool, error: bytes | None, speak: bool = True) -> bytes:
        changed = {index: edit for index, edit in edits.items() if edit.note or edit.notice}
        withholds = any(edit.notice for edit in changed.values())
        if blocked := [index for index, edit in changed.items() if edit.blocks and index in self.drafts]:
            self._drop_copies(blocked)
        kept = (held for held in self._held if not (withholds and held.unread and not held.spans))
        out = [self._send(held, self._edits_in(held, edits), closing_later=bool(changed)) for held in kept]
        self._held.clear()
        for index, edit in changed.items() if speak else ():
            delta: Json = {} if index in self._sent_role else {"role": "assistant"}
            gap = "\n\n" if edit.notice and index in self._sent_text else ""
            delta["content"] = gap + (edit.notice or edit.note)
            if edit.notice and wants_json and not self._keeps_calls(index, edit):
                delta["refusal"] = edit.notice
            out.append(self._own_chunk(index, delta))
        if error is not None:
            return b"".join(out) + error
        if changed:
            out += [self._ending(index, edits.get(index, Edit())) for index in sorted({*self.drafts, *changed})]
            if self.usage:
                out.append(sse.frame({**self._head(), "choices": [], "usage": self.usage}))
        return b"".join(out) + (self._last.raw if self._last else sse.DONE)

    def _drop_copies(self, blocked: Sequence[int]) -> None:
        withheld = copies.all_said(self.drafts[index] for index in blocked)

        def bare(chunk: Json) -> Json:
            rest = copies.without_copies(chunk, copies.COMPLETION, withheld)
            choices = objects(chunk.get("choices"))
            kept = [without_vendor_copies(each, withheld) if _index_of(each) in blocked else each for each in choices]
            return {**rest, "choices": kept} if choices else rest

        for held in self._held:
            if (chunk := bare(held.chunk)) != held.chunk:
                held.raw, held.chunk = sse.frame(chunk), chunk
        self._endings = {index: (bare(chunk), choice) for index, (chunk, choice) in self._endings.items()}

    def _keeps_calls(self, index: int, edit: Edit) -> bool:
        return bool(edit.held) and len(self.drafts[index].calls) > len(edit.held)

    def _ending(self, index: int, edit: Edit) -> bytes:
        if edit.notice and not self._keeps_calls(index, edit):
            return self._own_chunk(index, {}, edit.finish_reason)
        if index not in self._endings:
            return self._own_chunk(index, {}, "tool_calls" if self.drafts.get(index, Draft()).calls else "stop")
        # Providers put citations, costs and filter results in this chunk, so it is moved rather than replaced.
        chunk, choice = self._endings[index]
        rest, choice = without_fields(chunk, "usage"), without_fields(without_tokens(choice), *_REPEATS)
        return sse.frame({**rest, **self._head(), "choices": [{**choice, "index": index, "delta": {}}]})

    def _is_whole(self, frame: sse.Frame) -> bool:
        return super()._is_whole(frame) or (frame.data or b"").strip() == b"[DONE]"

    def _read(self, frame: sse.Frame) -> None:
        if self.ended:
            return
        if not frame.data:
            # The Python SDK crashes on any other frame that has no data.
            if frame.is_comment and not self._frames.saw_id:
                self._held.append(_Held(frame.raw))
            return
        if frame.data.strip() == b"[DONE]":
            self._last = _Held(frame.raw)
            return
        chunk = frame.payload()
        if frame.event == b"error" or (chunk and chunk.get("error")):
            self.error = _error_frame(frame, chunk)
        elif chunk is None:
            self.readable = False
            self._held.append(_Held(frame.raw, unread=True))
        elif self._follows:
            usage = {"usage": added(self._follows.usage, chunk["usage"])} if chunk.get("usage") else {}
            chunk = {**chunk, **usage, "id": self._identity.get("id") or chunk.get("id")}
            self._held.append(self._read_chunk(sse.frame(chunk), chunk))
        else:
            self._held.append(self._read_chunk(frame.raw, chunk))

    def _read_chunk(self, raw: bytes, chunk: Json) -> _Held:
        if not self._identity.get("id"):
            self._identity = {name: chunk[name] for name in _CHUNK_IDENTITY if name in chunk}
        choices = objects(chunk.get("choices"))
        self.usage = chunk.get("usage") or self.usage
        # Usage that comes before the reply must not hold all of it back.
        held = _Held(raw, chunk, closes=bool(chunk.get("usage") and self.drafts) and not choices)
        for choice in choices:
            index = _index_of(choice)
            draft, delta = self.drafts.setdefault(index, Draft()), _delta_of(choice)
            start = held.spans.get(index, (len(draft.text),))[0]
            draft.text += text_of(delta.get("content"))
            held.spans[index] = (start, len(draft.text))
            if len(delta) > 1 or not isinstance(delta.get("content"), str):
                read_extras(delta, draft)
                held.unread |= bool(delta.get("audio"))
                held.refuses |= bool(refusal_in(delta))
                for entry in call_entries(delta):
                    slot = self._joiners.setdefault(index, CallJoiner(draft.calls)).add(entry)
                    held.slots.setdefault(index, []).append(slot)
            if not _is_readable(choice, delta, draft):
                self.readable, held.unread = False, True
            draft.used_provider_tools |= bool(chunk.get("citations"))
            if choice.get("finish_reason"):
                draft.finish_reason = draft.finish_reason or str(choice["finish_reason"])
                self._endings.setdefault(index, (chunk, choice))
                held.closes = True
        return held

    def _cuts_in(self, held: _Held, index: int, cuts: Sequence[Cut]) -> tuple[Cut, ...]:
        if index not in self._cuts or self._cuts[index].source is not cuts:
            self._cuts[index] = CutIndex(cuts)
        return self._cuts[index].within(held.spans[index])

    def _edits_in(self, held: _Held, edits: Mapping[int, Edit]) -> dict[int, Edit]:
        """The edits that change this frame, each with only the cuts that fall in it."""
        found = {}
        for index in held.spans:
            if edit := edits.get(index):
                cuts = self._cuts_in(held, index, edit.cuts)
                if cuts or edit.notice:
                    found[index] = replace(edit, cuts=cuts)
        return found

    def _send(self, held: _Held, edits: Mapping[int, Edit], closing_later: bool = False) -> bytes:
        choices = objects(held.chunk.get("choices"))
        if any(edits.values()) or (closing_later and held.closes):
            choices = [_edited(choice, held, edits, closing_later, self.drafts) for choice in choices]
            for choice in choices:
                if _index_of(choice) in self._sent_role:
                    choice["delta"].pop("role", None)
            rest = without_fields(held.chunk, "usage") if closing_later else held.chunk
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


def own_stream(model: str, calls: Json, reasoning: Json) -> ChatStream:
    """The streamed twin of `own_reply`."""
    stream, delta = ChatStream(), {"role": "assistant", "content": "", **reasoning, **calls}
    if "tool_calls" in calls:
        delta["tool_calls"] = [{"index": at, **entry} for at, entry in enumerate(calls["tool_calls"])]
    head = {**own_identity(model), "object": "chat.completion.chunk"}
    for part, reason in ((delta, None), ({}, next(iter(calls), "stop"))):
        stream.feed(sse.frame({**head, "choices": [{"index": 0, "delta": part, "finish_reason": reason}]}))
    stream.feed(sse.DONE)
    return stream


def _error_frame(frame: sse.Frame, chunk: Json | None) -> bytes:
    """The upstream's error as it came, unless it carries reply text, which no check would have seen."""
    choices = objects(chunk.get("choices")) if chunk else []
    said = (each for choice in choices for each in objects([choice, choice.get("delta"), choice.get("message")]))
    if chunk and any(
        each.get("content") or each.get("text") or refusal_in(each) or call_entries(each) for each in said
    ):
        silenced = [{**without_tokens(without_fields(choice, *_REPEATS)), "delta": {}} for choice in choices]
        return copies.without_echo(sse.frame({**chunk, "choices": silenced}))
    body = frame.raw.rstrip(b"\r\n")
    return copies.without_echo(body) + frame.raw[len(body) :]


def _is_readable(choice: Json, delta: Json, draft: Draft) -> bool:
    """Some providers repeat the reply beside its deltas. Whatever such a copy adds to them, no check has read."""
    message = choice.get("message") or {}
    if not (isinstance(choice.get("delta") or {}, dict) and isinstance(message, dict)):
        return False
    texts = (message.get("content"), choice.get("text"), delta.get("text"))
    if not (message or any(texts)):
        return is_content(delta.get("content"))
    return (
        all(map(is_content, (delta.get("content"), *texts)))
        and all(text_of(text).strip() in draft.text for text in texts)
        and refusal_in(message) in draft.asides.get("refusal", "")
        and len(call_entries(message)) <= len(draft.calls)
    )


def _index_of(choice: Json) -> int:
    index = choice.get("index")
    return index if isinstance(index, int) else 0


def _delta_of(choice: Json) -> Json:
    delta = choice.get("delta")
    return delta if isinstance(delta, dict) else {}


def _edited(
    choice: Json, held: _Held, edits: Mapping[int, Edit], closing_later: bool, drafts: Mapping[int, Draft]
) -> Json:
    index, delta = _index_of(choice), dict(_delta_of(choice))
    edit, span = edits.get(index, Edit()), held.spans[index]
    edited = {**choice, "finish_reason": None} if closing_later else dict(choice)
    if edit:
        cuts = edit.cuts
        if edit.held:
            delta = _without_held(delta, held.slots.get(index, []), edit.held, drafts[index].calls)
        elif edit.notice:
            cuts = tuple(sorted((*cuts, (edit.withheld_from, EVERYTHING))))
            delta = {name: delta[name] for name in ("role", "content") if name in delta and is_content(delta[name])}
            if isinstance(parts := delta.get("content"), list):
                delta["content"] = [_text_alone(part) for part in parts if isinstance(part, str) or is_text_part(part)]
        if edit.notice:
            edited = without_fields(edited, *_REPEATS)
        if "content" in delta:
            delta["content"] = cut_content(delta["content"], cuts, span[0])
        edited = without_tokens(edited)
    return {**edited, "delta": delta}


def _text_alone(part: str | Json) -> str | Json:
    return part if isinstance(part, str) else {"type": "text", "text": part["text"]}


def _without_held(delta: Json, slots: Sequence[int], held: frozenset[int], calls: Sequence[Call]) -> Json:
    """Clients file the pieces of calls by index, so those that remain are numbered without gaps."""
    pieces = zip(objects(delta.get("tool_calls")), slots, strict=False)
    kept = [{**piece, "index": slot - sum(at < slot for at in held)} for piece, slot in pieces if slot not in held]
    rest = without_fields(delta, "tool_calls", "function_call")
    if first_kept := next((call for at, call in enumerate(calls) if at not in held), None):
        rest = renamed(rest, [calls[at].id for at in held], first_kept.id)
        signature = {} if signature_among([first_kept]) else signature_among(calls[at] for at in sorted(held))
        # On the piece that opens the call alone, since clients join what is repeated.
        opening = first_kept.entry.get("function")
        kept = [signed(each, signature) if each.get("function") is opening else each for each in kept]
    return {**rest, "tool_calls": kept} if kept else rest
