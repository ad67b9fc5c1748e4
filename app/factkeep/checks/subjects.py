"""Whether a clause and a fact speak of the same thing.

Entailment models assume that they do, so this decides what a model is ever asked.
"""

import re
from typing import Literal

from factkeep.evidence.fact import Fact
from factkeep.language.clauses import Clause
from factkeep.language.phrase import USER
from factkeep.language.words import terms

Mention = Literal["named", "implied", "partial"]

# Words that carry a value or stand for a subject without saying which attribute or subject is meant.
LIGHT = terms(
    """come take get go make last run hold stand set use need pay look work see find one thing time user total current
    standard regular normal usual typical flat simple great good nice fine available option amount number value
    plan product item service company offer include provide list give rate generous"""
)
_PRONOUN = re.compile(
    r"^(?:it|they|he|she|this|that)(?='s|'re| (?:is|was|has|are|were|does|do|will|can|\w+s|\w+ed)\b)", re.I
)
_POSSESSIVE = re.compile(r"^(?:its|their|his|her)\b", re.I)
_SECOND_PERSON = [
    (re.compile(pattern, re.I), third)
    for pattern, third in (
        (r"\byou(?:'re| are)\b", "the user is"),
        (r"\byou(?:'ve| have)\b", "the user has"),
        (r"\byou don't\b", "the user doesn't"),
        (r"\byou do\b", "the user does"),
        (r"\byour\b", "the user's"),
        (r"\byou (live|work|speak|like|love|prefer|own|keep|play|want|drive|use|grow|eat)\b", r"the user \1s"),
        (r"\byou\b", "the user"),
    )
]


def anchor(fact: Fact) -> frozenset[str]:
    """The terms that say what a fact is about."""
    if fact.about_terms:
        return fact.about_terms
    if USER in fact.subject:
        return frozenset({USER})
    return (fact.names & fact.subject) or fact.names or fact.subject


def mention(clause: Clause, fact: Fact) -> Mention | None:
    """How the clause refers to the fact's subject, if it does."""
    wanted = anchor(fact)
    if not wanted:
        return None
    missing = wanted - clause.words
    if not missing:
        return "named"
    # "The Tidewell Team plan" shares a word with "the Tidewell Studio plan" and is another thing.
    if (clause.names & clause.subject) - fact.keys:
        return None
    referred = missing != wanted and bool((wanted - missing) - LIGHT)
    for phrase in clause.context:
        if phrase.words & missing:
            missing, referred = missing - phrase.words, True
        elif not referred and (phrase.names & phrase.subject) - fact.keys:
            return None
        if not missing:
            return "implied"
    return "partial" if referred else None


def as_hypothesis(text: str, fact: Fact) -> str:
    """A clause in words that a model can compare with the fact: pronouns are given their subject."""
    if USER in fact.keys:
        for pattern, third in _SECOND_PERSON:
            text = pattern.sub(third, text)
    subject = fact.about or (fact.text[: fact.tokens[fact.verb_at].start].strip() if fact.verb_at is not None else "")
    if subject and len(subject) <= 60 and USER not in fact.keys:
        text = _POSSESSIVE.sub(lambda _: f"{subject}'s", _PRONOUN.sub(lambda _: subject, text))
    text = text[:1].upper() + text[1:]
    return text if text.endswith((".", "!")) else f"{text}."
