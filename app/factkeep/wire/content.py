"""The parts that chat requests and replies share: content, tool calls and reasoning."""

from collections.abc import Callable, Mapping
from typing import Any

from factkeep.wire.codec import Json, dumps, storable
from factkeep.wire.transcript import Call

REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")
THINKING_PARTS = ("thinking", "redacted_thinking")
CALL_SIGNATURES = ("extra_content", "thought_signature", "provider_specific_fields")
_SIGNATURE_FIELDS = (
    "reasoning_details",
    "thinking_blocks",
    "extra_content",
    "thought_signature",
    "content",
    "tool_calls",
)
_TEXT_TYPES = ("text", "input_text", "output_text", None)


def is_text_part(part: object) -> bool:
    return isinstance(part, dict) and isinstance(part.get("text"), str) and part.get("type") in _TEXT_TYPES


def text_of(content: object, joint: str = "") -> str:
    if isinstance(content, list):
        parts = (
            part if isinstance(part, str) else part["text"]
            for part in content
            if isinstance(part, str) or is_text_part(part)
        )
        return storable(joint.join(parts))
    return storable(content) if isinstance(content, str) else ""


def refusal_in(message: Json) -> str:
    """Of a chat message or a delta."""
    return "".join(string(holder.get("refusal")) for holder in (message, *objects(message.get("content"))))


def map_text(content: Any, change: Callable[[str], str]) -> Any:
    """`content` with each piece of its text changed, in order, and everything else as it was."""
    if isinstance(content, str):
        return change(content)
    if isinstance(content, list):
        return [_map_part(part, change) for part in content]
    return content


def with_content(message: Json, change: Callable[[str], str]) -> Json:
    """The message itself where its text does not change."""
    changed = map_text(message.get("content"), change)
    return message if changed == message.get("content") else {**message, "content": changed}


def _map_part(part: Any, change: Callable[[str], str]) -> Any:
    if is_text_part(part):
        return {**part, "text": change(part["text"])}
    return change(part) if isinstance(part, str) else part


def is_content(content: object) -> bool:
    return content is None or isinstance(content, str | list)


def append_text(content: Any, text: str) -> Any:
    if isinstance(content, list):
        return [*content, {"type": "text", "text": text}]
    return content + text if isinstance(content, str) and content else text.lstrip()


def string(value: object) -> str:
    return storable(value) if isinstance(value, str) else ""


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def without_fields(holder: Mapping[str, Any], *names: str) -> Json:
    return {name: value for name, value in holder.items() if name not in names}


def read_citation(note: Json, offset: int = 0) -> tuple[str, int, int] | None:
    """`offset` is where the text that it annotates starts in the reply."""
    url, start, end = note.get("url"), note.get("start_index"), note.get("end_index")
    if isinstance(url, str) and isinstance(start, int) and isinstance(end, int):
        return storable(url), offset + start, offset + end
    return None


def read_call(entry: Json) -> Call:
    function = entry.get("function") or entry.get("custom") or entry
    function = function if isinstance(function, dict) else {}
    arguments = function.get("arguments", function.get("input"))
    written = dumps(arguments).decode() if isinstance(arguments, dict | list) else arguments
    return Call(string(entry.get("id")), string(function.get("name")), string(written), entry)


def call_entry(call: Call) -> Json:
    """A call as a chat message holds it."""
    kept = {name: call.entry[name] for name in CALL_SIGNATURES if name in call.entry}
    if "custom" in call.entry:
        return {"id": call.id, "type": "custom", "custom": {"name": call.name, "input": call.arguments}, **kept}
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}, **kept}


def call_entries(message: Json) -> list[Json]:
    return objects(message.get("tool_calls")) or objects([message.get("function_call")])


def signature_of(message: Json) -> str:
    """The first signature over reasoning in a message, wherever its provider puts it."""
    pending: list[tuple[str, Any]] = [(name, message.get(name)) for name in reversed(_SIGNATURE_FIELDS)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, list):
            pending += [(name, item) for item in reversed(value)]
        elif isinstance(value, dict):
            if value.get("type") in ("reasoning.encrypted", "redacted_thinking") and value.get("data"):
                return string(value["data"])
            pending += [(key, item) for key, item in value.items() if key != "function"]
        elif name in ("signature", "thought_signature") and value:
            return string(value)
    return ""
