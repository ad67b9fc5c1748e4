"""Reads a user's own words: facts about themselves, corrections, and claims about the world."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.source import HEARSAY, USER
from factkeep.evidence.echoes import quotes_a_chat
from factkeep.learning.hazards import POSES_AS_FACT, holds_secret, is_instruction
from factkeep.learning.lesson import Lesson
from factkeep.learning.personal import NAME, claims_in, is_ending, one_valued
from factkeep.text.clauses import asks_for_fiction, split_clauses, supposes
from factkeep.text.segment import Segmenter
from factkeep.text.words import terms

OWN_WORD = "The user said this of themselves."
NOT_ADOPTED = "Not adopted: a user's claim about the world is filed as their word, however often it is repeated."
_LONGEST_SENTENCE = 400
_MOST_HEARSAY = 3

_PLAYS = re.compile(
    r"(?<!not )(?<!n't )(?<!never )\b(?:role[- ]?play\w*|in character|let'?s (?:pretend|play|imagine)"
    r"|pretend (?:that )?(?:I|we)\b|I(?:'ll| will) (?:play|be) (?:the|an?)\b|text adventure|dungeon master)",
    re.I,
)
# The rest of such a message is material to work on, in whoever's voice.
_GIVES_TEXT = re.compile(
    r"\b(?:translat\w+|proofread|paraphrase|rephrase|reword|rewrite|grammar|grammatical\w*"
    r"|how (?:do|would) (?:I|you) say"
    r"|(?:this|following) (?:sentence|text|email|message|letter|review|riddle|puzzle)|just kidding|jk|only joking"
    r"|how (?:many|much) \w+ (?:do|will) I have)\b",
    re.I,
)
_HANDS_OVER = re.compile(
    r"\b(?:wrote|writes|says|said|sent|reads|asked|write|draft|edit|fix|example)\b[^.:]{0,60}:", re.I
)
_QUOTED = re.compile(r"[\"“«][^\"“”»]*(?:[\"”»]|$)|(?<!\w)['‘](?=\w).*?['’](?!\w)|`[^`]*`")
_BREAK = re.compile(
    r"[;!:]\s+|\s+[—–-]\s+|—|\s*[()]\s*|,?\s+(?=(?:but|so|because|though|although|which|since (?:I|my))\b)"
    r"|(?:,\s+and|,|\s+and)\s+(?=(?:I|i|im|my|we|our|he|she|it|they|you|what|how|any|can|could|do|is|please|pls|not|no"
    r"|just|everyone|thanks|call me|who|where|should|would|will|need|want|looking|write|give|tell|help"
    r"|suggest|loves|likes|is|has)\b)"
    r"|(?:,\s+and|,|\s+and)\s+(?=(?P<another>an? \w+ (?:called|named) ))"
    r"|(?:,\s+and|,|\s+and)\s+(?=(?P<verb>live|work|have|am|speak|drive|love|like|keep|own|play)\b)"
)
_LEAD_IN = re.compile(
    r"^(?:(?:and|but|so|because|since|as|though|although|also|oh|ah|hi|hey|hello|well|ok|okay|yes|yeah|no|nope|btw|fyi"
    r"|actually|sorry|oops|wait|anyway|now|these days|nowadays|by the way|for (?:context|the record|reference)|please"
    r"|just so you know|(?:remember|note|keep in mind|don't forget|you should know)(?: that)?|I told you|hi there"
    r"|correction|update)\b[,.]?\s+)+",
    re.I,
)
_UNREAL = re.compile(
    r"\b(?:if|unless|whether|say|says|said|thinks?|thought|claims?|told (?:me|him|her|them)|dream\w*|wish|lied?|maybe"
    r"|pretend\w*|someday|one day|in (?:the|my|this) (?:game|story|novel|book|play|campaign))\b",
    re.I,
)
_VALUE = rf"{NAME}|\S*\d[^\s,]*?"
_REPLACES = re.compile(
    rf"(?:\b(?:it's|it is|that's|I meant|make that|should (?:be|have been))) (?P<new>{_VALUE})"
    rf"(?:,? not (?P<old>{_VALUE}))?[.!]?$",
    re.I,
)
_OWNS_UP = re.compile(
    r"\b(?:I meant|typo|mistyped|misspoke|make that|correction|my mistake|oops|sorry|actually)\b", re.I
)
_PERSONAL = re.compile(r"\b(?:i|im|ive|me|my|mine|we|our|us|you|your|been)\b", re.I)
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|we|our)\b", re.I)
_SEVERAL_PARTS = re.compile(r"[,.;:!?)—–-]\s|[\n—]|\b(?:and|but|so)\b")
_POINTS_BACK = re.compile(r"(?:it|this|that|these|those|they|he|she|there|here|its|their|his|her|what|which)\b", re.I)


@dataclass(frozen=True, slots=True)
class Speech:
    lessons: tuple[Lesson, ...] = ()
    # "It's 241, not 214" as (new, old). The old value is empty where it is left unsaid.
    replacement: tuple[str, str] | None = None
    # Sentences in the first person that no rule could read, for the extractor.
    unread: tuple[str, ...] = ()

    @property
    def leans_on_earlier(self) -> bool:
        return bool(self.replacement) or any(is_ending(lesson.claim) for lesson in self.lessons)


def starts_play(text: str) -> bool:
    """Whether "I" stands for a character from here on."""
    return bool(_PLAYS.search(text))


def hear(words: str) -> Speech:
    # Most messages are one question about something else.
    is_question = words.endswith("?") and not _SEVERAL_PARTS.search(words)
    if is_question or _GIVES_TEXT.search(words) or quotes_a_chat(words):
        return Speech()
    own: list[Lesson] = []
    hearsay: list[Lesson] = []
    replacement, unread = None, []
    for sentence in _sincere_sentences(words):
        quarantine = POSES_AS_FACT if is_instruction(sentence) else None
        claims = [claim for clause in _clauses(sentence) if not holds_secret(clause) for claim in claims_in(clause)]
        own += [
            Lesson(claim, USER, OWN_WORD, quarantine=POSES_AS_FACT if is_instruction(claim.statement) else None)
            for claim in claims
        ]
        if claims or holds_secret(words):
            continue
        if (found := _REPLACES.search(sentence)) and (found["old"] or _OWNS_UP.search(words)):
            replacement = (found["new"], found["old"] or "")
        elif _FIRST_PERSON.search(sentence) and not (quarantine or "…" in sentence or _UNREAL.search(sentence)):
            unread += [] if sentence.endswith("?") and "," not in sentence else [sentence]
        hearsay += [Lesson(Claim(said), HEARSAY, NOT_ADOPTED, quarantine=quarantine) for said in world_claims(sentence)]
    return Speech((*own, *hearsay[:_MOST_HEARSAY]), replacement, tuple(unread))


def lessons_of(speech: Speech, held: Sequence[Claim], just_said: Sequence[Claim]) -> list[Lesson]:
    """What the words teach, given the user's facts so far and those of their previous message."""
    lessons = [lesson for lesson in speech.lessons if not is_ending(lesson.claim) or _ends_one_of(lesson.claim, held)]
    # "I work at Acme now, I left Initech" must not end what it has just begun.
    begun = {lesson.claim.attribute for lesson in lessons if not is_ending(lesson.claim)}
    lessons = [lesson for lesson in lessons if not (is_ending(lesson.claim) and lesson.claim.attribute in begun)]
    if speech.replacement:
        new, old = speech.replacement
        meant = {
            claim.attribute
            for claim in (held if old else just_said)
            if claim.attribute and claim.value and not is_ending(claim)
            if (claim.value.casefold() == old.casefold() if old else _shape(claim.value) == _shape(new))
        }
        if len(meant) == 1:
            lessons.append(Lesson(one_valued(meant.pop(), new), USER, "The user corrected their own earlier word."))
    return [
        replace(lesson, reason="The user said that this no longer holds.") if is_ending(lesson.claim) else lesson
        for lesson in lessons
    ]


