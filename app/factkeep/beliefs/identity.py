"""Decides which claims are the same claim, and which are rivals.

A slot names one attribute of one subject, with its qualifiers. Where the words leave any
doubt, two claims get different slots, and both are kept.
"""

import hashlib
import re
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.dating import split_date
from factkeep.beliefs.plurality import HAPPENS_ONCE, PAST_FORM, attribute_has_many, is_one_of_several, sole_relation
from factkeep.beliefs.quotation import quoted_in
from factkeep.text.phrase import PRICE, Phrase
from factkeep.text.units import PERIOD_ADVERBS, PERIOD_WORD
from factkeep.text.value import Value, is_typed
from factkeep.text.words import plain, spaced, term, terms

_QUALIFIER = re.compile(
    r"\b(?:for|in|on|with|without|when|if|during|outside|inside|billed|after|before|from|to|at)\b(.*)", re.I
)
_PER = re.compile(rf"(?:\b(?:per|an?|each|every) |/ ?)({PERIOD_WORD})\b", re.I)
_PIECE = re.compile(r"[^\W_]+(?:['’][^\W_]+)*|[^\w\s.,;:!'’\"“”()-]|(?<=\w)-(?!\w)")
_DENIAL = re.compile(r"\b(?:(is|are|was|were|has|have|do|does|will)(?: not|n['’]t)|(can)(?:not|['’]t)|no longer)\b")
_NOT_PLAIN = re.compile(r"\b(?:some|many|if|when|unless|that|who|which|and|or)\b", re.I)
# A longer text makes many claims, and is the same only as itself.
_LONGEST_READ = 600
_ABSENT = re.compile(r"former |(?:false|0)$", re.I)
_FORMER = terms("former")
_IDLE = frozenset("a an the do does now currently still".split())
# Small words that change what is claimed.
_TELLING = frozenset(
    """before after until since over under up down off out all some only more less most other without if or not
    may might must should could would my our your his her their i we you""".split()
)
_JOINT = "~"
_SETTING = frozenset("in for at on during".split())


class Identity(NamedTuple):
    slot: str
    value_key: str
    # When the statement itself says that it became true.
    as_of: datetime | None = None


class Outline(NamedTuple):
    """A statement with its values set apart."""

    phrase: Phrase
    values: list[Value]
    about: frozenset[str]
    names: frozenset[str]
    periods: frozenset[str]
    tense: frozenset[str]
    is_one_of_several: bool


class _Reading(NamedTuple):
    about: set[str]
    value: str


def filed_under(claim: Claim, slot: str, is_dated: bool = False) -> Identity:
    """`slot` is that of the belief which the claim replaces, or "" for the claim's own."""
    identity = identify(claim, is_dated)
    if slot in ("", identity.slot):
        return identity
    # With no marked value, only its wording tells it from the belief that it replaces.
    key = _digest(identity.slot + identity.value_key) if _is_unmarked(identity.value_key) else identity.value_key
    return identity._replace(slot=slot, value_key=key)


def identify(claim: Claim, is_dated: bool = False) -> Identity:
    """`is_dated` says that a date comes with the claim, so that its tense adds nothing."""
    text = " ".join(claim.statement.split())
    if sentence := quoted_in(text):
        # Nothing is parsed out of it. Its value is all of it, so it can join the slot of a belief that it replaces.
        words = sentence.casefold().rstrip(".! ")
        return _identity(_Reading({f"quoted {words}"}, f"quoted {words}"), None)
    if len(text) > _LONGEST_READ and not claim.value:
        return _identity(_Reading({text.casefold()}, ""), None)
    if dated := split_date(text):
        rest = Phrase(dated.rest[:1].upper() + dated.rest[1:])
        # In "open since 1990" the date is all that is claimed.
        if reading := _valued(claim, rest, True) or (_by_wording(rest) if dated.word == "as of" else None):
            return _identity(reading, dated.as_of)
    statement = Phrase(text)
    return _identity(_valued(claim, statement, is_dated) or _by_wording(statement), None)


def key_of(value: Value) -> str:
    """The `value_key` of a claim that gives this value."""
    return _digest(_spelled(value))


def outline(text: str) -> Outline:
    phrase = Phrase(text[:_LONGEST_READ])
    values, rest = _typed(phrase), phrase.text
    for value in reversed(values):
        rest = f"{rest[: value.start]} {rest[value.end :]}"
    qualifiers = {each for value in values for each in _value_qualifiers(value, phrase)}
    # A floor and a ceiling can both be right.
    bounds = {value.hedge for value in values} - {"", "about"}
    return Outline(
        phrase,
        values,
        frozenset(_slot_words(Phrase(rest)) | bounds),
        phrase.names & phrase.subject,
        frozenset(each for each in qualifiers if each.startswith("per ")),
        frozenset(_tense(phrase)),
        len(values) == 1 and is_one_of_several(phrase, values[0]),
    )


