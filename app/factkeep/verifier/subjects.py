"""Whether a clause and a fact name the same thing, as the exact comparison of values needs to know."""

import re
from typing import Literal

from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause
from factkeep.text.phrase import USER
from factkeep.text.words import terms

Mention = Literal["named", "implied", "partial"]

# Words that carry a value or stand for a subject without saying which attribute or subject is meant.
LIGHT = terms(
    """come take get go make last run hold stand set use need pay look work see find one thing time user total current
    standard regular normal usual typical flat simple great good nice fine available option amount number value
    plan product item service company offer include provide list give rate"""
)
# A rule for these is told to a user as a rule for "you".
ROLES = terms(
    "customer employee member guest tenant user subscriber passenger patient student resident staff client visitor"
)
_GENERAL = re.compile(
    r"\b(?:typically|usually|generally|in general|general (?:tip|rule|guide|knowledge|advice)|by default|common"
    r"|normally|commonly|often|tends? to|as a rule|rule of thumb|most (?:\w+s|people)"
    r"|many (?:\w+ )?\w+s|for (?:reference|comparison|context)|is considered|guidelines?|can take|as far as I know"
    r"|from memory)\b",
    re.I,
)


def is_general_remark(clause: Clause) -> bool:
    """Whether the clause is offered as common knowledge or a rule of thumb, and not as what a lookup showed."""
    # "As a general tip, ..." is a clause of its own, and covers the one after it.
    opening = (
        phrase
        for phrase in clause.context[:1]
        if isinstance(phrase, Clause) and not phrase.text.endswith((".", "!", "?"))
    )
    return any(_GENERAL.search(phrase.text) for phrase in (clause, *opening))


def anchor(fact: Fact) -> frozenset[str]:
    """The terms that say what a fact is about."""
    if fact.about_terms:
        return fact.about_terms
    if USER in fact.subject:
        return frozenset({USER})
    return (fact.names & fact.subject) or (fact.subject - LIGHT) or fact.names


def mention(clause: Clause, fact: Fact) -> Mention | None:
    """How the clause refers to the fact's subject, if it does."""
    wanted = anchor(fact)
    if not wanted:
        return None
    missing = wanted - clause.words
    if not missing:
        return "named"
    if USER in clause.words and missing <= ROLES:
        return "implied"
    if missing == wanted and not any(phrase.words & wanted for phrase in clause.context):
        return "implied" if _leaves_out_the_owner(clause, fact) else None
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


def _leaves_out_the_owner(clause: Clause, fact: Fact) -> bool:
    """In a firm's own app, "a day pass at Gritstone Hall" is just "a day pass", while no other name has come up."""
    if len(clause.words & fact.keys) < 2:
        return False
    common = fact.subject - fact.names - LIGHT
    return len(common) >= 2 and common <= clause.words and not any(phrase.names for phrase in (clause, *clause.context))
