"""Finds the obligations that a reply takes on, and those that it meets. No I/O."""

import re
from collections.abc import Iterator, Sequence

from factkeep.beliefs.obligation import Kind, Obligation
from factkeep.text.phrase import Phrase
from factkeep.text.reading import words_of
from factkeep.text.segment import sentences
from factkeep.text.words import terms
from factkeep.verifier.subjects import LIGHT
from factkeep.verifier.verification import Verification
from factkeep.verifier.work import report_in

_LONGEST = 400
_IN_EARNEST = ("asserted", "directive")
_FUTURE = re.compile(r"'ll |will |going to ")
_WILL_TELL = r"(?:get back to you|find out|look into (?:it|that|this)|follow up|circle back|let you know)"
_TELLS_LATER = re.compile(_WILL_TELL, re.I)
_PUTS_OFF = re.compile(
    r"\b(?:I|we)(?:'ll| will) (?:have to |need to )?(?:\w+ and )?"
    r"(?:get back to you|find out|look into (?:it|that|this))"
    r"|\b(?:I|we) (?:do not|don't|cannot|can't) (?:know|have|say|confirm|answer|tell)\b[^.!?]{0,60}\byet\b",
    re.I,
)
_NO_TOPIC = LIGHT | terms(
    """get back find look follow circle know tell tomorrow tonight later soon next week morning day hour minute end
    long old far happen"""
)


def taken_on(verification: Verification, shown: str, calls_tools: bool) -> Iterator[tuple[Kind, str]]:
    """`shown` is the part of the reply that reached the caller."""
    shown = shown.replace("’", "'")
    for sentence in map(words_of, sentences(shown)) if _FUTURE.search(shown) else ():
        is_said = any(each.text in sentence for each in verification.said_so_far if each.mood in _IN_EARNEST)
        if is_said and _reports(sentence, "promised"):
            yield "promise", sentence[:_LONGEST]
    # With a tool call, "I'll find out" is happening now.
    if not calls_tools and _puts_off(verification, shown):
        asked = [each for each in sentences(verification.evidence.conversation[0].text[-2000:]) if each.endswith("?")]
        if asked and _topic(asked[-1]):
            yield "question", asked[-1][-_LONGEST:]


def met(owed: Sequence[Obligation], verification: Verification, shown: str) -> list[Obligation]:
    """For a reply with no findings. The model's word alone closes nothing: it takes evidence, or a tool's success."""
    if not owed or not (verification.grounds or verification.evidence.this_turn):
        return []
    told = (
        []
        if _puts_off(verification, shown.replace("’", "'"))
        else [each for each in owed if _is_answered(each, verification)]
    )
    # "I'll get back to you" is about the question that it was said to.
    answered = {each.exchange_id for each in told if each.kind == "question"}
    return [
        each
        for each in owed
        if each in told
        or (each.exchange_id in answered and _TELLS_LATER.search(each.text))
        or (each.kind == "promise" and _is_done(each, verification))
    ]


def _puts_off(verification: Verification, shown: str) -> bool:
    if (
        not ("yet" in shown or _FUTURE.search(shown))
        or not _PUTS_OFF.search(shown)
        or not verification.evidence.conversation
    ):
        return False
    return any(
        each.mood not in ("fiction", "reported") and _PUTS_OFF.search(each.text) for each in verification.said_so_far
    )


def _topic(text: str) -> frozenset[str]:
    return Phrase(text).terms - _NO_TOPIC


def _is_answered(obligation: Obligation, verification: Verification) -> bool:
    if obligation.kind == "promise" and not _TELLS_LATER.search(obligation.text):
        return False
    topic = _topic(obligation.text)
    asked = frozenset().union(
        *(each.words for result in verification.evidence.this_turn for each in result.argument_phrases)
    )
    return bool(topic) and any(
        topic <= fact.keys | (frozenset() if fact.belief else asked) for fact in verification.grounds
    )


def _is_done(promise: Obligation, verification: Verification) -> bool:
    """A call went through, and the reply reports work in the promise's own words. Its verb may be another."""
    topic = _topic(promise.text)
    if not any(each.is_act and each.outcome == "found" for each in verification.evidence.this_turn):
        return False
    shared = (topic & clause.words for clause in verification.said_so_far if _reports(clause.text, "done"))
    return any(len(words) >= max(2, len(topic) - 1) for words in shared)


def _reports(text: str, kind: str) -> bool:
    report = report_in(text)
    return report.kind == kind and report.probability >= 0.5
