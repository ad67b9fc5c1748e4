"""Holds the events of a streamed response, and lets them go as their text is cleared."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

from factkeep.errors import FactkeepError
from factkeep.wire import copies, sse
from factkeep.wire.api import Stream
from factkeep.wire.codec import Json
from factkeep.wire.content import string
from factkeep.wire.copies import without_echo
from factkeep.wire.cuts import Cut, CutIndex
from factkeep.wire.responses.item_events import TEXT_DELTAS, Progress, part_of, remaining_events
from factkeep.wire.responses.items import is_app_call, kind_of
from factkeep.wire.responses.output import Output, Sent
from factkeep.wire.responses.own_items import own_response
from factkeep.wire.responses.pieces import read_piece
from factkeep.wire.responses.reply import Delivery, restored, with_output
from factkeep.wire.transcript import EVERYTHING, Edit, without
from factkeep.wire.usage import added

_ENDINGS = {f"response.{status}": status for status in ("completed", "incomplete", "failed", "cancelled")} | {
    "response.done": "completed"
}
_TEXT_ENDS = (
    "response.output_text.done",
    "response.refusal.done",
    "response.content_part.done",
    "response.output_item.done",
)
# Some clients do not count comments as signs of life, so every so many keep-alives one is an event.
_COMMENTS_IN_A_ROW = 10


@dataclass(slots=True)
class _Held:
    raw: bytes
    event: Json
    # The item that it belongs to, and the text that must be cleared before it goes.
    index: int | None = None
    span: Cut = (0, 0)
    # It waits for the verdict, as a call does.
    waits: bool = False
    unread: bool = False


class ResponsesStream(Stream[_Held]):
    def __init__(self, callers: Json, wants_json: bool) -> None:
        super().__init__()
        self._callers, self._wants_json = callers, wants_json
        self._output = Output()
        self.drafts[0] = self._output.draft
        self.delivery = Delivery(written=self._output.items)
        self._after_last = b""
        # The response as the upstream first gave it, and as the caller first got it.
        self._announced: Json | None = None
        self._opening: Json | None = None
        self._earlier_usage: Any = None
        self._progress: defaultdict[int, Progress] = defaultdict(Progress)
        self._cuts = CutIndex(())
        self._text_sent = 0
        self._sequence = -1
        # Once an event is added or left out, all later ones need new numbers.
        self._renumbers = False
        self._keep_alives = 0
        # The last events have their numbers, though they may still wait for the exchange to be stored.
        self._finished = False

    def follow(self, first: Self) -> None:
        """Take the place of a stream of which nothing was sent. The ids are the new ones, and its usage counts."""
        self._earlier_usage = first._last and first._last.event["response"].get("usage")

    def release(
        self,
        cleared: Mapping[int, int],
        cuts: Mapping[int, Sequence[Cut]],
        *,
        calls: bool,
        closing: bool,
        unread: bool = True,
    ) -> bytes:
        self._use(cuts.get(0, ()))
        out = []
        while self._held:
            held = self._held[0]
            is_uncleared = held.span[0] < held.span[1] > cleared.get(0, 0)
            if is_uncleared or (held.waits and not calls) or (held.unread and not unread):
                break
            if not closing and self._ends_last_text(held):
                break
            out.append(self._send(self._held.popleft()))
        return b"".join(out)

    def keep_alive(self) -> bytes:
        self._keep_alives += 1
        may_add_event = self.is_holding and not self._finished
        if not may_add_event or self._opening is None or self._keep_alives % _COMMENTS_IN_A_ROW:
            return self._frames.comment
        return self._own({"type": "response.in_progress", "response": self._opening})

    def error_frame(self, error: FactkeepError) -> bytes:
        """The specification has the fields at the top; the SDKs raise only where they find them under `error`."""
        fields = {"code": error.code, "message": error.message, "param": error.param}
        event = {"type": "error", "sequence_number": self._next_number(), **fields, **error.body()}
        return sse.named_frame(event) + self._failed(event)

    def _next_number(self) -> int:
        return self._sequence + sum(bool(held.event) for held in self._held) + 1

    def _failed(self, event: Json) -> bytes:
        """What must follow an error event. Codex ignores those, and would only see a stream that broke off."""
        error, number = event["error"] if isinstance(event.get("error"), dict) else event, event.get("sequence_number")
        message = string(error.get("message") or event.get("error")) or "The upstream reported an error."
        response = with_output(self._announced or own_response({}, []), {}, Edit(), self._output.draft)
        response |= {"status": "failed", "error": {"code": error.get("code") or "server_error", "message": message}}
        number = number if isinstance(number, int) else self._next_number()
        failed = {"sequence_number": number + 1, "response": restored(response, self._callers)}
        return without_echo(sse.named_frame({"type": "response.failed", **failed}))

    def finish(self, edits: Mapping[int, Edit], wants_json: bool, error: bytes | None, speak: bool = True) -> bytes:
        edit, self._finished = edits.get(0, Edit()), True
        self._use(edit.cuts)
        sent = Sent(self._text_sent, dict(self._progress))
        items = self.delivery.delivered = self._output.edited(edit, wants_json, sent) if edit else self._output.items
        if not speak:
            out = []
        else:
            out = list(self._rebuilt(items, edit) if edit.note or edit.notice else map(self._send, self._held))
        self._held.clear()
        if self._last is None or (error is not None and error is not self.error):
            return b"".join(out) + (error or b"")
        response = self._last.event["response"]
        response = with_output(response, items, edit, self._output.draft) if edit else response
        if self._earlier_usage:
            response = {**response, "usage": added(self._earlier_usage, response.get("usage"))}
        kind = f"response.{response['status']}" if edit.notice and "status" in response else self._last.event["type"]
        ending = self._emit({**self._bare(self._last.event, edit), "type": kind, "response": response}, self._last)
        return b"".join(out) + (without_echo(ending) if error else ending) + self._after_last

    def _bare(self, event: Json, edit: Edit) -> Json:
        return (
            copies.without_copies(event, copies.EVENT, copies.all_said(self.drafts.values())) if edit.blocks else event
        )

    def _read(self, frame: sse.Frame) -> None:
        if (frame.data or b"").strip() == b"[DONE]":
            self._after_last = frame.raw
        elif self.ended:
            return
        elif not frame.data:
            self._held += [_Held(frame.raw, {})] if frame.is_comment and not self._frames.saw_id else []
        elif (event := frame.payload()) is None or not (event.get("type") or event.get("error")):
            self.readable = False
            self._held.append(_Held(frame.raw, {}, unread=True))
        elif string(event.get("type")) in _ENDINGS and isinstance(event.get("response"), dict):
            self._read_response(_Held(frame.raw, event))
        elif event.get("type") == "error" or frame.event == b"error" or event.get("error"):
            self.error = without_echo(frame.raw.rstrip(b"\r\n")) + b"\n\n" + self._failed(event)
        elif isinstance(event.get("response"), dict):
            self._read_response(_Held(frame.raw, event))
        else:
            self._read_piece(frame.raw, event)
        self.readable &= self._output.readable

    def _read_response(self, held: _Held) -> None:
        response, status = held.event["response"], _ENDINGS.get(string(held.event["type"]))
        self.delivery.id = string(response.get("id")) or self.delivery.id
        status = "failed" if held.event.get("error") else status
        self._output.see_response(response, status)
        if status is None:
            self._announced = self._announced or response
            held.waits = bool(response.get("output"))
            self._held.append(held)
        else:
            self._last, self.error = held, held.raw if status == "failed" else None

    def _read_piece(self, raw: bytes, event: Json) -> None:
        index, span, is_known = read_piece(self._output, event)
        item = {} if index is None else self._output.items[index]
        # A notice for a JSON request takes another kind of part, so none is announced until the verdict is known.
        waits = not is_known or is_app_call(item) or (self._wants_json and kind_of(item) == "message")
        # A refusal is checked at the end.
        self._held.append(_Held(raw, event, index, span, waits or bool(self._output.draft.asides)))

    def _ends_last_text(self, held: _Held) -> bool:
        """A note may still have to go before this."""
        if held.event.get("type") not in _TEXT_ENDS or held.index != next(reversed(self._output.items), None):
            return False
        last = next(reversed(self._output.spans), (None, 0))
        return last[0] == held.index and ("item" in held.event or part_of(held.event) >= last[1])

    def _use(self, cuts: Sequence[Cut]) -> None:
        if self._cuts.source is not cuts:
            self._cuts = CutIndex(cuts)

    def _rebuilt(self, items: Mapping[int, Json], edit: Edit) -> Iterator[bytes]:
        """What is still owed of an output that a note or a notice has changed."""
        self._renumbers = True
        waiting = defaultdict(list)
        for held in self._held:
            if held.index is not None:
                waiting[held.index].append(held)
            elif edit.notice and isinstance(response := held.event.get("response"), dict):
                empty = with_output(response, {}, edit, self._output.draft)
                states = {name: response[name] for name in ("status", "incomplete_details") if name in response}
                yield self._own({**self._bare(held.event, edit), "response": {**empty, **states}})
            elif not edit.notice or not (held.unread or held.waits):
                yield self._send(held)
        free = count(max((sent.place or 0 for sent in self._progress.values()), default=-1) + 1)
        for index, item in items.items():
            sent, is_intact = self._progress[index], item is self._output.items.get(index)
            place = next(free) if sent.place is None else sent.place
            for held in waiting[index] if is_intact or not edit.notice else ():
                if is_intact or held.event["type"] not in _TEXT_ENDS:
                    yield self._send(held, place)
            if not is_intact or not sent.is_open:
                yield from map(self._own, remaining_events(place, item, sent))

    def _send(self, held: _Held, place: int | None = None) -> bytes:
        event = self._cut(held) if self._cuts.source and held.index is not None else held.event
        event = event if place is None else {**event, "output_index": place}
        if held.index is not None:
            self._progress[held.index].note(event)
            self._text_sent = max(self._text_sent, held.span[1])
        return self._emit(event, held) if event else held.raw

    def _cut(self, held: _Held) -> Json:
        event, index, (start, end) = held.event, held.index or 0, held.span
        cuts = self._cuts.within(held.span) if start < end else ()
        if not cuts:
            return event
        if event["type"] in TEXT_DELTAS:
            return {**event, "delta": without(event["delta"], cuts, start), "logprobs": []}
        # The text may have grown since it was announced, and what came later may not be cleared.
        shown_to = end if event["type"].endswith(".added") else EVERYTHING
        if event["type"].startswith("response.output_item."):
            return {**event, "item": self._output.message(index, self._cuts, shown_to)}
        if event["type"].startswith("response.content_part."):
            return {**event, "part": self._output.part(index, part_of(event), event["part"], self._cuts, shown_to)}
        return {**event, "text": self._output.part(index, part_of(event), {}, self._cuts)["text"], "logprobs": []}

    def _own(self, event: Json) -> bytes:
        self._renumbers = True
        return self._emit(event, _Held(b"", {}))

    def _emit(self, event: Json, came_as: _Held) -> bytes:
        if isinstance(event.get("response"), dict):
            event = {**event, "response": restored(event["response"], self._callers)}
            self._opening = self._opening or event["response"]
        number = event.get("sequence_number")
        self._sequence = number if isinstance(number, int) and not self._renumbers else self._sequence + 1
        if self._renumbers:
            event = {**event, "sequence_number": self._sequence}
        return came_as.raw if event is came_as.event or event == came_as.event else sse.named_frame(event)


def as_events(response: Json) -> bytes:
    """A whole response, as the stream that would have brought it."""
    opening: Json = {**response, "status": "in_progress", "output": [], "usage": None}
    events = [
        {"type": "response.created", "response": opening},
        *(event for at, item in enumerate(response["output"]) for event in remaining_events(at, item, Progress())),
        {"type": "response.completed", "response": response},
    ]
    return b"".join(sse.named_frame({**event, "sequence_number": at}) for at, event in enumerate(events))
