"""A short text with its terms, names, subject and values, each worked out when first asked for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from propcache.api import cached_property

from factkeep.pace import keep_time
from factkeep.text.moments import MONTHS, WEEKDAYS
from factkeep.text.units import PERIOD_ADVERBS, PERIOD_WORD
from factkeep.text.value import QUANTITIES, Value
from factkeep.text.values import find_values
from factkeep.text.words import AUXILIARIES, PREPOSITIONS, WORD, is_negated, plain, term, terms

PRICE, USER = term("price"), term("user")

_DETERMINERS = frozenset("a an the this that these those its their your our my his her no every each any all".split())
_PRONOUNS = frozenset("it they he she this that these those there which who".split())
_PERSONS = frozenset("i we you".split())
_COMMON_VERBS = frozenset(
    """cost take come go get make hold last run start begin end open close accept allow offer include contain require
    need charge pay weigh seat meet ship live work speak like prefer own use support give sell cover carry serve
    provide keep mean remain stay expire renew arrive leave depart employ play follow receive want love stand lie
    won lost held took gave got built began met left wrote sold bought paid sent made ran
    said became led grew""".split()
)
_CALENDAR = frozenset((*MONTHS, *WEEKDAYS, *(day + "s" for day in WEEKDAYS)))
_SEGMENT_BREAK = re.compile(r"[,;]\s|\s(?:and|or|but|plus|with|versus|vs\.?)\s")
_PERIOD = re.compile(rf"\bper (?:{PERIOD_WORD})\b|\b(?:{'|'.join(PERIOD_ADVERBS)})\b", re.I)
_NAMES_USER = re.compile(r"\b(?:[Yy]our?|[Mm]y)\b")
_PAST = re.compile(r"\b(?:was|were|had)\b")
_PRESENT = re.compile(r"\b(?:is|are|has|have|costs|now|currently)\b")


class Token(NamedTuple):
    text: str
    start: int
    term: str


class Phrase:
    def __init__(self, text: str) -> None:
        keep_time()
        self.text = text

    def __repr__(self) -> str:
        return f"Phrase({self.text!r})"

    @cached_property
    def values(self) -> tuple[Value, ...]:
        return find_values(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        """Every term, without parsing values: enough to look for related evidence."""
        return terms(self.text) | {USER} if _NAMES_USER.search(self.text) else terms(self.text)

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        """The words. Those inside an amount, a date or a time have no term."""
        spans = [(v.start, v.end) for v in self.values if v.kind in QUANTITIES or v.unit in ("url", "phone")]
        spans += [period.span() for period in _PERIOD.finditer(self.text)]
        hidden = {at for start, end in spans for at in range(start, end)}
        return tuple(
            Token(word[0], word.start(), "" if word.start() in hidden else term(word[0]))
            for word in WORD.finditer(self.text)
        )

    @cached_property
    def terms(self) -> frozenset[str]:
        """What the text is about, apart from its values."""
        return frozenset(token.term for token in self.tokens if token.term)

    @cached_property
    def names(self) -> frozenset[str]:
        """Terms written as proper names or identifiers."""
        tokens, found = self.tokens, set()
        for at, token in enumerate(tokens):
            if not token.term or plain(token.text) in _CALENDAR or token.term == USER:
                continue
            opens = at == 0 or self.text[tokens[at - 1].start : token.start].rstrip().endswith(
                (":", ".", "!", "?", '"', "“")
            )
            if (not token.text.isalpha() and any(map(str.isdigit, token.text))) or (
                not token.text.islower()
                and token.text.lower() != token.text
                and (not opens or self._looks_like_name(at))
            ):
                found.add(token.term)
        return frozenset(found)

    @cached_property
    def marks(self) -> frozenset[str]:
        """Its names and numbers."""
        return self.names | {word for word in self.words if word.isdigit()}

    def _looks_like_name(self, at: int) -> bool:
        """For a capital that opens a sentence, and so says nothing by itself."""
        word = self.tokens[at].text
        following = self.tokens[at + 1] if at + 1 < len(self.tokens) else None
        if not word[1:].islower() or word.endswith(("'s", "’s")):
            return True
        if following is None or word.endswith(("ing", "ed", "ly", "tion")):
            return False
        adjacent = self.text[self.tokens[at].start + len(word) : following.start] in (" ", " & ")
        named_next = following.text != "I" and not following.text.islower() and plain(word) not in _COMMON_VERBS
        singular_subject = at + 1 == self.verb_at and not word.endswith("s")
        return adjacent and (named_next or singular_subject)

    @cached_property
    def verb_at(self) -> int | None:
        """The token that is probably the main verb."""
        tokens, guess, depth = self.tokens, None, 0
        for at in range(1, len(tokens)):
            word, previous = tokens[at].text.replace("’", "'"), tokens[at - 1].text.lower().replace("’", "'")
            gap = self.text[tokens[at - 1].start : tokens[at].start]
            depth += gap.count("(") - gap.count(")")
            if depth > 0:
                continue
            if re.fullmatch(r"(?:it|that|there|he|she|here)'s|\w+'(?:re|ve|ll|m|d)", previous):
                return at
            if word in AUXILIARIES:
                return (
                    at
                    if guess is None or (at - guess <= 3 and tokens[at - 1].text not in ("and", "that", "which", "who"))
                    else guess
                )
            if guess is not None or not word.islower() or previous in _DETERMINERS or previous in PREPOSITIONS:
                continue
            is_inflected = word in _COMMON_VERBS or (
                word.endswith("s") and {word[:-1], word[:-2], word[:-3] + "y"} & _COMMON_VERBS
            )
            if previous in _PERSONS or previous in _PRONOUNS or is_inflected or (word.endswith("ed") and len(word) > 4):
                guess = at
        return guess if guess is not None else self._verb_by_shape()

    def _verb_by_shape(self) -> int | None:
        """In "Acme stores its data", a word in -s stands between a noun and the start of another."""
        for at, (before, word, after) in enumerate(zip(self.tokens, self.tokens[1:], self.tokens[2:], strict=False), 1):
            opens_object = (
                after.text in _DETERMINERS
                or after.text in PREPOSITIONS
                or not (after.text.islower() and before.text.islower())
            )
            if (
                before.term
                and word.term
                and word.text.islower()
                and word.text.endswith("s")
                and opens_object
                and after.text != "of"
            ):
                return at
        return None

    @cached_property
    def subject(self) -> frozenset[str]:
        """Terms before the verb or a label's colon. Empty where a pronoun or nothing stands there."""
        colon = self.text.find(": ")
        if self.verb_at is not None and not 0 <= colon < self.tokens[self.verb_at].start:
            head = self.tokens[: self.verb_at]
        elif self.verb_at is not None and self.text[colon + 2 :].startswith("The "):
            # "Manual: The radio is ..." is a whole sentence under a heading.
            head = tuple(token for token in self.tokens[: self.verb_at] if token.start > colon)
        elif colon >= 0:
            head = tuple(token for token in self.tokens if token.start < colon)
        else:
            return self.names
        outside = list(self._outside_brackets(head))
        about_user = any(plain(token.text) == "you" for token in outside)
        return frozenset(token.term for token in outside if token.term) | ({USER} if about_user else set())

    def _outside_brackets(self, tokens: tuple[Token, ...]) -> Iterator[Token]:
        depth = at = 0
        for token in tokens:
            depth += self.text.count("(", at, token.start) - self.text.count(")", at, token.start)
            at = token.start
            if not depth:
                yield token

    @cached_property
    def negated(self) -> bool:
        return is_negated(self.text)

    @cached_property
    def is_past(self) -> bool:
        return bool(_PAST.search(self.text)) and not _PRESENT.search(self.text)

    def terms_beside(self, value: Value) -> frozenset[str]:
        """The terms that belong with one value: in "a range of 70 km and a weight of 17 kg", not both nouns."""
        others = [other for other in self.values if other is not value and other.kind in QUANTITIES]
        breaks = [found.start() for found in _SEGMENT_BREAK.finditer(self.text)]
        before = max((other.end for other in others if other.end <= value.start), default=None)
        after = min((other.start for other in others if other.start >= value.end), default=None)
        start = 0 if before is None else min((at for at in breaks if before <= at < value.start), default=0)
        end = (
            len(self.text)
            if after is None
            else max((at for at in breaks if value.end <= at < after), default=len(self.text))
        )
        return frozenset(token.term for token in self.tokens if token.term and start <= token.start < end)

    def replacing(self, value: Value, text: str) -> str:
        return self.text[: value.start] + text + self.text[value.end :]
