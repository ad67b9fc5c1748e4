"""Reads a Responses request, and writes it again with the least change."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from factkeep.errors import BadRequest
from factkeep.wire import codec
from factkeep.wire.bodies import read_body, user_in
from factkeep.wire.codec import Json
from factkeep.wire.content import is_content, map_text, objects, string, with_content
from factkeep.wire.responses.items import is_hosted, is_reasoning, is_unread, kind_of, messages_in
from factkeep.wire.responses.own_items import for_upstream, is_own, own_call, own_message, own_reasoning, own_response
from factkeep.wire.responses.reply import Delivery, ResponsesReply
from factkeep.wire.responses.stream import ResponsesStream, as_events
from factkeep.wire.transcript import Call, Message, Transcript, defuse

_FIELD_TYPES: dict[str, tuple[type, str]] = {
    "instructions": (str, "a string"),
    "previous_response_id": (str, "a string"),
    "background": (bool, "true or false"),
    "store": (bool, "true or false"),
    "text": (dict, "an object"),
}
_APP_TOOLS = ("function", "custom", "namespace", "tool_search", "computer", "shell", "local_shell", "apply_patch")


@dataclass(frozen=True)
class Past:
    """What Factkeep knows of the history that the upstream keeps."""

    messages: Sequence[Message] = ()
    is_whole: bool = False
    # Items that the request only points at, as they were delivered.
    referenced: Mapping[str, Json] = field(default_factory=dict)
    # The last response that the upstream itself made, and what it has yet to hear of the turns since.
    upstream_id: str | None = None
    owed: Sequence[Json] = ()


class ResponsesRequest:
    def __init__(self, raw: bytes) -> None:
        self._raw = raw
        self._body = body = read_body(raw, _FIELD_TYPES)
        if body.get("background"):
            raise BadRequest(
                "Factkeep cannot check a response that is made in the background and fetched later. Leave "
                "'background' out, and set 'stream' for a long reply.",
                param="background",
                code="unguarded_mode",
            )
        self.items = _read_input(body.get("input"))
        conversation = body.get("conversation")
        self.conversation = string(conversation.get("id") if isinstance(conversation, dict) else conversation)
        self.previous = string(body.get("previous_response_id"))
        self.references = [string(item.get("id")) for item in self.items if kind_of(item) == "item_reference"]
        self.user = user_in(body)
        self.is_stored = body.get("store") is not False or bool(self.conversation)
        # A second try would enter the upstream's conversation beside the first.
        self.may_repeat = not self.conversation
        # The caller's own value for each field that goes upstream changed.
        self.callers: Json = {}
        self.deliveries: list[Delivery] = []
        self.resume(Past(upstream_id=self.previous))

    def resume(self, past: Past) -> None:
        """Read the request as the next turn of `past`."""
        body, self.past = self._body, past
        self.resolved = [
            past.referenced.get(string(item.get("id")), item) if kind_of(item) == "item_reference" else item
            for item in self.items
        ]
        read = list(messages_in(self.resolved))
        self.new_messages = [message for _, message in read]
        instructions = [Message("system", string(body["instructions"]))] if body.get("instructions") else []
        messages = (*instructions, *past.messages, *self.new_messages) or (Message("user", ""),)
        # For each message of this request's own, the item that holds it.
        self._places = {at: place for at, (place, _) in enumerate(read, len(instructions) + len(past.messages))}
        tools = _tools_in(body, self.items)
        text_format = (body.get("text") or {}).get("format")
        self.transcript = Transcript(
            messages=messages,
            tools=tuple(string(tool.get("name") or tool.get("type")) for tool in tools),
            model=string(body.get("model"))[:200],
            user=self.user,
            stream=bool(body.get("stream")),
            wants_json=isinstance(text_format, dict) and text_format.get("type") in ("json_object", "json_schema"),
            # This turn's calls show in the reply. An app may have dropped those of earlier turns.
            provider_tools=any(tool.get("type") not in _APP_TOOLS or is_hosted(tool) for tool in tools)
            and any(message.role == "assistant" for message in messages),
            has_unseen_history=bool(body.get("prompt"))
            or (bool(self.previous or self.conversation) and not past.is_whole)
            or any(map(is_unread, self.resolved)),
            allows_prefill=False,
            tool_definitions=tools,
        )

    def with_blocks(
        self,
        blocks: Sequence[tuple[int, str]],
        labels: Sequence[tuple[int, str]] = (),
        tidy: Callable[[str], str] | None = None,
        trailing: Container[int] = (),
    ) -> bytes:
        """The body to forward. Blocks go in `instructions`, which no later response inherits."""
        body, items = dict(self._body), [_defused(item) for item in self.items]
        items = list(_tidied(items, tidy)) if tidy else items
        signed = [at for at, message in enumerate(self.transcript.messages) if message.signature]
        # Instructions would replace those of a stored prompt, and a change to them would void signed reasoning.
        free_until = -1 if body.get("prompt") and not body.get("instructions") else signed[0] if signed else None
        late = [(at, text) for at, text in blocks if free_until is not None and at > free_until and at in self._places]
        for at, text in (*late, *labels):
            if at in self._places:
                items[self._places[at]] = _with_text(items[self._places[at]], text)
        early = [text for at, text in blocks if (at, text) not in late]
        if (instructions := "\n\n".join(filter(None, (defuse(body.get("instructions") or ""), *early)))) != (
            body.get("instructions") or ""
        ):
            body["instructions"] = instructions
        if (items := self.unsent(items)) != self.items:
            body["input"] = items
        if self.previous and self.past.upstream_id != self.previous:
            body["previous_response_id"] = self.past.upstream_id or None
        self.callers = {name: self._body.get(name) for name in body if body[name] != self._body.get(name)}
        return self._raw if body == self._body else codec.dumps(body)

    def unsent(self, items: Sequence[Json]) -> list[Json]:
        """`items` as the upstream can take them, after what it is owed."""
        sendable = list(self.past.owed)
        for item, resolved in zip(items, self.resolved, strict=True):
            if is_own(item.get("id")):
                # Reasoning is refused without the item that the upstream wrote after it. Our own copy has no id.
                while sendable and is_reasoning(sendable[-1]) and "id" in sendable[-1]:
                    sendable.pop()
                item = for_upstream(resolved)
            sendable.append(item)
        return sendable

    def read_reply(self, raw: bytes) -> ResponsesReply:
        reply = ResponsesReply(raw, self.callers)
        self.deliveries.append(reply.delivery)
        return reply

    def new_stream(self) -> ResponsesStream:
        stream = ResponsesStream(self.callers, self.transcript.wants_json)
        self.deliveries.append(stream.delivery)
        return stream

    def own_reply(self, calls: Sequence[Call]) -> ResponsesReply | ResponsesStream:
        response = own_response(self._body, [*own_reasoning(calls), *map(own_call, calls)] or [own_message()])
        reply = self.new_stream() if self.transcript.stream else self.read_reply(codec.dumps(response))
        if isinstance(reply, ResponsesStream):
            reply.feed(as_events(response))
        reply.delivery.own = response
        return reply


def _read_input(given: Any) -> list[Json]:
    if given is None or isinstance(given, str):
        return [] if given is None else [{"role": "user", "content": given}]
    if not isinstance(given, list):
        raise BadRequest("'input' must be a string or an array of items.", param="input")
    for at, item in enumerate(given):
        if not isinstance(item, dict):
            raise BadRequest(f"'input[{at}]' must be an object.", param=f"input[{at}]")
        if kind_of(item) == "message" and not is_content(item.get("content")):
            where = f"input[{at}].content"
            raise BadRequest(f"'{where}' must be a string or an array of parts.", param=where)
    return given


def _tools_in(body: Json, items: Sequence[Json]) -> list[Json]:
    """Tools may also be loaded in mid-conversation, and may come in namespaces."""
    offered = [tool for holder in (body, *items) for tool in objects(holder.get("tools"))]
    return [inner for tool in offered for inner in objects(tool.get("tools")) or [tool]]


def _text_field(item: Json) -> str:
    return "content" if kind_of(item) == "message" else "output"


def _defused(item: Json) -> Json:
    field = _text_field(item)
    harmless = map_text(item.get(field), defuse)
    return item if harmless == item.get(field) else {**item, field: harmless}


def _tidied(items: Sequence[Json], tidy: Callable[[str], str]) -> Iterator[Json]:
    is_signed = False
    for item in items:
        role = item.get("role") if kind_of(item) == "message" else None
        if is_reasoning(item):
            is_signed = is_signed or bool(item.get("encrypted_content") or item.get("signature"))
        elif role not in (None, "assistant") or kind_of(item).endswith("_output"):
            is_signed = False
        yield with_content(item, tidy) if role == "assistant" and not is_signed else item


def _with_text(item: Json, text: str) -> Json:
    field = _text_field(item)
    content = item.get(field)
    if isinstance(content, list) and kind_of(item) != "shell_call_output":
        return {**item, field: [*content, {"type": "input_text", "text": text}]}
    if isinstance(content, str):
        return {**item, field: f"{text}\n\n{content}" if item.get("role") == "user" else f"{content}\n\n{text}"}
    return item
