"""Beliefs that a program passes in, filed and resolved as the store would have them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from factkeep.beliefs.belief import FIRST_HANDLE, Assertion, Belief, Claim, Scope, Standing
from factkeep.beliefs.identity import identify
from factkeep.beliefs.resolution import resolve
from factkeep.beliefs.source import Sources
from factkeep.beliefs.stated import Stated
from factkeep.errors import Invalid
from factkeep.evidence.book import Book, View
from factkeep.evidence.kept import Kept
from factkeep.gate.decision import Decision, Weighed
from factkeep.library import types
from factkeep.verifier.finding import HELD_REASON

Given = str | types.Belief | Mapping[str, Any]


def stated(given: Given) -> Stated:
    fields = (
        asdict(given) if isinstance(given, types.Belief) else {"statement": given} if isinstance(given, str) else given
    )
    if not isinstance(fields, Mapping):
        raise Invalid(f"beliefs: each is a string, a Belief or a dict, not {type(given).__name__}.", param="beliefs")
    return Stated.model_validate({name: it.isoformat() if isinstance(it, date) else it for name, it in fields.items()})


def book_of(statements: Sequence[Stated], sources: Sources, now: datetime) -> Book:
    """They count as said in this order, the last one just now."""
    slots: dict[str, dict[str, Belief]] = defaultdict(dict)
    assertions: dict[str, list[Assertion]] = defaultdict(list)
    for number, said in enumerate(statements):
        if said.source not in sources.by_name:
            raise Invalid(f"beliefs: the source {said.source!r} is not among `sources`.", param="beliefs")
        claim, at = (
            Claim(said.statement, said.subject, said.attribute, said.value),
            now - timedelta(microseconds=len(statements) - number),
        )
        slot, key, dated = identify(claim, is_dated=said.as_of is not None)
        handle, unsettled = FIRST_HANDLE + len(assertions), Standing("attributed", "", said.source, 0, at)
        new = Belief(f"m{handle}", handle, Scope(), claim, slot, key, bool(said.internal), unsettled)
        belief = slots[slot].setdefault(key, new)
        if said.internal is not None:
            slots[slot][key] = replace(belief, internal=said.internal)
        word = Assertion(str(number), said.source, "", at, said.as_of or dated, said.valid_until, said.reference)
        assertions[belief.id].append(word)
    book = Book("library")
    book.sources = sources
    for rivals in (list(each.values()) for each in slots.values()):
        standings = resolve(rivals, assertions, sources, now)
        for belief in rivals:
            book.put(replace(belief, standing=standings[belief.id]))
    return book


@dataclass(frozen=True)
class FirstTurn:
    """The records of a conversation that has left none, with no approval given."""

    book: Book
    scope: Scope

    async def beliefs(self) -> tuple[View, frozenset[str]]:
        return self.book.view(self.scope), frozenset()

    async def marks(self) -> Sequence[Kept]:
        return ()

    async def kept(self) -> Sequence[Kept]:
        return ()

    async def was_sent(self, belief: Belief) -> bool:
        return False

    async def unsettled(self, relied: Sequence[Belief], since: datetime) -> tuple[Collection[str], Sequence[Belief]]:
        return (), [each for each in self.book.by_handle.values() if each.standing.status == "disputed"]

    async def settle(self, calls: Sequence[Weighed], may_send_back: bool, is_final: bool) -> Sequence[Decision]:
        return [Decision("ask" if each.faults else "pass", HELD_REASON, each.faults) for each in calls]
