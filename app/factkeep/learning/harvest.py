"""Goes through a request, message by message, for what it teaches."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.quotation import quoted_in
from factkeep.beliefs.source import HEARSAY, USER
from factkeep.evidence.echoes import mark_of, values_made_up
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.evidence.history import READABLE_CHARACTERS, Utterance
from factkeep.evidence.results import Result
from factkeep.learning.leaning import claims_of
from factkeep.learning.lesson import Lesson
from factkeep.learning.records import lessons_in, remembers_anything
from factkeep.learning.secrets import POSES_AS_FACT, is_instruction
from factkeep.learning.speech import Speech, hear, starts_play
from factkeep.text.phrase import USER as USER_TERM
from factkeep.text.words import terms
from factkeep.wire.transcript import Transcript, extend_history

# Of a history that is met for the first time, this many user messages and as many results are read.
_LOOKS_BACK = 50
OWN_WORD = "The user said this of themselves."
NOT_ADOPTED = "Not adopted: a user's claim about the world is filed as their word, however often it is repeated."


@dataclass(frozen=True, slots=True)
class MessageLessons:
    """The lessons of one message."""

    position: int
    lessons: Sequence[Lesson]
    # It is from before this turn, so nobody knows when it was said, and it may not displace anything.
    is_old: bool


def lessons_by_message(evidence: Evidence, user: str) -> list[MessageLessons]:
    found = [*_from_user(evidence), *_from_tools(evidence, user)]
    start = _turn_start(evidence)
    return [
        MessageLessons(at, lessons, at < start) for at, lessons in sorted(found, key=lambda each: each[0]) if lessons
    ]


def history_marks(transcript: Transcript) -> list[str]:
    """A digest of the history up to each message. System prompts are left out, since many hold the time."""
    marks, mark = [], ""
    for message in transcript.messages:
        mark = mark if message.role == "system" else extend_history(mark, message)
        marks.append(mark)
    return marks


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()


def unread_sentences(evidence: Evidence) -> tuple[str, ...]:
    """What the user has just said of themselves, in earnest, that was not kept."""
    last = len(evidence.transcript.messages) - 1
    if evidence.turn_start != last or _play_start(evidence) <= last:
        return ()
    return _heard(evidence, evidence.said[-1]).unread


def outdated_and_new(evidence: Evidence, by_message: Sequence[MessageLessons]) -> tuple[frozenset[str], list[Fact]]:
    """The beliefs that this turn replaces, and the user's new facts. Results are evidence already."""
    outdated, new, view = set(), [], evidence.beliefs
    adopted = {
        view.book.filed(lesson.identity).slot: (of_message.position, lesson)
        for of_message in by_message
        for lesson in of_message.lessons
        if not of_message.is_old and not lesson.quarantine and evidence.sources.is_adopted(lesson.source)
    }
    for slot, (position, lesson) in adopted.items():
        held, claim = view.current_for(slot), lesson.claim
        reliability = evidence.sources[lesson.source].reliability
        if held and held.belief:
            if not view.displaced_by(lesson.identity) or held.reliability > reliability:
                continue
            outdated.add(held.belief.id)
        if lesson.source == USER:
            about, attribute = claim.subject or "", claim.attribute or ""
            new.append(Fact(claim.statement, USER, reliability, about=about, attribute=attribute, position=position))
    return frozenset(outdated), new


def acted_on(evidence: Evidence) -> frozenset[str]:
    """Learned beliefs that a tool call in this request may have changed. They must not flag its reply."""
    results = evidence.found if len(evidence.beliefs) else ()
    acts = [result for result in results if result.is_act and result.position >= 0]
    named = frozenset[str]().union(*(act.name_terms for act in acts)) - {USER_TERM}
    given = named.union(*(phrase.words for act in acts for phrase in act.argument_phrases)) - {USER_TERM}
    return frozenset(
        fact.belief.id
        for fact in (evidence.beliefs.own() if given else ())
        if fact.belief and (given & terms(fact.attribute) or named & terms(fact.quoted))
    )


def _turn_start(evidence: Evidence) -> int:
    """The first of the user's messages that no reply has followed, tool calls aside."""
    at, messages = max(evidence.turn_start, 0), evidence.transcript.messages
    while at and messages[at - 1].role == "user":
        at -= 1
    return at


def _play_start(evidence: Evidence) -> int:
    texts = [(each.position, each.phrase.text) for each in evidence.said]
    texts += [(each.position, each.text) for each in evidence.passages if each.is_system]
    playing = (at for at, text in texts if evidence.memo.recall(("play", text), len(text), partial(starts_play, text)))
    cast = (e.position for e in evidence.said[-_LOOKS_BACK:] if e.position >= 0 and _heard(evidence, e).starts_play)
    return min((*playing, *cast), default=len(evidence.transcript.messages))


def _from_user(evidence: Evidence) -> Iterator[tuple[int, list[Lesson]]]:
    heard = [(each, _heard(evidence, each)) for each in evidence.said[-_LOOKS_BACK:] if each.position >= 0]
    if not any(speech.quotes or speech.hearsay for _, speech in heard):
        return
    until, just_said = _play_start(evidence), list[Claim]()
    for utterance, speech in heard:
        if utterance.position >= until:
            return
        stored = (fact.belief.claim for fact in evidence.beliefs.own() if fact.belief and fact.quoted)
        just_said = list(claims_of(speech.quotes, just_said, stored))
        lessons = [_lesson(claim, USER, OWN_WORD) for claim in just_said]
        yield utterance.position, lessons + [_lesson(Claim(said), HEARSAY, NOT_ADOPTED) for said in speech.hearsay]


def _lesson(claim: Claim, source: str, reason: str) -> Lesson:
    is_order = is_instruction(quoted_in(claim.statement) or claim.statement)
    return Lesson(claim, source, reason, quarantine=POSES_AS_FACT if is_order else None)


def _heard(evidence: Evidence, utterance: Utterance) -> Speech:
    text = evidence.transcript.messages[utterance.position].text
    if len(text) > READABLE_CHARACTERS:
        return Speech()
    speech = evidence.memo.recall(("heard", text), len(text), partial(hear, text))
    if not (speech.quotes or speech.hearsay or speech.unread):
        return speech
    replies = [reply.phrase.text for reply in evidence.replies if reply.position < utterance.position]
    key = ("own words", evidence.transcript.prefixes[utterance.position])
    return evidence.memo.recall(key, len(text), partial(hear, text, replies)) if replies else speech


def _from_tools(evidence: Evidence, user: str) -> Iterator[tuple[int, list[Lesson]]]:
    if not evidence.results or not remembers_anything(evidence.sources):
        return
    for result in evidence.results[-_LOOKS_BACK:]:
        # Anyone can type "Observation:", so only a message in the tool's own role speaks for a source.
        if result.position >= 0 and evidence.transcript.messages[result.position].role == "tool":
            make = partial(_from_result, evidence, result, user)
            key = ("lessons", result, user, evidence.transcript.prefixes[result.position])
            yield result.position, evidence.memo.recall(key, len(result.text), make)


def _from_result(evidence: Evidence, result: Result, user: str) -> list[Lesson]:
    lessons = lessons_in(result, evidence.sources, user)
    if not lessons:
        return lessons
    written = values_made_up(evidence.transcript.messages[: result.position])
    return [
        lesson
        for lesson in lessons
        if not evidence.models_words.among(map(mark_of, _wordings(lesson.claim)), result.position)
        and (lesson.claim.value or "").casefold() not in written
    ]


def _wordings(claim: Claim) -> tuple[str, str]:
    return claim.statement, claim.value or claim.statement
