"""Reads a chat completions request, and writes it again with the least change."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import Any

from factkeep.errors import BadRequest
from factkeep.wire import codec
from factkeep.wire.bodies import read_body, user_in
from factkeep.wire.chat.reply import ChatReply, own_reply
from factkeep.wire.chat.stream import ChatStream, own_stream
from factkeep.wire.codec import Json
from factkeep.wire.content import (
    THINKING_PARTS,
    append_text,
    call_entries,
    call_entry,
    is_content,
    is_text_part,
    map_text,
    objects,
    read_call,
    signature_of,
    string,
    text_of,
    with_content,
)
from factkeep.wire.reasoning import for_message
from factkeep.wire.transcript import Call, Message, Role, Transcript, defuse

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
    # Gemini's and Llama's own names. Taken as the app's text, the model's words would become evidence.
    "model": "assistant",
    "ipython": "tool",
}
_READABLE_PARTS = (*THINKING_PARTS, "refusal")
_SEARCH_FIELDS = ("web_search_options", "search_parameters", "search_settings", "plugins", "data_sources", "documents")
_FIELD_TYPES: dict[str, tuple[type, str]] = {
    "n": (int, "a whole number"),
    "response_format": (dict, "an object"),
}


class ChatRequest:
    may_repeat = True

    def __init__(self, raw: bytes) -> None:
        self._raw = raw
        self._body = body = read_body(raw, _FIELD_TYPES)
        if not isinstance(body.get("messages"), list) or not body["messages"]:
            raise BadRequest("'messages' must be an array with at least one message.", param="messages")
        tools = objects(body.get("tools")) + objects(body.get("functions"))
        self.transcript = Transcript(
            messages=tuple(_read_message(at, message) for at, message in enumerate(body["messages"])),
            tools=tuple(name for tool in tools if (name := read_call(tool).name)),
            model=string(body.get("model"))[:200],
            user=user_in(body),
            stream=bool(body.get("stream")),
            wants_json=(body.get("response_format") or {}).get("type") in ("json_object", "json_schema"),
            provider_tools=any(body.get(name) is not None for name in _SEARCH_FIELDS)
            or any(tool.get("type") not in ("function", "custom", None) for tool in tools),
            tool_definitions=tools,
        )

    def read_reply(self, raw: bytes) -> ChatReply:
        return ChatReply(raw)

    def new_stream(self) -> ChatStream:
        return ChatStream()

    def own_reply(self, calls: Sequence[Call]) -> ChatReply | ChatStream:
        entries = [call_entry(call) for call in calls]
        made: Json = {"tool_calls": entries} if entries else {}
        if entries and self._body.get("functions"):
            made = {"function_call": entries[0]["function"]}
        return (own_stream if self.transcript.stream else own_reply)(self.transcript.model, made, for_message(calls))

    def with_blocks(
        self,
        blocks: Sequence[tuple[int, str]],
        labels: Sequence[tuple[int, str]] = (),
        tidy: Callable[[str], str] | None = None,
        trailing: Container[int] = (),
    ) -> bytes:
        """The body to forward: each block in the message at its index, and forged tags defused."""
        messages, blocks = list(self._body["messages"]), (*blocks, *labels)
        for at, message in enumerate(self.transcript.messages):
            if "<" in message.text and not message.signature and defuse(message.text) != message.text:
                messages[at] = {**messages[at], "content": map_text(messages[at]["content"], defuse)}
            # A prefill is the start of this reply, and must stay as the app wrote it.
            is_reply = message.role == "assistant" and (message.calls or at < len(messages) - 1)
            if tidy and is_reply and not message.signature:
                messages[at] = with_content(messages[at], tidy)
        for at in {at for at, _ in blocks}:
            text, content = "\n\n".join(block for place, block in blocks if place == at), messages[at].get("content")
            # A small model continues whatever comes last, so a user's question must follow the block.
            leads = (
                self.transcript.messages[at].role == "user"
                and at not in trailing
                and isinstance(content, str)
                and content
            )
            messages[at] = {
                **messages[at],
                "content": f"{text}\n\n{content}" if leads else append_text(content, f"\n\n{text}"),
            }
        if all(ours is theirs for ours, theirs in zip(messages, self._body["messages"], strict=True)):
            return self._raw
        return codec.dumps({**self._body, "messages": messages})


def as_chat_message(message: Message) -> Json:
    """What Factkeep read of a message, in a form that reads back the same. An unread part leaves only a mark."""
    content = [{"type": "text", "text": message.text}, {"type": "unread"}] if message.opaque else message.text
    calls = [call_entry(replace(call, entry={})) for call in message.calls]
    optional = {"tool_calls": calls, "tool_call_id": message.call_id, "name": message.name}
    return {"role": message.role, "content": content, **{name: value for name, value in optional.items() if value}}


def _read_message(at: int, message: Any) -> Message:
    # Most of a long history has nothing but these two fields.
    is_plain = type(message) is dict and len(message) == 2 and type(message.get("content")) is str
    if is_plain and (named := message.get("role")) in ("user", "assistant", "system"):
        return Message(named, codec.storable(message["content"]))
    where = f"messages[{at}]"
    if not isinstance(message, dict):
        raise BadRequest(f"'{where}' must be an object.", param=where)
    if not isinstance(message.get("role"), str):
        raise BadRequest(f"'{where}.role' must be a string.", param=f"{where}.role")
    content = message.get("content")
    if not is_content(content):
        raise BadRequest(f"'{where}.content' must be a string, an array of parts or null.", param=f"{where}.content")
    # A role that only some provider knows is the upstream's to judge; its text is taken as the app's.
    role = _ROLES.get(message["role"], "system")
    opaque = any(not is_text_part(part) and part.get("type") not in _READABLE_PARTS for part in objects(content))
    if role != "assistant":
        return Message(
            role, text_of(content, "\n"), (), string(message.get("tool_call_id")), string(message.get("name")), opaque
        )
    return Message(
        role,
        text_of(content),
        tuple(map(read_call, call_entries(message))),
        opaque=opaque,
        signature=signature_of(message),
        reasoning=string(message.get("reasoning_content") or message.get("reasoning")),
    )
