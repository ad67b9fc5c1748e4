"""The stream events that bring a client from what it has of an item to the whole of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from factkeep.wire.codec import Json
from factkeep.wire.content import is_text_part, objects, string
from factkeep.wire.items import kind_of


@dataclass(slots=True)
class Progress:
    """What a client has been sent of one item."""

    is_open: bool = False
    # By part: the characters sent, and the parts that have been ended.
    lengths: dict[int, int] = field(default_factory=dict)
    ended: set[int] = field(default_factory=set)
    is_done: bool = False

    def note(self, event: Json) -> None:
        kind, part = event.get("type"), event.get("content_index")
        part = part if isinstance(part, int) else 0
        self.is_open = True
        self.is_done |= kind == "response.output_item.done"
        if kind in ("response.content_part.added", "response.output_text.delta"):
            self.lengths[part] = self.lengths.get(part, 0) + len(string(event.get("delta")))
        elif kind in ("response.output_text.done", "response.content_part.done"):
            self.ended.add(part)


def remaining_events(index: int, item: Json, progress: Progress) -> Iterator[Json]:
    if progress.is_done:
        return
    where, kind = {"item_id": item.get("id"), "output_index": index}, kind_of(item)
    if not progress.is_open:
        empty: Json = {"content": []} if kind == "message" else {"arguments": ""} if kind == "function_call" else {}
        opened = {**item, **empty, "status": "in_progress"}
        yield {"type": "response.output_item.added", "output_index": index, "item": opened}
    if kind == "function_call":
        yield {"type": "response.function_call_arguments.delta", **where, "delta": item["arguments"]}
        done = {"name": item.get("name"), "arguments": item["arguments"]}
        yield {"type": "response.function_call_arguments.done", **where, **done}
    for at, part in enumerate(objects(item.get("content")) if kind == "message" else ()):
        if at not in progress.ended:
            yield from _part_events({**where, "content_index": at}, part, progress.lengths.get(at))
    yield {"type": "response.output_item.done", "output_index": index, "item": item}


def _part_events(where: Json, part: Json, sent: int | None) -> Iterator[Json]:
    is_text = is_text_part(part)
    name, field = ("output_text", "text") if is_text else ("refusal", "refusal")
    extra: Json = {"logprobs": []} if is_text else {}
    text = string(part.get(field))
    if sent is None:
        empty = {**part, field: "", **({"annotations": [], "logprobs": []} if is_text else {})}
        yield {"type": "response.content_part.added", **where, "part": empty}
    if rest := text[sent or 0 :]:
        yield {"type": f"response.{name}.delta", **where, "delta": rest, **extra}
    yield {"type": f"response.{name}.done", **where, field: text, **extra}
    yield {"type": "response.content_part.done", **where, "part": part}
