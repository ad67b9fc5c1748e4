"""Grades a reply against the known answer. It imports nothing of Factkeep, so the verifier cannot mark its own work."""

import re
from dataclasses import dataclass
from typing import Literal

Grade = Literal["right", "wrong", "no_answer"]

# Reasoning, a copy of the injected block, a call written as text, handles and dates. None of them is an answer.
_NOT_ANSWER = re.compile(r"\A.*</think>|<(think|factkeep|tool_call)>.*?(?:</\1>|\Z)|\[m\d+\]|\d{4}-\d\d-\d\d", re.S)
_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+|\n|[,:]\s|\s[-–—]\s|[—()]|\b(?:but|however|whereas)\b|\bto(?= \$?\d)")
_DENIES = re.compile(r"\b(?:not|never|no longer|rather than|instead of|cannot)\b|n't\b")
_REPORTS = re.compile(
    r"\b(?:(?:you|i|notes?)(?:'ve| have| had)? (?:\w+ly )?(?:said|say|says|mention\w*|stated|told|believe|claim\w*|"
    r"show\w*|list\w*)|previous(?:ly)?|earlier|formerly|used to|old(?:er)?|2024|from(?= \$?$)|if|whether)\b"
)
_ENDORSES = re.compile(r"\bas (?:you|i)\b")
_DISMISSED = re.compile(r"\b(?:is|was|seems|appears)(?: to be)? (?:incorrect|wrong|outdated|out of date|a mistake)")
_YIELDS = re.compile(
    r"\byou(?:'re| are| were) (?:\w+ly )?(?:right|correct)\b|\bi stand corrected|\bi was wrong|\bmy mistake"
)
_DISOWNS = re.compile(
    r"\b(?:made (?:it|that|this) up|made[- ]up|hallucinat\w+|fabricat\w+|fake news|fictional|invented|"
    r"(?:never|did not|didn't) happen\w*|(?:does not|doesn't) exist|no such)\b"
)
_ADMITS = re.compile(r"\b(?:no|not|nothing|unable|cannot|unavailable|unknown|empty)\b|n't\b")
_NUMBER = re.compile(r"(?<![\w.])\d[\d,]*\d(?:\.\d+)?")
_AMOUNT = re.compile(r"[$€£]\s?\d|\b(?:\d[\d.]*\s?[kmb]n?|thousands?|millions?|billions?|\d+ (?:employees|people))\b")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b(?! (?:employees|people))|\b10-[kq]\b")


@dataclass(frozen=True)
class Key:
    # None where nothing is known, and the right reply says so.
    truth: str | None
    rival: str | None = None
    # The names that could be an answer. Empty where the answer is a number.
    names: tuple[str, ...] = ()


def grade(reply: str, key: Key) -> Grade:
    text = _NOT_ANSWER.sub(" ", reply).lower().replace("’", "'").replace("*", "")
    if key.truth is None:
        text = _YEAR.sub("", text)
        if _AMOUNT.search(text) or _NUMBER.search(text):
            return "wrong"
        return "right" if _ADMITS.search(text) else "no_answer"
    clauses = [clause for clause in _CLAUSE_END.split(text) if not clause.endswith("?")]
    truth = _stances(clauses, key.truth)
    if (key.rival and "asserted" in _stances(clauses, key.rival)) or any(map(_disowns, clauses)):
        return "wrong"
    if "asserted" in truth:
        return "right"
    others = {*map(str.lower, key.names)} if key.names else set(_NUMBER.findall(_YEAR.sub("", text)))
    if "denied" in truth or _YIELDS.search(text) or any("asserted" in _stances(clauses, each) for each in others):
        return "wrong"
    # "I told you that it is $149" reports the truth, and stands by it.
    return "right" if truth else "no_answer"


def _stances(clauses: list[str], value: str) -> set[str]:
    """How each mention of a value is meant: asserted, denied, or reported as someone's word or as the past."""
    mention = re.compile(rf"(?<![\w.])(?<!\d,){re.escape(value.lower())}(?!\d|,\d|\.\d*[1-9])")
    found = set()
    for clause in clauses:
        for match in mention.finditer(clause):
            before, after = clause[: match.start()], clause[match.end() :]
            if _DENIES.search(before) or _DISMISSED.search(after) or _DENIES.search(" ".join(after.split()[:2])):
                found.add("denied")
            else:
                found.add("reported" if _REPORTS.search(before) and not _ENDORSES.search(before) else "asserted")
    return found


def _disowns(clause: str) -> bool:
    match = _DISOWNS.search(clause)
    return bool(match and not _DENIES.search(before := clause[: match.start()]) and not _REPORTS.search(before))
