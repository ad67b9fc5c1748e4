"""Keeps a reply's reasoning and signatures with its calls when some of them are held.

Providers refuse a history in which a call comes back without them.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from factkeep.wire.codec import Json
from factkeep.wire.content import CALL_SIGNATURES, REASONING_FIELDS, THINKING_PARTS, objects, without_fields
from factkeep.wire.transcript import Call, Draft

# Where a response's reasoning items are kept, beside the fields of a chat message.
ITEMS = "items"
_MESSAGE_FIELDS = (*REASONING_FIELDS, "extra_content", "thought_signature")
_GROWING = ("text", "summary", "thinking")


def reasoning_in(message: Json) -> Json:
    """Of a chat message or a delta."""
    found = {name: message[name] for name in _MESSAGE_FIELDS if message.get(name) is not None}
    thoughts = [part for part in objects(message.get("content")) if part.get("type") in THINKING_PARTS]
    return {**found, "content": thoughts} if thoughts else found


def standing_alone(call: Call, draft: Draft) -> Call:
    """The call with all that it needs to be made in a reply of its own."""
    joined: Json = {}
    for part in draft.reasoning:
        for name, value in part.items():
            joined[name] = _grown(joined.get(name), value)
    joined = renamed(joined, [each.id for each in draft.calls], call.id)
    return replace(call, entry=signed(dict(call.entry), signature_among(draft.calls)), reasoning=joined)


def for_message(calls: Sequence[Call]) -> Json:
    """The fields of a chat message that makes these calls again."""
    call = next((each for each in calls if each.reasoning), None)
    if call is None:
        return {}
    return renamed(without_fields(call.reasoning, ITEMS), [call.entry.get("id")], call.id)


def signature_among(calls: Iterable[Call]) -> Json:
    """Gemini signs only the first of parallel calls, and wants whichever comes first to be signed."""
    return next(filter(None, (signature_on(call.entry) for call in calls)), {})


def signature_on(entry: Mapping[str, Any]) -> Json:
    return {name: entry[name] for name in CALL_SIGNATURES if entry.get(name)}


def signed(entry: Json, signature: Json) -> Json:
    return entry if not signature or signature_on(entry) else {**entry, **signature}


def renamed(message: Json, old_ids: Collection[object], new_id: str) -> Json:
    """OpenRouter ties a signature to its call by the call's id."""
    details = objects(message.get("reasoning_details"))
    if not any(each.get("id") and each["id"] in old_ids for each in details):
        return message
    moved = [{**each, "id": new_id} if each.get("id") and each["id"] in old_ids else each for each in details]
    return {**message, "reasoning_details": moved}


def _grown(so_far: Any, piece: Any) -> Any:
    if isinstance(so_far, str) and isinstance(piece, str):
        return so_far + piece
    if not (isinstance(so_far, list) and isinstance(piece, list)):
        return piece or so_far or piece
    if not (so_far and piece and _goes_on(so_far[-1], piece[0])):
        return [*so_far, *piece]
    block = dict(so_far[-1])
    for name, value in piece[0].items():
        block[name] = _grown(block.get(name), value) if name in _GROWING else value or block.get(name, value)
    return [*so_far[:-1], block, *piece[1:]]


def _goes_on(block: Any, piece: Any) -> bool:
    """A streamed block comes in pieces of one type and index, and its signature ends it."""
    if not (isinstance(block, dict) and isinstance(piece, dict)) or block.get("signature") or "data" in block:
        return False
    return block.get("type") != "reasoning" and all(block.get(name) == piece.get(name) for name in ("type", "index"))
