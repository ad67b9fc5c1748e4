"""One piece of evidence, and an index that finds the pieces near a sentence."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, KeysView
from functools import lru_cache

from propcache.api import cached_property

from factkeep.beliefs.belief import Belief
from factkeep.beliefs.quotation import quoted_in
from factkeep.evidence.pieces import Piece, pieces_of
from factkeep.pace import keep_time
from factkeep.text.phrase import Phrase
from factkeep.text.segment import sentences
from factkeep.text.words import terms

_RULE = re.compile(
    r"\b(?:if|unless|otherwise|whether)\b|\b(?:you|agent|assistant) (?:should|must)\b|^(?:do not|don't|never|always"
    r"|please|you are|when)\b",
    re.I,
)
_ENDED = re.compile(r"\b(?:was|were)\b.*\buntil \w|\bused to (?:be|cost|have)\b")
# A term in more facts than this says too little to be worth visiting them all.
_COMMON = 2000
# What a search makes of terms in more facts than this is remembered: each row of a table asks for its columns again.
_FREQUENT = 32
_MOST_REMEMBERED = 128


@lru_cache(maxsize=1024)
def _terms_of_name(name: str) -> frozenset[str]:
    """All the fields of a record have one subject."""
    return terms(re.sub(r"\(.*?\)", "", name))


class Fact(Phrase):
    # In a passage or a result: what it stands under, its place there, and whether it says anything by itself.
    heading = ""
    line = 0
    is_content = True

    def __init__(
        self,
        text: str,
        source: str,
        reliability: float,
        *,
        about: str = "",
        attribute: str = "",
        belief: Belief | None = None,
        position: int = -1,
    ) -> None:
        super().__init__(text)
        self.source = source
        self.reliability = reliability
        # The subject and attribute, where they came apart from the text.
        self.about = about
        self.attribute = attribute
        self.belief = belief
        # The index of the message that holds it; -1 for a belief.
        self.position = position

    @classmethod
    def of(cls, belief: Belief) -> "Fact":
        claim, standing = belief.claim, belief.standing
        return cls(
            claim.statement,
            standing.source,
            standing.reliability,
            about=claim.subject or "",
            attribute=claim.attribute or "",
            belief=belief,
        )

    @property
    def is_internal(self) -> bool:
        return bool(self.belief and self.belief.internal)

    @cached_property
    def quoted(self) -> str:
        """The user's own sentence, where it is a quotation."""
        return quoted_in(self.text)

    @cached_property
    def about_terms(self) -> frozenset[str]:
        return _terms_of_name(self.about)

    @cached_property
    def keys(self) -> frozenset[str]:
        more = self.about_terms | terms(self.attribute) if self.attribute else self.about_terms
        return self.words if more <= self.words else self.words | more

    @cached_property
    def premise(self) -> str:
        """The text, made to stand alone."""
        return self.text if self.about_terms <= self.words else f"{self.about}: {self.text}"

    @cached_property
    def pieces(self) -> list[Piece]:
        return pieces_of(self)

    @cached_property
    def with_parts(self) -> list["Fact"]:
        """Itself, and each later sentence in it that has a subject of its own."""
        later = [] if self.about or self.quoted or self.is_rule else sentences(self.text)[1:]
        parts = (Fact(text, self.source, self.reliability, belief=self.belief) for text in later)
        return [self, *(part for part in parts if part.subject)]

    @cached_property
    def has_ended(self) -> bool:
        return len(self.text) < 120 and bool(_ENDED.search(self.text))

    @cached_property
    def is_rule(self) -> bool:
        """It says what to do, or what holds under conditions, rather than what is so."""
        return bool(_RULE.search(self.text))


def is_telling(key: str) -> bool:
    """A short number is in too many unrelated texts to link two of them."""
    return len(key) > 3 or not key.isdigit()


def rarity(count: int, size: int) -> float:
    """What a term says, where `count` of `size` facts have it."""
    return math.log(1 + (size + 20) / count)


# Terms, the rarest first: how many facts have each, the term, and its worth.
_Query = tuple[tuple[int, str, float], ...]


class FactIndex:
    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self._by_term: defaultdict[str, list[Fact]] = defaultdict(list)
        self._size = 0
        self._remembered: dict[tuple[int, _Query], list[tuple[float, Fact]]] = {}
        for fact in facts:
            self.add(fact)

    def __len__(self) -> int:
        return self._size

    @property
    def terms(self) -> KeysView[str]:
        return self._by_term.keys()

    def add(self, fact: Fact) -> None:
        self._size += 1
        self._remembered.clear()
        for key in fact.keys:
            self._by_term[key].append(fact)

    def remove(self, fact: Fact) -> None:
        self._size -= 1
        self._remembered.clear()
        for key in fact.keys:
            self._by_term[key].remove(fact)
            if not self._by_term[key]:
                del self._by_term[key]

    def copy(self) -> "FactIndex":
        twin = FactIndex()
        twin._by_term.update((key, holders.copy()) for key, holders in self._by_term.items())
        twin._size = self._size
        return twin

    def count(self, key: str) -> int:
        return len(self._by_term.get(key, ()))

    def search(self, weights: dict[str, float], limit: int) -> list[tuple[float, Fact]]:
        """The facts that share the most, and the rarest, terms with the query."""
        known, size = self._by_term, self._size
        return self.best({key: weights[key] * rarity(len(known[key]), size) for key in weights if key in known}, limit)

    def best(self, worth: dict[str, float], limit: int) -> list[tuple[float, Fact]]:
        """The facts whose terms are worth the most in sum."""
        keep_time()
        known = self._by_term
        query = tuple(sorted((len(known[key]), key, each) for key, each in worth.items() if key in known))
        if not query:
            return []
        return list(self._best_again(query, limit)) if query[0][0] > _FREQUENT else self._best(query, limit)

    def _best(self, query: _Query, limit: int) -> list[tuple[float, Fact]]:
        """A fact with none of the rarer terms can only be among the best if it is so by the frequent ones alone."""
        most = min(_COMMON, max(_FREQUENT, 4 * query[0][0]))
        rare = max(1, sum(count <= most for count, _, _ in query))
        scores: dict[Fact, float] = {}
        for at, (_, key, weight) in enumerate(query):
            holders = self._by_term[key]
            for fact in holders if at < rare else [fact for fact in scores if key in fact.keys]:
                scores[fact] = scores.get(fact, 0) + weight
        if (frequent := query[rare:]) and frequent[0][0] <= _COMMON:
            for score, fact in self._best_again(frequent, limit):
                scores.setdefault(fact, score)
        return [(scores[fact], fact) for fact in heapq.nlargest(limit, scores, key=scores.__getitem__)]

    def _best_again(self, query: _Query, limit: int) -> list[tuple[float, Fact]]:
        remembered = self._remembered
        if (found := remembered.pop((limit, query), None)) is None:
            found = self._best(query, limit)
        remembered[limit, query] = found
        for stale in list(remembered)[: -_MOST_REMEMBERED // 2] if len(remembered) > _MOST_REMEMBERED else ():
            remembered.pop(stale, None)
        return found