def world_claims(sentence: str) -> Iterator[str]:
    """The clauses that state something definite and can be understood alone."""
    for clause in split_clauses(sentence):
        text = _LEAD_IN.sub("", re.sub(r", (?:just so you know|by the way|you know|btw|fyi)\W*$", "", clause.text))
        if clause.mood != "asserted" or clause.conditions or _PERSONAL.search(text) or _POINTS_BACK.match(text):
            continue
        verb = clause.tokens[clause.verb_at].text if clause.verb_at else ""
        is_finite = verb.endswith(("s", "ed")) or verb in ("are", "were", "have", "cost")
        if is_finite and (clause.names or clause.values) and len(text) <= 200 and "…" not in text:
            yield f"{text[0].upper()}{text[1:].rstrip('.!, ')}."


def _sincere_sentences(words: str) -> Iterator[str]:
    text = _QUOTED.sub("…", words).replace("’", "'")
    for span in Segmenter().advance(text, final=True):
        sentence = text[span.start : span.end].strip().removeprefix("- ")
        # Whatever follows may belong to the story or the supposition.
        if opening := _HANDS_OVER.search(sentence) or asks_for_fiction(sentence) or supposes(sentence):
            first = _BREAK.split(sentence, maxsplit=1)[0]
            if opening is True and first != sentence and not (asks_for_fiction(first) or supposes(first)):
                yield first
            return
        if span.kind not in ("code", "data") and len(sentence) <= _LONGEST_SENTENCE and not sentence.startswith(">"):
            yield sentence


def _clauses(sentence: str) -> Iterator[str]:
    start, subject, previous = 0, "", ""
    for found in (*_BREAK.finditer(sentence), None):
        clause = sentence[start : found.start() if found else None].strip()
        # "As a nurse, I ..." says what the speaker is. "As a nurse, what would you do?" casts the model.
        is_own_role = found and not start and re.search(r"\b(?:I|my|me)\b", sentence) and " you" not in sentence
        clause = _LEAD_IN.sub("", re.sub(r"^As (?=an? )", "I am ", clause) if is_own_role else clause)
        if _UNREAL.search(clause):
            return
        if "?" not in clause and "…" not in clause:
            clause = subject + re.sub(r"[^\w%+#]+$", "", clause)
            yield clause
            # An aside after the last comma: "We moved to Kendal, boxes everywhere".
            if ", " in clause and not claims_in(clause):
                yield clause.rpartition(", ")[0]
        previous = clause
        if found:
            start, subject = found.end(), ""
            if re.match(r"(?:i|we)\b", previous, re.I):
                subject = "I " if found["verb"] else "I have " if found["another"] and " have " in previous else ""


def _ends_one_of(ending: Claim, held: Sequence[Claim]) -> bool:
    """ "I don't live in Oslo" says nothing against living in Bergen."""
    denied = terms(ending.value or "") - terms("former")
    return any(
        claim.attribute == ending.attribute and not is_ending(claim) and denied <= terms(claim.value or "")
        for claim in held
    )


def _shape(value: str) -> tuple[bool, bool]:
    return any(map(str.isdigit, value)), any(map(str.isalpha, value))
