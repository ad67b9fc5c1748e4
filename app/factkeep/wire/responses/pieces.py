"""Takes one event of a streamed response into its output."""

from typing import NamedTuple

from factkeep.wire.codec import Json
from factkeep.wire.content import string
from factkeep.wire.copies import NAME
from factkeep.wire.cuts import Cut
from factkeep.wire.responses.item_events import TEXT_DELTAS, part_of
from factkeep.wire.responses.items import arguments_field, kind_of
from factkeep.wire.responses.output import Output
from factkeep.wire.responses.own_items import own_message

_CALL_KINDS = {
    "response.function_call_arguments": "function_call",
    "response.custom_tool_call_input": "custom_tool_call",
}
_BESIDE_TEXT = ("response.output_text.annotation", "response.refusal.", "response.reasoning")


class Piece(NamedTuple):
    # The item that it belongs to, and where its text lies in the draft.
    place: int | None
    span: Cut = (0, 0)
    # An event of an unknown form might repeat any part of the reply.
    is_known: bool = True


def read_piece(output: Output, event: Json) -> Piece:
    kind = string(event["type"])
    family, _, step = kind.rpartition(".")
    output.draft.has_audio |= kind.startswith("response.audio")
    if kind in TEXT_DELTAS or kind == "response.output_text.done":
        return _text(output, event, is_delta=step == "delta")
    if family == "response.output_item" and isinstance(event.get("item"), dict):
        place = output.places.of_item(event, is_announced=step == "added")
        return Piece(place, output.see_item(place, event["item"], is_whole=step == "done"))
    if family in _CALL_KINDS:
        return _arguments(output, event, _CALL_KINDS[family])
    if family == "response.refusal":
        output.see_refusal(string(event.get("delta") or event.get("refusal")), is_delta=step == "delta")
    index = output.places.of_piece(event) if "output_index" in event or "item_id" in event else None
    owner = "" if index is None else kind_of(output.items[index])
    if family == "response.content_part" and isinstance(event.get("part"), dict):
        if (owner == "reasoning" and not event["part"].get("text")) or event["part"].get("type") == "reasoning_text":
            return Piece(index)
        index = _place(output, event, "message")
        return Piece(index, output.see_part(index, part_of(event), event["part"]))
    is_bare = "delta" not in event and not _has_words(event)
    is_progress = owner not in ("", "message") and family != "response.output_item"
    return Piece(index, is_known=is_bare or is_progress or kind.startswith((*_BESIDE_TEXT, "response.audio")))


def _text(output: Output, event: Json, is_delta: bool) -> Piece:
    text, index = event.get("delta" if is_delta else "text"), _place(output, event, "message")
    if not isinstance(text, str):
        output.readable &= not text
        return Piece(index, is_known=not text)
    return Piece(index, (output.add_text if is_delta else output.see_text)(index, part_of(event), string(text)))


def _arguments(output: Output, event: Json, kind: str) -> Piece:
    index = _place(output, event, kind)
    item = output.items[index]
    field = arguments_field(item)
    whole = event.get(field) or string(item.get(field)) + string(event.get("delta"))
    named = {"name": event["name"]} if event.get("name") else {}
    output.see_item(index, {**item, **named, field: whole}, is_whole=False)
    return Piece(index)


def _place(output: Output, event: Json, kind: str) -> int:
    """Opens the item where the upstream has not."""
    index = output.places.of_piece(event, kind)
    if index is None:
        index = output.places.new(event)
        item = own_message() if kind == "message" else {"type": kind}
        output.see_item(index, item | ({"id": event["item_id"]} if event.get("item_id") else {}), is_whole=False)
    return index


def _has_words(event: Json) -> bool:
    """Keep-alives and rate limits hold only names and numbers, and must not stall the text behind them."""
    pending: list[object] = [event]
    while pending:
        value = pending.pop()
        if isinstance(value, str) and not NAME.fullmatch(value):
            return True
        pending += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return False