def joined_key(slot: str, value_key: str) -> str:
    """The key of a claim that reads as `slot`, once that is joined to another."""
    return value_key if _JOINT in value_key else f"{slot}{_JOINT}{value_key}"


def joined_to(identity: Identity, slot: str | None) -> Identity:
    """`slot` is the one that the claim's own has been joined to, if any."""
    return identity._replace(slot=slot, value_key=joined_key(identity.slot, identity.value_key)) if slot else identity


def parted_key(value_key: str) -> tuple[str, str]:
    """Undoes `joined_key`. The slot is "" for a claim that is filed as it reads."""
    slot, _, own = value_key.rpartition(_JOINT)
    return slot, own


def is_same_value(one: str, other: str) -> bool:
    """For two keys in one slot."""
    return one == other or ((own := parted_key(one)[1]) == parted_key(other)[1] and not _is_unmarked(own))


def _is_unmarked(value_key: str) -> bool:
    """The key of a claim with no marked value says only whether it is denied."""
    return value_key in map(_digest, ("", "denied True", "denied False"))


def _identity(reading: _Reading, as_of: datetime | None) -> Identity:
    return Identity(_digest("\n".join(sorted(reading.about))), _digest(reading.value), as_of)


def _valued(claim: Claim, statement: Phrase, is_dated: bool) -> _Reading | None:
    if claim.subject and claim.attribute and claim.value:
        reading: _Reading | None = _from_fields(claim.subject, spaced(claim.attribute), Phrase(claim.value), statement)
    else:
        reading = _from_statement(statement)
        # A subject given alone may be all that tells "Price: $5" from another.
        if reading and claim.subject:
            reading.about.update(terms(claim.subject))
    if reading and not is_dated and not statement.terms & HAPPENS_ONCE:
        reading.about.update(_tense(statement))
    return reading


def _from_fields(subject: str, attribute: str, value: Phrase, statement: Phrase) -> _Reading:
    about = {*_field_words(subject), *_field_words(attribute)}
    given, typed = about | value.words, _typed(value)
    # The sentence's own verb is only another way to say the attribute.
    verb = {statement.tokens[statement.verb_at].term} if statement.verb_at is not None else set()
    if qualifier := _QUALIFIER.search(statement.text):
        about |= Phrase(qualifier[1]).terms - given - verb - {PRICE}
    about |= statement.names - given
    if statement.subject and not statement.subject & given:
        about |= statement.subject
    own = {(each.figures, each.dates, each.code) for each in typed}
    about |= {_spelled(each) for each in _typed(statement) if (each.figures, each.dates, each.code) not in own}
    # In "12 Elm Street" and "a 2019 Kia" the number is part of a name.
    if len(typed) == 1 and not (
        value.names and (typed[0].is_year or (typed[0].kind == "amount" and not typed[0].unit))
    ):
        same = (each for each in statement.values if each.figures and each.figures == typed[0].figures and each.unit)
        stated = next(same, typed[0])
        about |= _value_qualifiers(stated, statement) | _value_qualifiers(stated, value)
        beside = Phrase(value.replacing(typed[0], " ")).terms
        about |= beside - _FORMER
        key = " ".join((*(beside & _FORMER), _spelled(stated)))
        has_many = stated.kind != "amount" and attribute_has_many(attribute, statement)
    else:
        key, has_many = _wording(value.text), attribute_has_many(attribute, statement)
    is_denied = _denial(statement.text)[1] and not (value.negated or _ABSENT.match(value.text))
    if has_many or is_denied:
        # To deny one value says nothing against any other.
        return _Reading(about | {f"value {key}"}, f"denied {is_denied}")
    return _Reading(about, key)


def _from_statement(statement: Phrase) -> _Reading | None:
    typed = _typed(statement)
    if not typed:
        relation = sole_relation(statement)
        return _Reading(_slot_words(Phrase(relation[0])), _wording(relation[1])) if relation else None
    # Beside an amount, a date says which one is meant: revenue in 2025 is no rival of revenue in 2026.
    main = [value for value in typed if value.kind == "amount"] or typed
    is_hours = [value.kind for value in main] == ["time", "time"] and re.fullmatch(
        r" ?(?:[-–]|to|until) ?", statement.text[main[0].end : main[1].start]
    )
    if is_hours:
        main = [replace(main[0], end=main[1].end, code=f"{main[0].key} to {main[1].key}")]
    if len(main) != 1 or not statement.terms or statement.negated or is_one_of_several(statement, main[0]):
        return None
    rest = Phrase(statement.replacing(main[0], " "))
    return _Reading(
        _slot_words(rest) | _objects(statement, main[0]) | _value_qualifiers(main[0], statement), _spelled(main[0])
    )


