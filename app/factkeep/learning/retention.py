"""The evidence of a conversation that is worth keeping in case the app trims its history."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import orjson

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.source import USER
from factkeep.evidence.echoes import inventions, quotes_a_chat, terms_given, written_in
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.kept import Kept
from factkeep.evidence.results import host_of
from factkeep.learning.harvest import MessageLessons, digest
from factkeep.learning.secrets import holds_secret
from factkeep.text.segment import Segmenter
from factkeep.wire.transcript import Call, Draft

LONGEST_KEPT = 20_000
_LINK = re.compile(r"\(?\[[^\]]*\]\([^)\s]*\)\)?|\[\d+\]")


class Holders(NamedTuple):
    """The names under which things are kept."""

    evidence: str
    marks: str


def holders_for(project: str, scope: Scope) -> Holders:
    conversation = digest(project, scope.user, scope.conversation)
    return Holders(conversation, digest("marks", project, scope.user or conversation))


def in_request(evidence: Evidence, without_user: Sequence[MessageLessons]) -> list[Kept]:
    """Oldest first. Where there is no user, the conversation is all that can hold what they say of themselves."""
    found = [
        (result.position, Kept("result", result.text, result.call.name, result.call.arguments))
        for result in evidence.results
        if result.outcome == "found" and not result.is_memory and not result.is_thought
    ]
    found += [
        (each.position, Kept("passage", each.text))
        for each in evidence.passages
        if not each.is_system and not quotes_a_chat(each.text)
    ]
    found += [
        (of_message.position, Kept("said", lesson.claim.statement))
        for of_message in without_user
        for lesson in of_message.lessons
        if lesson.source == USER and not lesson.quarantine
    ]
    return [kept for at, kept in sorted(found, key=lambda each: each[0]) if at >= 0 and len(kept.text) <= LONGEST_KEPT]


def may_be_stored(kept: Kept) -> bool:
    return not holds_secret(f"{kept.arguments}\n{kept.text}")


def trimmed(kept: Iterable[Kept], present: Sequence[Kept]) -> tuple[Kept, ...]:
    """What the request no longer holds. A later answer to the same call stands in for an earlier one."""
    latest = {each.occasion: each for each in kept}
    there = {each.occasion for each in present}
    return tuple(each for occasion, each in latest.items() if occasion not in there)


def backed_by_search(draft: Draft) -> Iterator[Kept]:
    """Each sentence that the provider's own search vouches for, as the word of the page's domain."""
    spans = Segmenter().advance(draft.text, final=True) if draft.citations else []
    for url, start, end in draft.citations[:20]:
        if not (host_of(url) and 0 <= start < end <= len(draft.text)):
            continue
        text = _LINK.sub("", draft.text[start:end]).strip()
        if len(text.split()) < 3:
            # Some providers mark only the link, which stands in or just after its sentence.
            before = (_LINK.sub("", draft.text[each.start : each.end]) for each in spans if each.start < start)
            text = next((each.strip() for each in reversed(list(before)) if len(each.split()) >= 3), "")
        if text:
            page = orjson.dumps({"url": url, "text": text}).decode()
            yield Kept(
                "result", page, f"search {host_of(url)}", orjson.dumps({"span": [start, end], "url": url}).decode()
            )


def saved_by_model(evidence: Evidence, drafts: Iterable[Draft]) -> list[Kept]:
    """Marks of what the model makes up and saves to the app's memory, by which it is known when it comes back."""
    transcript = evidence.transcript
    last = next((each.calls for each in reversed(transcript.messages[-8:]) if each.calls), ())
    calls = [*last, *(call for draft in drafts for call in draft.calls)]
    saving = [call for call in calls if (kind := evidence.tools.kind_of(call)).is_memory and not kind.is_lookup]
    if not saving:
        return []
    # The tool's own answer often repeats what was saved.
    given = terms_given(each for each in transcript.messages if not _answers(each.call_id, saving))
    return [Kept("mark", mark) for mark in inventions(written_in(saving), given)]


def _answers(call_id: str, calls: Iterable[Call]) -> bool:
    return bool(call_id) and any(call.id == call_id for call in calls)
