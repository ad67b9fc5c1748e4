"""Takes a statement from a document apart into provisions: each one value, or one thing that is or is not so.

Such a statement opens with the headings and labels that it stood under: "Returns > Sale items: Fees: ...".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from factkeep.text.clauses import split_clauses
from factkeep.text.phrase import PRICE, Phrase
from factkeep.text.segment import sentences
from factkeep.text.value import Value
from factkeep.text.words import WORD, term, terms

HEADING_JOINT = " > "

# Words that any rule may be told with, and that say nothing of which rule it is.
_IDLE = terms(
    """come take get go make hold use need see one thing time total flat simple available option offer include provide
    give receive allow able possible entitled eligible always otherwise non apply typically usually normally generally
    policy class type kind tier category user agent customer person passenger member guest employee client tenant
    subscriber resident visitor patient accept period window"""
)
_SAME = {
    term(word): term(group.split()[0])
    for group in """change modify alter amend edit; extra additional; remove delete drop; delivery shipping;
        standard regular""".split(";")
    for word in group.split()
}
_BUT_NOT = re.compile(r"\b(can|may) (\w+),? but not (\w+) ([^.;,]+)")
_MODAL = re.compile(r"\b(?:can(?:not)?|may|must|should|shall|will)\b")
_PRONOUN = re.compile(r"(?:which|that|who|it|they|this|these)\b", re.I)


@dataclass(frozen=True, slots=True)
class Provision:
    # In the document's words, with enough around it for a model to read.
    text: str
    # What it is about, and all that it says of that.
    topic: frozenset[str]
    core: frozenset[str]
    # The words of its "if" clauses; and of those before it, which it holds only under.
    conditions: frozenset[str]
    preconditions: frozenset[str]
    # The core and the conditions, with the headings, the labels and the rest of its clause.
    known: frozenset[str]
    negated: bool
    is_per_head: bool
    value: Value | None
    counts: tuple[str, ...]


def telling(found: frozenset[str]) -> frozenset[str]:
    return frozenset(_SAME.get(each, each) for each in found - _IDLE)


def has_heading(statement: str, subject: str) -> bool:
    opening = subject + (" " if subject.endswith("?") else ": ")
    return bool(subject) and (statement.startswith(opening) or HEADING_JOINT + opening in statement)


@lru_cache(maxsize=4096)
def provisions(statement: str, subject: str) -> tuple[Provision, ...]:
    headings, _, rest = statement.partition(subject + (" " if subject.endswith("?") else ": "))
    *labels, first = (parts := sentences(rest) or [rest])[0].split(": ")
    scope = telling(terms(" ".join((headings, subject, *labels))))
    topic = telling(Phrase(labels[-1] if labels else subject).terms)
    found: list[Provision] = []
    for sentence in (first, *parts[1:]):
        spelled_out = _BUT_NOT.sub(r"\1 \2 \4 but cannot \3 \4", sentence)
        for provision in _of_sentence(spelled_out, labels[-1] if labels else subject, scope, topic):
            found.append(provision)
            topic = provision.topic
    return tuple(found)


def counted(phrase: Phrase, value: Value) -> list[str]:
    """The terms of what a number counts, with the noun last: "free checked bag"."""
    following = re.match(r"(?:[ -][^\W\d_]+){1,3}", phrase.text[value.end :]) if value.noun else None
    words = list(takewhile(term, WORD.findall(following[0]))) if following else []
    plural = next((at for at, word in enumerate(words) if word.endswith("s")), len(words))
    return [term(word) for word in words[: plural + 1]]


def _of_sentence(sentence: str, label: str, scope: frozenset[str], topic: frozenset[str]) -> Iterator[Provision]:
    clauses = split_clauses(sentence)
    opening = list(takewhile(lambda clause: clause.mood == "condition", clauses))
    preconditions = telling(frozenset().union(*(clause.terms for clause in opening)))
    for at, clause in enumerate(clauses):
        if clause.mood == "condition":
            continue
        trailing = takewhile(lambda later: later.mood == "condition", clauses[at + 1 :])
        conditions = preconditions.union(*(telling(later.terms) for later in trailing))
        if at and clause.text.startswith("which"):
            # In "buy the travel insurance, which is $30", the last noun is meant.
            topic = telling(frozenset([token.term for token in clauses[at - 1].tokens if token.term][-2:])) or topic
        is_continued = bool(_PRONOUN.match(clause.text)) or clause.verb_at is None
        modal = _MODAL.search(clause.text)
        subject = terms(clause.text[: modal.start()]) & clause.terms if modal else clause.subject
        own = frozenset() if is_continued else telling(subject) - {PRICE}
        inherited = topic if _PRONOUN.match(clause.text) else frozenset()
        text = f"{label}: {sentence if at or conditions else clause.text}"
        is_per_head = bool(re.search(r"\b(?:each|per|times|every)\b", clause.text))
        typed = [value for value in clause.values if value.kind in ("amount", "date", "time")]
        shared = frozenset(token.term for token in clause.tokens if typed and token.start < typed[0].start) - {""}
        for value in (*typed,) or (None,):
            core = telling(clause.terms_beside(value) | shared if value else clause.terms) | inherited
            counts = counted(clause, value) if value else []
            about = telling(frozenset(counts[-1:])) or own or inherited or (core - {PRICE} or topic if value else own)
            known = scope | conditions | core
            yield Provision(
                text, about, core, conditions, preconditions, known, clause.negated, is_per_head, value, tuple(counts)
            )
        topic = own or topic
