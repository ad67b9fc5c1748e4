"""A response's output as one draft, and that output again with a verdict applied."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from factkeep.wire import codec, copies
from factkeep.wire.codec import Json
from factkeep.wire.content import is_text_part, objects, read_citation, string
from factkeep.wire.cuts import Cut, CutIndex
from factkeep.wire.reasoning import ITEMS, signature_among, signed
from factkeep.wire.responses.item_events import Progress
from factkeep.wire.responses.items import (
    MESSAGE_GAP,
    app_call,
    is_app_call,
    is_provider_call,
    is_result,
    kind_of,
    parts_of,
    provider_step,
    result_of,
)
from factkeep.wire.responses.own_items import own_message
from factkeep.wire.responses.places import Places
from factkeep.wire.transcript import EVERYTHING, Call, Draft, Edit, Message, without

_FINISH_REASONS = {"incomplete": "length", "failed": "", "cancelled": ""}
_NAMES_AND_SEALS = ("id", "call_id", "type", "status", "signature", "encrypted_content")


@dataclass(frozen=True, slots=True)
class Sent:
    """How much of a streamed output the caller already has."""

    text_end: int = 0
    opened: Mapping[int, Progress] = field(default_factory=dict)


class Output:
    """Takes the pieces of an output in any of the forms that a stream repeats them in."""

    def __init__(self) -> None:
        self.draft = Draft()
        self.items: dict[int, Json] = {}
        self.places = Places(self.items)
        # False once it has held text in a form that cannot be checked.
        self.readable = True
        # By item and part: where its text lies in the draft.
        self.spans: dict[tuple[int, int], Cut] = {}
        # By item: the places of its call in the draft, the latest copy last.
        self._calls: dict[int, list[int]] = {}
        self._steps: set[int] = set()
        self._cited: set[tuple[str, int, int]] = set()

    def open(self, index: int, item: Json) -> None:
        if index not in self.items and self.draft.text and not self.draft.text.endswith(MESSAGE_GAP):
            self.draft.text += MESSAGE_GAP
        self.items[index] = item

    def add_text(self, index: int, part: int, text: str) -> Cut:
        draft, at = self.draft, len(self.draft.text)
        start, end = self.spans.get((index, part), (at, at))
        draft.text += text
        # Text for a part that another has followed is checked all the same, and left out if the reply is cut.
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

    def see_item(self, index: int, item: Json, is_whole: bool) -> Cut:
        """Returns where its text lies."""
        self.open(index, item)
        if is_app_call(item):
            self._see_call(index, app_call(item))
        elif is_provider_call(item) and is_whole and index not in self._steps:
            self._steps.add(index)
            self.draft.provider_steps += [(len(self.draft.text), message) for message in provider_step(item)]
        elif is_result(item) and is_whole and index not in self._steps:
            self._steps.add(index)
            self._see_result(result_of(item))
        elif kind_of(item) == "reasoning":
            self.draft.signature = self.draft.signature or string(item.get("signature"))
            self.draft.reasoning = [{ITEMS: [each for each in self.items.values() if kind_of(each) == "reasoning"]}]
        parts = enumerate(parts_of(item) if kind_of(item) == "message" else ())
        spans = [span for at, part in parts if (span := self.see_part(index, at, part))[0] < span[1]]
        return (min(spans)[0], max(end for _, end in spans)) if spans else (0, 0)

    def _see_result(self, result: Message) -> None:
        """A result in the output shows that the provider ran the call."""
        steps, at = self.draft.provider_steps, len(self.draft.text)
        for place in reversed(range(len(steps))):
            if steps[place][1].role == "tool" and steps[place][1].call_id == result.call_id:
                steps[place] = (steps[place][0], result)
                return
        made = tuple(call for call in self.draft.calls if call.id == result.call_id)[-1:]
        steps += [(at, Message("assistant", "", made)), (at, result)] if made else [(at, result)]

    def see_refusal(self, text: str, is_delta: bool = False) -> None:
        known = self.draft.asides.setdefault("refusal", "")
        if is_delta or text not in known:
            self.draft.asides["refusal"] += text if is_delta else MESSAGE_GAP + text

    def _see_call(self, index: int, call: Call) -> None:
        """A client may run any whole copy of a call, so copies that disagree are each checked."""
        calls, places = self.draft.calls, self._calls.setdefault(index, [])
        if places and not _disagree(calls[places[-1]], call):
            calls[places[-1]] = call
        else:
            places.append(len(calls))
            calls.append(call)

    def see_part(self, index: int, at: int, part: Json) -> Cut:
        self.draft.has_audio |= part.get("type") == "output_audio"
        if part.get("type") == "refusal" or part.get("refusal"):
            self.see_refusal(string(part.get("refusal")))
        if not is_text_part(part):
            self.readable &= not part.get("text")
            return 0, 0
        span = self.see_text(index, at, string(part["text"]))
        start = self.spans[index, at][0]
        for note in objects(part.get("annotations")):
            # Its source is known to the provider alone, unless a call in the output shows it.
            self.draft.used_provider_tools |= not self._steps
            if cited := read_citation(note, start):
                self.draft.citations += [] if cited in self._cited else [cited]
                self._cited.add(cited)
        return span

    def see_response(self, response: Json, status: str | None) -> None:
        """`status` is None for a response that is still being written."""
        given = response.get("output")
        output = objects(given)
        for item, index in zip(output, self.places.of_output(output), strict=True):
            self.see_item(index, item, is_whole=status is not None)
        if status is not None:
            self.readable &= given is None or given == output
            self.readable &= bool(self.draft.text) or not response.get("output_text")
            self.draft.finish_reason = _FINISH_REASONS.get(status, "tool_calls" if self.draft.calls else "stop")

    def edited(self, edit: Edit, wants_json: bool, sent: Sent | None = None) -> dict[int, Json]:
        """The items that the caller gets, by their original places. `sent` is None for a plain reply."""
        blocks, withheld = edit.blocks, copies.all_said([self.draft])
        shown_to = EVERYTHING if not blocks else max(edit.withheld_from, sent.text_end) if sent else 0
        sent, cuts, kept = sent or Sent(), CutIndex(edit.cuts), dict[int, Json]()
        for index, item in self.items.items():
            if kind_of(item) == "message":
                item = self.message(index, cuts, shown_to, sent.opened.get(index))
                is_spent = blocks and not item["content"] and any(kind_of(each) == "message" for each in kept.values())
                if is_spent and index not in sent.opened:
                    continue
                if blocks:
                    parts = [copies.without_copies(part, copies.PART, withheld) for part in item["content"]]
                    item = {**copies.without_copies(item, copies.ITEM, withheld), "content": parts}
            elif is_app_call(item) and (blocks or not edit.held.isdisjoint(self._calls[index])):
                continue
            elif blocks and edit.quote and copies.has_quote(item, edit.quote):
                item = {
                    name: [] if name in ("summary", "content") else copies.without_quote(value, edit.quote)
                    for name, value in item.items()
                } | {name: item[name] for name in _NAMES_AND_SEALS if name in item}
            kept[index] = item
        if edit.held and (first := next((at for at, each in kept.items() if is_app_call(each)), None)) is not None:
            kept[first] = signed(kept[first], signature_among(self.draft.calls[at] for at in sorted(edit.held)))
        if edit.notice or edit.note:
            host = _host(kept, sent, holds=bool(edit.held))
            host = len(self.items) if host is None else host
            refuses = bool(edit.notice) and wants_json and not any(map(is_app_call, kept.values()))
            words = f"\n\n{edit.notice}" if edit.notice else edit.note
            words = words if text_in(kept) else words.lstrip()
            message, ended = kept.get(host) or own_message(), sent.opened.get(host, Progress()).ended
            kept[host] = _with_refusal(message, edit.notice) if refuses else _with_words(message, words, ended)
        return kept

    def message(self, index: int, cuts: CutIndex, shown_to: int = EVERYTHING, sent: Progress | None = None) -> Json:
        given, opened = dict(enumerate(parts_of(self.items[index]))), sent.lengths if sent else {}
        places = sorted({*given, *(at for item, at in self.spans if item == index)})
        parts = {at: self.part(index, at, given.get(at, {}), cuts, shown_to) for at in places}
        if shown_to == EVERYTHING:
            return {**self.items[index], "content": list(parts.values())}
        shown = (part for at, part in parts.items() if (at in opened or part.get("text")) and (index, at) in self.spans)
        return {**self.items[index], "content": list(shown), "status": "completed"}

    def part(self, index: int, at: int, given: Json, cuts: CutIndex, shown_to: int = EVERYTHING) -> Json:
        if (index, at) not in self.spans:
            return given
        start, end = self.spans[index, at]
        inside = cuts.within((start, end))
        text = without(self.draft.text[start : min(end, shown_to)], inside, start)
        # A part that went on after another had begun is longer than its span.
        whole = string(given.get("text"))
        is_same = whole == text or (shown_to == EVERYTHING and not cuts.source and whole.startswith(text))
        if is_same and is_text_part(given) and not inside and shown_to >= end:
            return given
        # Offsets hold only up to the first change, and log probabilities spell the text out.
        unchanged = min(shown_to, inside[0][0] if inside else end) - start
        notes = [note for note in objects(given.get("annotations")) if _end_of(note) <= unchanged]
        return {**given, "type": "output_text", "text": text, "annotations": notes, "logprobs": []}


def _end_of(note: Json) -> int:
    end = note.get("end_index", note.get("index"))
    return end if isinstance(end, int) else 0


def text_in(items: Mapping[int, Json]) -> str:
    parts = (part for item in items.values() if kind_of(item) == "message" for part in parts_of(item))
    return "".join(string(part.get("text")) for part in parts)


def _disagree(earlier: Call, later: Call) -> bool:
    if (earlier.name == later.name or not earlier.entry.get("name")) and later.arguments.startswith(earlier.arguments):
        return False
    if kind_of(dict(earlier.entry)) == "custom_tool_call":
        return True
    asked = codec.loads_or_none(earlier.arguments.encode())
    return (bool(asked) and asked != codec.loads_or_none(later.arguments.encode())) or earlier.name != later.name


def _host(kept: Mapping[int, Json], sent: Sent, holds: bool) -> int | None:
    """The message that can take Factkeep's words, if any."""
    last = max((index for index, item in kept.items() if kind_of(item) == "message"), default=None)
    # An upstream refuses reasoning that is sent back with nothing after it.
    if last is None or (holds and kind_of(kept[max(kept)]) == "reasoning"):
        return None
    return None if sent.opened.get(last, Progress()).is_done else last


def _with_refusal(message: Json, notice: str) -> Json:
    """Prose in a text part would fail the app's parsing of its schema."""
    return {**message, "content": [*message["content"], {"type": "refusal", "refusal": notice}]}


def _with_words(message: Json, words: str, ended: set[int]) -> Json:
    parts = list(message["content"])
    goes_on = parts and is_text_part(parts[-1]) and len(parts) - 1 not in ended
    last: Json = parts.pop() if goes_on else {"type": "output_text", "text": "", "annotations": []}
    return {**message, "content": [*parts, {**last, "text": last["text"] + words}]}
