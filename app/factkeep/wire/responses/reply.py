"""Reads a plain response, and rewrites it as a verdict asks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from factkeep.wire import codec, copies
from factkeep.wire.api import Reply
from factkeep.wire.codec import Json
from factkeep.wire.content import objects, string
from factkeep.wire.responses.output import Output, text_in
from factkeep.wire.transcript import Draft, Edit
from factkeep.wire.usage import added


@dataclass
class Delivery:
    """What the caller got of a response, beside what the upstream keeps of it."""

    id: str = ""
    written: dict[int, Json] = field(default_factory=dict)
    delivered: dict[int, Json] = field(default_factory=dict)
    # The whole of a response that no upstream made.
    own: Json | None = None


def restored(response: Json, callers: Json) -> Json:
    """`response` with the caller's own value for each request field that was changed on the way up."""
    response = {**response, **{name: value for name, value in callers.items() if name in response}}
    if callers and response.get("error"):
        response |= codec.loads(copies.without_echo(codec.dumps({"error": response["error"]})), lenient=True)
    return response


class ResponsesReply(Reply):
    def __init__(self, raw: bytes, callers: Json) -> None:
        super().__init__(raw)
        self._callers = callers
        self._output = Output()
        self._output.see_response(self._body, string(self._body.get("status")))
        self.drafts = {0: self._output.draft} if isinstance(self._body.get("output"), list) else {}
        self.readable = bool(self.drafts) and self._output.readable
        self.failed = bool(self._body.get("error")) and not objects(self._body.get("output"))
        self.delivery = Delivery(string(self._body.get("id")), self._output.items)

    def as_received(self, had_blocks: bool) -> bytes:
        body = restored(self._body, self._callers)
        raw = self._raw if body == self._body else codec.dumps(body)
        return copies.without_echo(raw) if had_blocks else raw

    def edited(self, edits: Mapping[int, Edit], wants_json: bool, earlier_usage: object = None) -> bytes:
        body, edit = restored(self._body, self._callers), edits.get(0, Edit())
        self.delivery.delivered = self._output.edited(edit, wants_json) if edit else self._output.items
        if edit:
            body = with_output(body, self.delivery.delivered, edit, self._output.draft)
        if earlier_usage:
            body["usage"] = added(earlier_usage, self.usage)
        return self._raw if body == self._body else codec.dumps(body)


def with_output(response: Json, items: Mapping[int, Json], edit: Edit, draft: Draft) -> Json:
    if edit.blocks:
        # As an object, `text` is the request's own format.
        known = copies.RESPONSE | ({"text"} if isinstance(response.get("text"), dict) else set())
        response = copies.without_copies(response, known, copies.all_said([draft]))
    response = {**response, "output": list(items.values())}
    # Some providers send the SDKs' convenience field themselves.
    if "output_text" in response:
        response["output_text"] = text_in(items)
    if edit.notice and response.get("status") != "failed":
        is_filtered = edit.finish_reason == "content_filter"
        response["status"] = "incomplete" if is_filtered else "completed"
        response["incomplete_details"] = {"reason": "content_filter"} if is_filtered else None
    return response
