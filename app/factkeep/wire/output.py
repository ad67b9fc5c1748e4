"""A response's output as one draft, and that output again with a verdict applied."""

from collections.abc import Collection
from dataclasses import dataclass

from factkeep.wire import codec
from factkeep.wire.codec import Json
from factkeep.wire.content import is_text_part, objects, string
from factkeep.wire.cuts import Cut, CutIndex
from factkeep.wire.items import MESSAGE_GAP, app_call, is_app_call, is_provider_call, kind_of, parts_of, provider_step
from factkeep.wire.own_items import own_message
from factkeep.wire.transcript import EVERYTHING, Draft, Edit, without

_FINISH_REASONS = {"incomplete": "length", "failed": "", "cancelled": ""}


@dataclass(frozen=True, slots=True)
class Sent:
    """How much of a streamed output the caller already has."""

    text_end: int = 0
    opened: Collection[int] = ()
    # Items whose text can take no more.
    closed: Collection[int] = ()


class Output:
    """Takes the pieces of an output in any of the forms that a stream repeats them in."""

    def __init__(self) -> None:
        self.draft = Draft()
        self.items: dict[int, Json] = {}
        # By item and part: where its text lies in the draft.
        self.spans: dict[tuple[int, int], Cut] = {}
        self._calls: dict[int, int] = {}
        self._steps: set[int] = set()
        self._cited: set[tuple[str, int, int]] = set()

    def open(self, index: int, item: Json) -> None:
        if index not in self.items and self.draft.text and not self.draft.text.endswith(MESSAGE_GAP):
            self.draft.text += MESSAGE_GAP
        self.items[index] = item

    def add_text(self, index: int, part: int, text: str) -> Cut:
        if index not in self.items:
            self.open(index, own_message())
        draft, at = self.draft, len(self.draft.text)
        start, end = self.spans.get((index, part), (at, at))
        draft.text += text
        # Text for a part that another has followed is checked all the same, and left out if the reply is edited.
        self.spans[index, part] = (start, len(draft.text)) if end == at else (start, end)
        return at, len(draft.text)

    def see_text(self, index: int, part: int, text: str) -> Cut:
        """A copy of a part's whole text. What it has beyond the deltas is new, and must be checked too."""
        start, end = self.spans.get((index, part), (0, 0))
        known = self.draft.text[start:end]
        if (index, part) not in self.spans or (
            end == len(self.draft.text) and text.startswith(known) and text != known
        ):
            return self.add_text(index, part, text[len(known) :])
        if text.strip() not in known and text.strip() not in self.draft.text:
            self.draft.text += MESSAGE_GAP + text
            return start, len(self.draft.text)
        return start, end

    def see_item(self, index: int, item: Json, is_whole: bool) -> int:
        """Returns where its text ends."""
        self.open(index, item)
        if is_app_call(item):
            place = self._calls.setdefault(index, len(self._calls))
            self.draft.calls[place : place + 1] = [app_call(item)]
        elif is_provider_call(item) and is_whole and index not in self._steps:
            self._steps.add(index)
            self.draft.provider_steps += [(len(self.draft.text), message) for message in provider_step(item)]
        elif kind_of(item) == "reasoning":
            self.draft.signature = self.draft.signature or string(item.get("signature"))
        parts = enumerate(parts_of(item) if kind_of(item) == "message" else ())
        return max((self.see_part(index, at, part) for at, part in parts), default=0)

    def see_part(self, index: int, at: int, part: Json) -> int:
        self.draft.has_audio |= part.get("type") == "output_audio"
        if not is_text_part(part):
            return 0
        _, end = self.see_text(index, at, string(part["text"]))
        start = self.spans[index, at][0]
        for note in objects(part.get("annotations")):
            # Its source is known to the provider alone, unless a call in the output shows it.
            self.draft.used_provider_tools |= not self._steps
            url, first, last = note.get("url"), note.get("start_index"), note.get("end_index")
            if isinstance(url, str) and isinstance(first, int) and isinstance(last, int):
                cited = (codec.storable(url), start + first, start + last)
                self.draft.citations += [] if cited in self._cited else [cited]
                self._cited.add(cited)
        return end

    def see_response(self, response: Json, status: str) -> None:
        for index, item in enumerate(objects(response.get("output"))):
            if kind_of(self.items.get(index, item)) == kind_of(item):
                self.see_item(index, item, is_whole=True)
            # Some providers leave items out here that they streamed, so that the places differ.
            elif not self._has(item):
                self.see_item(max(self.items) + 1, item, is_whole=True)
        self.draft.finish_reason = _FINISH_REASONS.get(status, "tool_calls" if self.draft.calls else "stop")

    def _has(self, item: Json) -> bool:
        if is_app_call(item):
            return app_call(item) in self.draft.calls
        return all(string(part.get("text")).strip() in self.draft.text for part in parts_of(item))

    def edited(self, edit: Edit, wants_json: bool, sent: Sent | None = None) -> dict[int, Json]:
        """The items that the caller gets, by their original places. `sent` is None for a plain reply."""
        blocks = bool(edit.notice and not edit.held)
        shown_to = EVERYTHING if not blocks else max(edit.withheld_from, sent.text_end) if sent else 0
        sent, cuts, kept = sent or Sent(), CutIndex(edit.cuts), dict[int, Json]()
        for index, item in self.items.items():
            if kind_of(item) == "message":
                item = self.message(index, cuts, shown_to)
                is_spent = blocks and not item["content"] and any(kind_of(each) == "message" for each in kept.values())
                if is_spent and index not in sent.opened:
                    continue
            elif is_app_call(item) and (blocks or self._calls[index] in edit.held):
                continue
            elif blocks and edit.quote and codec.dumps(edit.quote)[1:-1] in codec.dumps(item):
                item = {name: [] if name in ("summary", "content") else value for name, value in item.items()}
            kept[index] = item
        if edit.notice or edit.note:
            last = max((index for index, item in kept.items() if kind_of(item) == "message"), default=None)
            host = max(self.items, default=-1) + 1 if last is None or last in sent.closed else last
            refuses = bool(edit.notice) and wants_json and not any(map(is_app_call, kept.values()))
            kept[host] = _with_words(kept.get(host) or own_message(), edit, refuses)
        return kept

    def message(self, index: int, cuts: CutIndex, shown_to: int = EVERYTHING) -> Json:
        given = dict(enumerate(parts_of(self.items[index])))
        places = sorted({*given, *(at for item, at in self.spans if item == index)})
        parts = (self.part(index, at, given.get(at, {}), cuts, shown_to) for at in places)
        content = [part for part in parts if shown_to == EVERYTHING or part.get("text")]
        return {**self.items[index], "content": content} | ({} if shown_to == EVERYTHING else {"status": "completed"})

    def part(self, index: int, at: int, given: Json, cuts: CutIndex, shown_to: int = EVERYTHING) -> Json:
        if (index, at) not in self.spans:
            return given
        start, end = self.spans[index, at]
        inside = cuts.within((start, end))
        text = without(self.draft.text[start : min(end, shown_to)], inside, start)
        if not inside and shown_to >= end and string(given.get("text")) == text:
            return given
        # Offsets hold only up to the first change, and log probabilities spell the text out.
        unchanged = min(shown_to, inside[0][0] if inside else end) - start
        notes = [note for note in objects(given.get("annotations")) if _end_of(note) <= unchanged]
        return {"type": "output_text", **given, "text": text, "annotations": notes, "logprobs": []}


def _end_of(note: Json) -> int:
    end = note.get("end_index", note.get("index"))
    return end if isinstance(end, int) else 0


def _with_words(message: Json, edit: Edit, refuses: bool) -> Json:
    parts = list(message["content"])
    # Prose in a text part would fail the app's parsing of its schema.
    if refuses:
        return {**message, "content": [*parts, {"type": "refusal", "refusal": edit.notice}]}
    last: Json = (
        parts.pop() if parts and is_text_part(parts[-1]) else {"type": "output_text", "text": "", "annotations": []}
    )
    words = f"\n\n{edit.notice}" if edit.notice else edit.note
    return {**message, "content": [*parts, {**last, "text": last["text"] + words if last["text"] else words.lstrip()}]}