def _by_wording(statement: Phrase) -> _Reading:
    """Nothing marks a value, so only a plain denial of the same words is a rival."""
    affirmed, is_denied = _denial(statement.text)
    return _Reading({_wording(affirmed)}, f"denied {is_denied}")


def _denial(text: str) -> tuple[str, bool]:
    """The text without a "not" that denies the whole of it, and whether there was one."""
    found = _DENIAL.search(text)
    if not found or _NOT_PLAIN.search(text, 0, found.start()):
        return text, False
    return text[: found.start()] + (found[1] or found[2] or "") + text[found.end() :], True


def _wording(text: str) -> str:
    """The words and values in order, less what differs between two spellings of one sentence."""
    pieces, at = [], 0
    for value in _typed(Phrase(text)):
        pieces += [*_words(text, at, value.start), f"{_spelled(value)}/{value.per}"]
        at = value.end
    return " ".join((*pieces, *_words(text, at, len(text)))) or text.casefold()


def _words(text: str, start: int, end: int) -> list[str]:
    words = []
    for found in _PIECE.finditer(text, start, end):
        word = plain(found[0])
        if word not in _IDLE or (found[0] == "A" and found.start()):
            words.append((term(found[0]) or {"has": "have"}.get(word, word)) + "ed" * bool(PAST_FORM.fullmatch(word)))
    return words


def _typed(phrase: Phrase) -> list[Value]:
    return list(filter(is_typed, phrase.values))


def _spelled(value: Value) -> str:
    return str(sorted(set(value.dates), key=str)) if value.dates else value.key


@lru_cache(maxsize=4096)
def _field_words(text: str) -> frozenset[str]:
    """A table gives one subject, and one attribute, many times over."""
    return frozenset(_slot_words(Phrase(text)))


def _slot_words(phrase: Phrase) -> set[str]:
    text, tokens = phrase.text, phrase.tokens
    # A single letter tells Plan A from Plan I, though "a" and "i" carry no topic elsewhere.
    words = {*phrase.terms, *re.findall(r"(?<=\w )[AI]\b|(?<=\w)[+#]+", text), *map(_spelled, _typed(phrase))}
    words |= {plain(token.text) for token in tokens} & _TELLING
    for at, token in enumerate(tokens):
        if (way := plain(token.text)) in ("from", "to", "than"):
            words |= {f"{way} {next((later.term for later in tokens[at + 1 :] if later.term), '')}"}
    # Oslo-Rome is not Rome-Oslo. The first word has a capital whatever it is.
    names = [token.term for token in tokens if token.term in phrase.names]
    return words | ({" ".join(names)} if len(names) > 1 else set())


def _objects(statement: Phrase, value: Value) -> set[str]:
    """What stands after the verb, so that "the tenant owes the agent" is not "the agent owes the tenant"."""
    if statement.verb_at is None:
        return set()
    found = set()
    for token in statement.tokens[statement.verb_at + 1 :]:
        if plain(token.text) in _SETTING:
            break
        if token.term and token.term != PRICE and not value.start <= token.start < value.end:
            found.add(f"object {token.term}")
    return found


def _tense(statement: Phrase) -> set[str]:
    """What was so, or will be, is no rival of what is."""
    if re.search(
        r"\b(?:was|were|had|used to|formerly|previously)\b|(?<!s )(?<!The )\bcost (?=[$€£\d])", statement.text
    ):
        return {"in the past"}
    return {"in the future"} if re.search(r"\bwill\b", statement.text) else set()


def _value_qualifiers(value: Value, phrase: Phrase) -> set[str]:
    adverbs = (PERIOD_ADVERBS.get(token.text.lower()) for token in phrase.tokens)
    periods = filter(None, (value.per, *adverbs, *map(str.lower, _PER.findall(phrase.text))))
    # A year and a day within it can both be right, as can a floor and a ceiling.
    kind = f"{'year' if value.is_year else value.kind} {value.unit} {value.hedge if value.hedge != 'about' else ''}"
    return {kind, *(f"per {period}" for period in periods), *([PRICE] if value.is_money else [])}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
