"""A turn of a history that the upstream keeps, in the form in which Factkeep stores it."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from factkeep.wire.codec import Json
from factkeep.wire.content import objects, string, without_fields
from factkeep.wire.responses.items import is_app_call, is_reasoning, messages_in
from factkeep.wire.responses.own_items import answer_to_withheld, for_upstream, is_own, own_message
from factkeep.wire.responses.reply import Delivery
from factkeep.wire.responses.request import ResponsesRequest
from factkeep.wire.transcript import Call, Message

_BLOCK = re.compile(r"\n\n<factkeep>.*?</factkeep>|<factkeep>.*?</factkeep>(?:\n\n)?", re.S)
# Images and ciphertext, which are large and which no check reads.
_BULK = ("result", "encrypted_content")


def packed(messages: Iterable[Message], is_secret: Callable[[str], bool]) -> list[Json]:
    """A message that holds a secret is not kept, and counts as unread."""
    stored = []
    for message in messages:
        calls = [(call.id, call.name, "{}" if is_secret(call.arguments) else call.arguments) for call in message.calls]
        text = {"text": "", "opaque": True} if is_secret(message.text) else {"text": message.text}
        named = {"call_id": message.call_id, "name": message.name, "signature": message.signature}
        stored.append({"role": message.role, "calls": calls, "opaque": message.opaque, **named, **text})
    return stored


def unpacked(stored: Iterable[Json]) -> list[Message]:
    return [Message(**{**each, "calls": tuple(Call(*call) for call in each["calls"])}) for each in stored]


def upstream_state(request: ResponsesRequest, delivery: Delivery) -> Json:
    """Where the upstream's history stands after this turn, and what it must be told before the next."""
    delivered = list(delivery.delivered.values())
    if delivery.own:
        owed = [*request.unsent(request.items), *map(for_upstream, delivered)]
        return {"upstream_id": request.past.upstream_id, "owed": owed}
    withheld = (item for at, item in delivery.written.items() if is_app_call(item) and at not in delivery.delivered)
    return {"upstream_id": delivery.id, "owed": list(filter(None, map(answer_to_withheld, withheld)))}


def item_notes(delivery: Delivery, may_keep: Callable[[str], bool]) -> dict[str, Json]:
    """By id. `shown` is what the caller got in place of an item, if anything; `read` serves a later reference to it."""
    notes: dict[str, Json] = {}
    for at, item in {**delivery.delivered, **delivery.written}.items():
        shown = delivery.delivered.get(at)
        if shown != delivery.written.get(at) or is_own(item.get("id")):
            note = {"shown": shown, "read": shown}
        elif is_reasoning(item):
            note = {"read": {"type": "reasoning", "signature": item.get("signature")}}
        else:
            slim = without_fields(item, *_BULK)
            said = (text for _, each in messages_in([slim]) for text in (each.text, *(c.arguments for c in each.calls)))
            note = {"read": slim if all(map(may_keep, said)) else None}
        if key := string(item.get("id")):
            notes[key] = note
    return notes


def item_ids(stored: Json) -> list[str]:
    return [string(item.get("id")) for item in _items_of(stored)]


def as_delivered(stored: Json, notes: Mapping[str, Json], turn: Json) -> Json:
    """An item, a list of items or a response from the upstream's store, as the caller was given it."""
    stored = _without_blocks(stored)
    if isinstance(stored.get("data"), list):
        stored = {**stored, "data": [_shown(item, notes) for item in _items_of(stored)]}
    elif "output" in turn and stored.get("object") != "list":
        stored = {**stored, "output": turn["output"]}
        stored.pop("output_text", None)
    elif "output" not in stored or "type" in stored:
        stored = _shown(stored, notes)
    return {**stored, "instructions": stored["instructions"] or None} if "instructions" in stored else stored


def _items_of(stored: Json) -> list[Json]:
    listed = stored.get("data")
    return objects(listed) if isinstance(listed, list) else [stored]


def _shown(item: Json, notes: Mapping[str, Json]) -> Json:
    # An empty message keeps the place of a withheld item, since clients page through lists by id.
    shown: Json | None = notes.get(string(item.get("id")), {}).get("shown", item)
    return {**own_message(), "id": item["id"]} if shown is None else shown


def _without_blocks(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_blocks(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_without_blocks, value))
    return _BLOCK.sub("", value) if isinstance(value, str) else value
