"""The stream events that bring a client from what it has of an item to the whole of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from factkeep.wire.codec import Json
from factkeep.wire.content import is_text_part, objects, string
from factkeep.wire.responses.items import kind_of

# The second is OpenRouter's name for the first.
TEXT_DELTAS = ("response.output_text.delta", "response.content_part.delta")


@dataclass(slots=True)
class Progress:
    """What a client has been sent of one item."""

    is_open: bool = False
    # The `output_index` that the client knows it by.
    place: int | None = None
    # By part: the characters sent, and the parts whose text has been ended, and those that are closed too.
    lengths: dict[int, int] = field(default_factory=dict)
    ended: set[int] = field(default_factory=set)
    closed: set[int] = field(default_factory=set)
    is_done: bool = False

    def note(self, event: Json) -> None:
        kind, part, place = event.get("type"), part_of(event), event.get("output_index")
        self.is_open = True
        self.place = place if isinstance(place, int) else self.place
        self.is_done |= kind == "response.output_item.done"
        if kind in ("response.content_part.added", "response.refusal.delta", *TEXT_DELTAS):
            self.lengths[part] = self.lengths.get(part, 0) + len(string(event.get("delta")))
        elif kind in ("response.output_text.done", "response.refusal.done", "response.content_part.done"):
            self.ended.add(part)
            self.closed |= {part} if kind == "response.content_part.done" else set()


def part_of(event: Json) -> int:
    part = event.get("content_index")
    return part if isinstance(part, int) else 0


def remaining_events(index: int, item: Json, progress: Progress) -> Iterator[Json]:
    if progress.is_done:
        return
    where, kind = {"item_id": item.get("id"), "output_index": index}, kind_of(item)
    if not progress.is_open:
        empty: Json = {"content": []} if kind == "message" else {"arguments": ""} if kind == "function_call" else {}
        opened = {**item, **empty, "status": "in_progress"}
        yield {"type": "response.output_item.added", "output_index": index, "item": opened}
    if kind == "function_call":
        yield {"type": "response.function_call_arguments.delta", **where, "delta": item.get("arguments")}
        done = {"name": item.get("name"), "arguments": item.get("arguments")}
        yield {"type": "response.function_call_arguments.done", **where, **done}
    for at, part in enumerate(objects(item.get("content")) if kind == "message" else ()):
        here = {**where, "content_index": at}
        if at not in progress.ended:
            yield from _part_events(here, part, progress.lengths.get(at))
        if at not in progress.closed:
            yield {"type": "response.content_part.done", **here, "part": part}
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
