"""Reads a user's own words: which sentences to keep as quotations, and which are claims about the world."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from factkeep.learning.hearsay import world_claims
from factkeep.learning.secrets import holds_secret, is_unsafe
from factkeep.learning.typed import stretches
from factkeep.text.clauses import supposes
from factkeep.text.ngrams import PERSONAL, as_typed

_MOST_QUOTES = 12
_MOST_HEARSAY = 3
# Most of what the classifier was shown is not personal, so it is shy.
_LIKELY = 0.35
# For a clause without the rest of its sentence.
_ALONE = 0.6
# To miss a fact costs less than to take someone else's for the user's.
_MAY_FRAME = 0.3
# A play ends learning for the rest of its conversation.
_SURE = 0.8

_PLAYS = re.compile(
    r"(?<!not )(?<!n't )(?<!never )\b(?:role[- ]?play\w*|in character|let'?s (?:pretend|play|imagine)"
    r"|pretend (?:that )?(?:I|we)\b|I(?:'ll| will) (?:play|be) (?:the|an?)\b|text adventure|dungeon master)",
    re.I,
)
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|we|our)\b", re.I)
# Where a second clause with a subject of its own begins.
_JOINT = re.compile(r"(?:,? and|,? but|;) (?=(?:i|im|ive|my|we|our|the)\b)", re.I)
_PAUSE = re.compile(r"[,;] | [—–-] | (?=\()")


class Quote(NamedTuple):
    text: str
    # It goes on from the user's previous message, and says too little without it.
    leans: bool = False


@dataclass(frozen=True, slots=True)
class Speech:
    quotes: tuple[Quote, ...] = ()
    hearsay: tuple[str, ...] = ()
    # Sentences in the first person that were not kept, for the extractor.
    unread: tuple[str, ...] = ()
    starts_play: bool = False


def starts_play(text: str) -> bool:
    """Whether "I" stands for a character from here on."""
    return any(map(_PLAYS.search, (text, as_typed(text)[0])))


def hear(message: str, replies: Sequence[str] = ()) -> Speech:
    """A sentence pasted from one of the earlier `replies` is still the model's."""
    quotes: list[Quote] = []
    hearsay: list[str] = []
    unread: list[str] = []
    runs = stretches(message)
    for at, run in enumerate(runs):
        odds = [PERSONAL(*as_typed(sentence)) for sentence in run]
        if any(each["play"] >= _SURE for each in odds):
            return Speech(starts_play=True)
        before = ""
        for sentence, odd in zip(_in_earnest(run, odds, at + 1 < len(runs)), odds, strict=False):
            if len(sentence.split()) > 2 and any(sentence in reply for reply in replies):
                continue
            if _tells_of_own(sentence, odd) or holds_secret(sentence):
                _keep(quotes, sentence, before, odd["leans"] > odd["own"])
            else:
                hearsay += world_claims(sentence)
                is_question = sentence.endswith("?") and "," not in sentence
                unread += [sentence] if _FIRST_PERSON.search(sentence) and not is_question else []
            before = sentence
    if (hearsay or unread) and holds_secret(message):
        hearsay, unread = [], []
    return Speech(tuple(dict.fromkeys(quotes))[:_MOST_QUOTES], tuple(hearsay[:_MOST_HEARSAY]), tuple(unread))


def _in_earnest(run: Sequence[str], odds: Sequence[dict[str, float]], is_followed: bool) -> Iterator[str]:
    """The sentences up to the first that makes the others a text to work on, or a supposition."""
    for at, (sentence, odd) in enumerate(zip(run, odds, strict=True)):
        lead, colon, _ = sentence.partition(": ")
        if sentence.endswith(",") and " " in sentence and at + 1 < len(run):
            # A letter's greeting or its close.
            return
        if odd["frame"] >= _MAY_FRAME or (colon and PERSONAL(*as_typed(f"{lead}:"))["frame"] >= _MAY_FRAME):
            # With nothing after it, as in "Translate that", it means what came before.
            yield from run[:at] if colon or is_followed or at + 1 < len(run) else ()
            return
        if supposes(sentence):
            first = _PAUSE.split(sentence)[0]
            yield from run[:at]
            yield from [first] if not supposes(first) and first != sentence and _is_own(first) else ()
            return
    yield from run


def _keep(quotes: list[Quote], sentence: str, before: str, leans: bool) -> None:
    if leans and before and not is_unsafe(both := f"{before} {sentence}"):
        # "What do I get my sister? She's vegan." is one thought.
        if quotes and before.endswith(quotes[-1].text):
            last = quotes.pop()
            quotes.append(Quote(f"{last.text} {sentence}", last.leans))
            return
        if not _is_aside(before):
            quotes += [Quote(both)] if _FIRST_PERSON.search(before) else []
            return
    # After a secret, "it's really ..." is the secret again.
    if not (leans and holds_secret(before)):
        quotes += [Quote(part, leans) for part in _facts_in(sentence)]


def _facts_in(sentence: str) -> list[str]:
    """Whole, unless it holds what must not be kept, or two facts of which one may change without the other."""
    parts = _JOINT.split(sentence)
    if is_unsafe(sentence):
        safe = [part for part in map(_safe_start, parts) if part and part != sentence and _is_own(part)]
        return safe or ([] if holds_secret(sentence) else [sentence])
    own = [part for part in parts if _is_surely_own(part)] if len(parts) > 1 else []
    return own if own and all(part in own or any(world_claims(part)) for part in parts) else [sentence]


def _safe_start(text: str) -> str:
    """A secret may run on past a comma, so nothing after its start is safe."""
    start = 0
    for end in (*(pause.start() for pause in _PAUSE.finditer(text)), len(text)):
        if is_unsafe(text[:end]):
            break
        start = end
    return text[:start]


def _is_aside(sentence: str) -> bool:
    """Too short to say who is meant, as "Oops." is."""
    return len(sentence.split()) <= 3


def _is_own(text: str) -> bool:
    return _tells_of_own(text, PERSONAL(*as_typed(text)))


def _tells_of_own(sentence: str, odds: dict[str, float]) -> bool:
    """A long request can drown the fact before it, so the first clause is also read alone."""
    first = _PAUSE.split(_JOINT.split(sentence)[0])[0]
    if odds["own"] + odds["leans"] >= _LIKELY:
        return True
    return first != sentence and bool(_FIRST_PERSON.search(first)) and _is_surely_own(first)


def _is_surely_own(clause: str) -> bool:
    return PERSONAL(*as_typed(clause))["own"] >= _ALONE
