"""Works out which evidence the model's earlier answers stood on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from propcache.api import cached_property

from factkeep.evidence.fact import Fact
from factkeep.text.clauses import Clause, split_clauses
from factkeep.text.phrase import Phrase
from factkeep.text.reading import words_of
from factkeep.text.segment import sentences
from factkeep.text.value import agrees
from factkeep.text.words import terms

_LONGEST_READ = 3000


@dataclass(frozen=True)
class Answer:
    position: int
    clauses: Sequence[Clause]
    grounds: Sequence[Fact]
    # Nothing else in the reply named a thing or gave a figure, so "I was wrong" can only be about this.
    is_whole: bool

    def stood_on(self, fact: Fact) -> bool:
        """Search gives a result's row, or a run of sentences, where the answer drew on one field or one of them."""
        if fact.belief:
            return any(each.belief and each.belief.id == fact.belief.id for each in self.grounds)
        parts = (each.text.rpartition(": ")[2] for each in self.grounds if each.position == fact.position)
        return any(part in fact.text for part in parts)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset().union(*(clause.terms for clause in self.clauses))


def clauses_of(reply: str, request: Phrase | None) -> list[Clause]:
    clauses = [
        clause
        for text in sentences(reply[:_LONGEST_READ])
        for clause in split_clauses(words_of(text))
        if clause.mood == "asserted"
    ]
    for clause in clauses:
        clause.context = (request,) if request else ()
    return clauses


def answer_in(
    position: int, clauses: Sequence[Clause], near: Callable[[Clause], list[Fact]], latest: Sequence[Fact]
) -> Answer | None:
    grounded: list[Clause] = []
    grounds: dict[Fact, None] = {}
    is_whole = True
    for clause in clauses:
        before = [
            fact for fact in dict.fromkeys((*near(clause), *(latest if clause.values else ()))) if not fact.is_rule
        ]
        used = [fact for fact in before if _draws_on(clause, fact)]
        keys = frozenset().union(*(fact.keys for fact in before))
        # In German every noun has a capital.
        new_names = clause.names - keys.union(*(phrase.words for phrase in clause.context))
        if used and (not new_names or clause.is_foreign):
            grounded.append(clause)
            grounds |= dict.fromkeys(used)
        elif new_names or (clause.values and not used and clause.terms & keys):
            is_whole = False
    return Answer(position, grounded, list(grounds), is_whole) if grounded else None


def _draws_on(clause: Clause, fact: Fact) -> bool:
    typed = [value for value in clause.values if value.kind in ("amount", "date", "time", "label")]
    shares_value = any(agrees(value, known) for value in typed for known in fact.values)
    if fact.attribute and not fact.belief:
        if fact.text.endswith((": yes", ": no")):
            return terms(fact.attribute) <= clause.terms and clause.negated == fact.text.endswith(": no")
        value = Clause(fact.text.partition(": ")[2]).terms
        return shares_value or (
            bool(value)
            and value <= clause.terms
            and not any(value <= phrase.words for phrase in clause.context)
            and not clause.negated
        )
    shared = len(clause.terms & fact.keys)
    has_other_value = (
        bool(typed) and not shares_value and any(value.kind == known.kind for value in typed for known in fact.values)
    )
    is_mostly_shared = shared >= max(2, 0.6 * len(clause.terms)) or (
        shares_value and 2 * shared + 2 >= len(clause.terms)
    )
    # "It contains cashews" is short, and all that it adds to the question is in the fact.
    asked = frozenset().union(*(phrase.words for phrase in clause.context))
    is_mostly_shared |= shared >= 2 and len(clause.terms - asked - fact.keys) <= 1
    # Between two languages, a name and a value are all that can be shared.
    is_mostly_shared |= shares_value and bool(clause.names & fact.keys) and clause.is_foreign
    return clause.negated == fact.negated and not has_other_value and is_mostly_shared
