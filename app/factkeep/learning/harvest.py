"""Goes through a request, message by message, for what it teaches."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.source import USER
from factkeep.evidence.echoes import mark_of, values_made_up
from factkeep.evidence.evidence import Evidence, Utterance
from factkeep.evidence.fact import Fact
from factkeep.evidence.results import Result
from factkeep.learning.lesson import THE_USER, Lesson
from factkeep.learning.records import lessons_in, remembers_anything
from factkeep.learning.speech import Speech, hear, lessons_of, starts_play
from factkeep.text.phrase import USER as USER_TERM
from factkeep.text.segment import sentences
from factkeep.text.words import terms
from factkeep.wire.transcript import Transcript, extend_history

# Of a history that is met for the first time, this many user messages and as many results are read.
_LOOKS_BACK = 50
_CHANGE = re.compile(
    r"\b(?:now|actually|any ?more|no longer|changed?|moved?|moving|relocated|new|instead|quit|left|sold|switched"
    r"|stopped|started|correction|meant|wrong|typo|mistake|updated?|died|passed away|used to|these days)\b",
    re.I,
)
_SAME_TOPIC = {
    "residence": terms("move relocate home house address city"),
    "employer": terms("job company employer"),
    "job": terms("work career"),
    "diet": terms("eat meat fish"),
    "car": terms("car"),
}


@dataclass(frozen=True, slots=True)
class Teaching:
    """The lessons of one message."""

    position: int
    lessons: Sequence[Lesson]
    # It is from before this turn, so nobody knows when it was said, and it may not displace anything.
    is_old: bool


def teachings_in(evidence: Evidence, user: str) -> list[Teaching]:
    found = [*_from_user(evidence), *_from_tools(evidence, user)]
    start = _turn_start(evidence)
    return [Teaching(at, lessons, at < start) for at, lessons in sorted(found, key=lambda each: each[0]) if lessons]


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
    """What the user has just said of themselves, in earnest, that no rule could read."""
    last = len(evidence.transcript.messages) - 1
    if evidence.turn_start != last or _play_start(evidence) <= last:
        return ()
    return _heard(evidence, evidence.said[-1]).unread


def outdated_and_new(evidence: Evidence, teachings: Sequence[Teaching]) -> tuple[frozenset[str], list[Fact]]:
    """The beliefs that this turn replaces, and the user's new facts. Results are evidence already."""
    outdated, new = set(), []
    adopted = {
        lesson.identity.slot: (teaching.position, lesson)
        for teaching in teachings
        for lesson in teaching.lessons
        if not teaching.is_old and not lesson.quarantine and evidence.sources.is_adopted(lesson.source)
    }
    for slot, (position, lesson) in adopted.items():
        held, claim = evidence.beliefs.current_for(slot), lesson.claim
        reliability = evidence.sources[lesson.source].reliability
        if held and held.belief:
            if held.belief.value_key == lesson.identity.value_key or held.reliability > reliability:
                continue
            outdated.add(held.belief.id)
        if lesson.source == USER:
            about, attribute = claim.subject or "", claim.attribute or ""
            new.append(Fact(claim.statement, USER, reliability, about=about, attribute=attribute, position=position))
    return frozenset(outdated), new


def unsettled(evidence: Evidence) -> frozenset[str]:
    """Learned beliefs that this request seems to change, in a way that no rule reads. They must not flag its reply."""
    if not len(evidence.beliefs):
        return frozenset()
    changing = [each for each in evidence.said[-3:] if each.position >= 0 and _CHANGE.search(each.phrase.text)]
    understood = {lesson.claim.statement for each in changing for lesson in _heard(evidence, each).lessons}
    words = [
        sentence
        for each in changing
        for sentence in sentences(each.phrase.text)
        if not sentence.endswith("?") or (_CHANGE.search(sentence.partition(",")[0]) and "," in sentence)
    ]
    spoken = terms(" ".join(words)) - {USER_TERM}
    acts = [result for result in evidence.found if result.is_act and result.position >= 0]
    changed = frozenset().union(*(_topic(act) for act in acts)) - {USER_TERM}
    doubted = set()
    for fact in evidence.beliefs.own() if spoken or changed else ():
        is_users = fact.source == USER
        topic = fact.keys | _SAME_TOPIC.get(fact.attribute, frozenset())
        is_spoken_of = is_users and spoken & topic and fact.text not in understood
        is_acted_on = (is_users or evidence.sources[fact.source].tools) and changed & terms(fact.attribute)
        if is_spoken_of or is_acted_on:
            doubted.add(fact)
    return frozenset(fact.belief.id for fact in doubted if fact.belief)


def _topic(act: Result) -> frozenset[str]:
    return act.name_terms.union(*(phrase.words for phrase in act.argument_phrases))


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
    return min(playing, default=len(evidence.transcript.messages))


def _from_user(evidence: Evidence) -> Iterator[tuple[int, list[Lesson]]]:
    heard = [(each, _heard(evidence, each)) for each in evidence.said[-_LOOKS_BACK:] if each.position >= 0]
    if not any(speech.lessons or speech.replacement for _, speech in heard):
        return
    until = _play_start(evidence)
    held: dict[str, Claim] = {}
    if any(speech.leans_on_earlier for _, speech in heard):
        own = (fact.belief.claim for fact in evidence.beliefs.own() if fact.belief and fact.source == USER)
        held = {claim.attribute: claim for claim in own if claim.attribute and claim.subject == THE_USER}
    just_said: list[Claim] = []
    for utterance, speech in heard:
        if utterance.position >= until:
            return
        lessons = lessons_of(speech, list(held.values()), just_said)
        just_said = [lesson.claim for lesson in lessons if lesson.source == USER]
        held |= {claim.attribute: claim for claim in just_said if claim.attribute}
        yield utterance.position, lessons


def _heard(evidence: Evidence, utterance: Utterance) -> Speech:
    text = utterance.phrase.text
    # What is left of a long paste is its first and last line, and either may be the pasted author's.
    if "\n" in text and text not in evidence.transcript.messages[utterance.position].text:
        text = "\n".join(line for line in text.splitlines() if line.rstrip().endswith("?"))
    speech = evidence.memo.recall(("heard", text), len(text), partial(hear, text))
    if not (speech.lessons or speech.unread):
        return speech
    replies = [reply.phrase.text for reply in evidence.replies if reply.position < utterance.position]
    key = ("own words", text, evidence.transcript.prefixes[utterance.position])
    return evidence.memo.recall(key, len(text), partial(_without_echoes, speech, text, replies)) if replies else speech


def _without_echoes(speech: Speech, text: str, replies: Sequence[str]) -> Speech:
    """A sentence pasted from a reply is still the model's."""
    pasted = [each for each in sentences(text) if len(each.split()) > 2 and any(each in reply for reply in replies)]
    for sentence in pasted:
        text = text.replace(sentence, "")
    return hear(text) if pasted else speech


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
    marks, written = (
        evidence.models_words(result.position),
        values_made_up(evidence.transcript.messages[: result.position]),
    )
    return [
        lesson
        for lesson in lessons
        if marks.isdisjoint(map(mark_of, (lesson.claim.statement, lesson.claim.value or lesson.claim.statement)))
        and (lesson.claim.value or "").casefold() not in written
    ]
