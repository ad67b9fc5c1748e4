"""Decides which claims are the same claim, and which are rivals.

A slot names one attribute of one subject, with its qualifiers. Where the words leave any
doubt, two claims get different slots, and both are kept.
"""

import hashlib
import re
from typing import NamedTuple

from factkeep.beliefs.belief import Claim
from factkeep.language.phrase import PRICE, Phrase
from factkeep.language.relations import is_many_valued, split_relation
from factkeep.language.units import PERIOD_ADVERBS
from factkeep.language.value import Value
from factkeep.language.words import plain, term, terms

_QUALIFIER = re.compile(
    r"\b(?:for|in|on|with|without|when|if|during|outside|inside|billed|after|before|from|to|at)\b(.*)", re.I
)
_DATED = re.compile(
    r"^(?:as of|since|in|from) ([^,]{4,20}(?:, \d{4})?), |,? \(?(?:as of|since) ([^()]{4,20}?)\)?\.?$", re.I
)
_ASIDES = frozenset(map(term, "now currently costs".split()))


class Identity(NamedTuple):
    slot: str
    value_key: str


def identify(claim: Claim) -> Identity:
    statement = Phrase(split_date(claim.statement)[0])
    about, value = _from_fields(claim, statement) or _from_statement(statement)
    return Identity(_digest(" ".join(sorted(about))), _digest(value))


def split_date(statement: str) -> tuple[str, Value | None]:
    """A statement without the words that only say when it was true, and that date."""
    found = _DATED.search(statement)
    values = Phrase(found[1] or found[2]).values if found else ()
    if not found or len(values) != 1 or values[0].kind != "date" or values[0].text != (found[1] or found[2]):
        return statement, None
    rest = statement[: found.start()] + statement[found.end() :]
    # "In 2021, revenue was $4M" stays true for good, so there the year is part of the claim.
    is_history = found[0].lower().startswith("in ") and not re.search(r"\b(?:cost|priced?|fee|is|are|has)\b", rest)
    return (statement, None) if is_history else (rest, values[0])


def _from_fields(claim: Claim, statement: Phrase) -> tuple[set[str], str] | None:
    if not (claim.subject and claim.attribute and claim.value):
        return None
    value = Phrase(claim.value)
    about = set(_slot_words(claim.subject) | _slot_words(claim.attribute))
    given = about | value.words
    if qualifier := _QUALIFIER.search(statement.text):
        qualifying = Phrase(qualifier[1])
        # The sentence's own verb is only another way to say the attribute.
        verb = {statement.tokens[statement.verb_at].term} if statement.verb_at is not None else set()
        about |= qualifying.terms - given - verb - _ASIDES
        about |= {each.key for each in qualifying.values if each.kind == "date" and each.text not in claim.value}
    typed = [each for each in value.values if each.kind in ("amount", "date", "time")]
    if len(typed) == 1:
        stated = next((each for each in statement.values if each.figures == typed[0].figures and each.unit), typed[0])
        about |= _value_qualifiers(stated, statement) | {name for name in value.terms if name != typed[0].noun}
        key = stated.key
    else:
        key = " ".join(sorted(terms(claim.value))) or claim.value.casefold()
    if is_many_valued(claim.attribute) and not typed:
        return about | {key}, f"negated {statement.negated}"
    return about, key


def _from_statement(statement: Phrase) -> tuple[set[str], str]:
    typed = [
        value
        for value in statement.values
        if value.kind in ("amount", "date", "time") or value.unit in ("url", "email", "phone")
    ]
    amounts = [value for value in typed if value.kind == "amount"]
    # Beside an amount, a date says which one is meant: revenue in 2025 is no rival of revenue in 2026.
    main = amounts if amounts else typed
    if (
        len(main) == 1
        and statement.terms
        and not statement.negated
        and not (main[0].kind != "amount" and _is_event(statement))
    ):
        about = set(_slot_words(statement.replacing(main[0], " "))) | _value_qualifiers(main[0], statement)
        return about, main[0].key
    if not typed and (relation := split_relation(statement)):
        return set(_slot_words(relation[0])), " ".join(sorted(terms(relation[1])))
    # Nothing marks a value, so only a plain denial of the same words is a rival. Word order can change the meaning.
    ordered = [token.term or _kept(token.text) for token in statement.tokens]
    return {
        " ".join(filter(None, ordered)) or statement.text.casefold(),
        *(value.key for value in typed),
    }, f"negated {statement.negated}"


def _is_event(statement: Phrase) -> bool:
    """ "She visited on 3 May" does not rule out another visit. A founding or a birth happens once."""
    once = {term(word) for word in "founded born died built released launched".split()}
    verb = statement.tokens[statement.verb_at].text if statement.verb_at is not None else ""
    return (statement.is_past or verb.endswith("ed") or is_many_valued(statement.text)) and not statement.terms & once


def _kept(word: str) -> str:
    """Small words that change what is claimed."""
    return (
        plain(word)
        if plain(word)
        in ("from", "to", "before", "after", "over", "under", "all", "some", "only", "more", "less", "without")
        else ""
    )


def _slot_words(text: str) -> frozenset[str]:
    phrase = Phrase(text)
    # A single letter tells Plan A from Plan I, though "a" and "i" carry no topic elsewhere.
    letters = set(re.findall(r"(?<=\w )[AI]\b|(?<=\w)[+#]+", text))
    kept = {word for token in phrase.tokens if (word := _kept(token.text)) and word not in ("to",)}
    return frozenset(
        phrase.terms
        | letters
        | kept
        | {value.key for value in phrase.values if value.kind in ("amount", "date", "time")}
    )


def _value_qualifiers(value: Value, statement: Phrase) -> set[str]:
    adverbs = (PERIOD_ADVERBS.get(token.text.lower()) for token in statement.tokens)
    period = value.per or next(filter(None, adverbs), "")
    kind = f"{value.kind} {value.unit}" if value.unit or value.kind != "amount" else ""
    return set(filter(None, (kind, period and f"per {period}", PRICE if value.is_money else "")))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
