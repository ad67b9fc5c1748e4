"""Reads a plain chat completion, and rewrites the choices that a verdict changes."""

import time
import uuid
from collections.abc import Mapping
from typing import Any

from factkeep.wire import codec, copies
from factkeep.wire.api import Reply
from factkeep.wire.codec import Json
from factkeep.wire.content import (
    REASONING_FIELDS,
    append_text,
    call_entries,
    is_content,
    map_text,
    objects,
    read_call,
    read_citation,
    refusal_in,
    signature_of,
    string,
    text_of,
    without_fields,
)
from factkeep.wire.reasoning import reasoning_in, renamed, signature_among, signed
from factkeep.wire.transcript import Draft, Edit, without
from factkeep.wire.usage import added

_TOKEN_FIELDS = ("logprobs", "token_ids")


def without_tokens(choice: Json) -> Json:
    """`choice` less the fields that give its text away token by token."""
    return {name: None if name in _TOKEN_FIELDS else value for name, value in choice.items()}


def without_vendor_copies(choice: Json, withheld: str) -> Json:
    """Of a blocked choice. Its message or delta is edited apart."""
    return copies.without_copies(without_tokens(choice), copies.CHOICE, withheld)


def read_extras(message: Json, draft: Draft) -> None:
    """Take from a message or a delta what is the same in both."""
    draft.signature = draft.signature or signature_of(message)
    if reasoning := reasoning_in(message):
        draft.reasoning.append(reasoning)
    if refusal := refusal_in(message):
        draft.asides["refusal"] = draft.asides.get("refusal", "") + refusal
    draft.has_audio |= bool(message.get("audio"))
    draft.used_provider_tools |= bool(message.get("executed_tools") or message.get("annotations"))
    for note in objects([each.get("url_citation") for each in objects(message.get("annotations"))]):
        if cited := read_citation(note):
            draft.citations.append(cited)


def cut_content(content: Any, cuts: tuple[tuple[int, int], ...], offset: int = 0) -> Any:
    def cut(piece: str) -> str:
        nonlocal offset
        offset += len(piece)
        return without(piece, cuts, offset - len(piece))

    return map_text(content, cut)


class ChatReply(Reply):
    def __init__(self, raw: bytes) -> None:
        super().__init__(raw)
        self._choices = objects(self._body.get("choices"))
        messages = [choice.get("message") for choice in self._choices]
        self.readable = bool(messages) and all(isinstance(m, dict) and is_content(m.get("content")) for m in messages)
        self.drafts = dict(enumerate(map(self._read, self._choices))) if self.readable else {}
        # An error that comes with part of a reply is not relayed unseen: that part is checked like any other.
        says_nothing = not any(m.get("content") or m.get("refusal") or call_entries(m) for m in objects(messages))
        self.failed = says_nothing and any(each.get("error") for each in (self._body, *self._choices))

    def _read(self, choice: Json) -> Draft:
        message = choice["message"]
        draft = Draft(text_of(message.get("content")), [read_call(entry) for entry in call_entries(message)])
        draft.finish_reason = str(choice.get("finish_reason") or "")
        draft.used_provider_tools = bool(self._body.get("citations") or self._body.get("search_results"))
        read_extras(message, draft)
        if (text := string(choice.get("text"))).strip() not in draft.text:
            draft.asides["text"] = text
        return draft

    def edited(self, edits: Mapping[int, Edit], wants_json: bool, earlier_usage: object = None) -> bytes:
        if not any(edits.values()) and not earlier_usage:
            return self._raw
        body, choices = self._body, [_edit(choice, edits[at], wants_json) for at, choice in enumerate(self._choices)]
        if blocked := [at for at in self.drafts if edits[at].blocks]:
            withheld = copies.all_said(self.drafts[at] for at in blocked)
            body = copies.without_copies(body, copies.COMPLETION, withheld)
            choices = [without_vendor_copies(c, withheld) if at in blocked else c for at, c in enumerate(choices)]
        usage = {"usage": added(earlier_usage, self.usage)} if earlier_usage else {}
        return codec.dumps({**body, "choices": choices, **usage})


def own_identity(model: str) -> Json:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}


def own_reply(model: str, calls: Json, reasoning: Json) -> ChatReply:
    """A reply that no upstream made: these call fields of a message, or nothing, for a notice to replace."""
    message = {"role": "assistant", "content": None if calls else "", **reasoning, **calls}
    choice = {"index": 0, "message": message, "finish_reason": next(iter(calls), "stop")}
    usage = dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), 0)
    return ChatReply(
        codec.dumps({**own_identity(model), "object": "chat.completion", "choices": [choice], "usage": usage})
    )


def _without_held(choice: Json, edit: Edit, wants_json: bool) -> Json:
    message = without_fields(choice["message"], "tool_calls", "function_call")
    content = cut_content(message.get("content"), edit.cuts)
    message["content"] = append_text(content, f"\n\n{edit.notice}")
    entries = call_entries(choice["message"])
    if kept := [entry for at, entry in enumerate(entries) if at not in edit.held]:
        held = [read_call(entry) for at, entry in enumerate(entries) if at in edit.held]
        message = renamed(message, [call.id for call in held], read_call(kept[0]).id)
        return {**choice, "message": {**message, "tool_calls": [signed(kept[0], signature_among(held)), *kept[1:]]}}
    refusal = {"refusal": edit.notice} if wants_json else {}
    return {**choice, "message": {**message, **refusal}, "finish_reason": "stop"}


def _edit(choice: Json, edit: Edit, wants_json: bool) -> Json:
    message = dict(choice["message"])
    if edit.notice or edit.cuts:
        choice = without_tokens(choice)
    if edit.held:
        return _without_held(choice, edit, wants_json)
    if edit.notice:
        reasoning = {
            name: message[name]
            for name in REASONING_FIELDS
            if name in message and not copies.has_quote(message[name], edit.quote)
        }
        message = {"role": "assistant", "content": edit.notice, **reasoning}
        if wants_json:
            message["refusal"] = edit.notice
        return {**without_fields(choice, "delta"), "message": message, "finish_reason": edit.finish_reason}
    if edit.cuts:
        message["content"] = cut_content(message.get("content"), edit.cuts)
    if edit.note:
        message["content"] = append_text(message.get("content"), edit.note)
    return {**choice, "message": message}
