"""Brings the assertions of one slot into line with what a file now says there.

A file keeps one assertion for each of its lines, and amends it from one import to the next. A line that is gone is
ended and never retracted, since it was not wrong.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from factkeep.beliefs.belief import Assertion, Belief, Standing
from factkeep.importing.entry import Entry, Options
from factkeep.importing.report import Kind
from factkeep.importing.tables.fields import STANDING

# The holder of an assertion that a file once made, and that no file lists now.
UNLISTED = ""


@dataclass
class Slot:
    beliefs: dict[str, Belief] = field(default_factory=dict)
    said: dict[str, dict[str, Assertion]] = field(default_factory=dict)


class Edit(NamedTuple):
    change: Kind
    belief_id: str
    # What is to be stored, if anything.
    assertion: Assertion | None
    place: str = ""
    file: str = ""


class Outcome(NamedTuple):
    """One slot after an import."""

    before: Mapping[str, Belief]
    slot: Slot
    edits: list[Edit]


@dataclass
class Reconciler:
    options: Options
    holder: str
    actor: str
    next_handle: Callable[[], int]
    tick: Callable[[], datetime]
    new_id: Callable[[str], str]
    # Which file holds each imported assertion. Assertions that were posted or learned are not in it.
    holders: dict[str, str] = field(default_factory=dict)
    # The holders of this file's earlier editions that had other names.
    forerunners: set[str] = field(default_factory=set)
    # The references of this file's parts that could not be read.
    unread: Sequence[str] = ()

    def reconcile(self, slot: Slot, entries: Sequence[Entry]) -> list[Edit]:
        """Changes `slot` and `holders`, and says how."""
        held = {word.id for said in slot.said.values() for word in said.values() if self._holds(word)}
        listed: dict[str, tuple[Belief, Assertion]] = {}
        # Of lines that repeat each other the last counts, since a later word beats an earlier one.
        distinct: dict[object, Entry] = {}
        for entry in reversed(entries):
            distinct.setdefault((entry.scope, entry.value_key, entry.source, entry.as_of), entry)
        edits = [edit for entry in reversed(distinct.values()) for edit in self._list(slot, entry, listed)]
        for belief_id, said in slot.said.items() if held or len(slot.said) > 1 else ():
            for word in list(said.values()):
                if word.id not in listed and (word.id in held or self.holders.get(word.id) == UNLISTED):
                    edits += self._unlist(slot, slot.beliefs[belief_id], word, listed)
        return edits

    def _holds(self, word: Assertion) -> bool:
        holder = self.holders.get(word.id)
        return holder == self.holder or holder in self.forerunners

    def _list(self, slot: Slot, entry: Entry, listed: dict[str, tuple[Belief, Assertion]]) -> Iterator[Edit]:
        now = self.tick()
        stored = self._belief_for(slot, entry, now)
        said = slot.said[stored.id]
        words = [word for word in said.values() if word.source == entry.source and word.id not in listed]
        own = [word for word in words if self._holds(word)]
        belief = replace(stored, claim=entry.claim) if own and len(own) == len(said) else stored
        if entry.internal is not None and entry.internal != belief.internal:
            belief = replace(belief, internal=entry.internal)
        slot.beliefs[belief.id] = belief
        dates = (entry.as_of, entry.valid_until)
        same = next((word for word in own if (word.as_of, word.valid_until) == dates), None)
        same = same or next((word for word in own if self._postdates_file(word)), None)
        if same is None and not own and belief == stored and _is_on_record(belief, words, entry):
            yield Edit("unchanged", belief.id, None, entry.place)
            return
        if same:
            word = same
            if not self._postdates_file(same):
                word, self.holders[same.id] = replace(same, reference=entry.reference), self.holder
            is_same = word == same and belief == stored
            said[word.id], listed[word.id] = word, (belief, word)
            yield Edit("unchanged" if is_same else "updated", belief.id, None if is_same else word, entry.place)
            return
        # An ended word would also end a new one with an earlier date, so it is renewed in place of adding another.
        spare = own + [word for word in words if self.holders.get(word.id) == UNLISTED]
        if entry.as_of and entry.as_of > now:
            # What is in force stays so until the new word starts.
            spare = [word for word in spare if word.date > now or word.retracted]
        fresh = Assertion("", entry.source, self.actor, now, *dates, entry.reference)
        renewed = [replace(fresh, id=word.id, retracted=word.retracted) for word in spare]
        for word in renewed or [replace(fresh, id=self.new_id("asn"))]:
            said[word.id], listed[word.id], self.holders[word.id] = word, (belief, word), self.holder
            yield Edit("updated" if own or stored.is_current else "added", belief.id, word, entry.place)

    def _belief_for(self, slot: Slot, entry: Entry, now: datetime) -> Belief:
        for belief in slot.beliefs.values():
            if belief.value_key == entry.value_key and belief.scope == entry.scope:
                return belief
        unsettled = Standing("attributed", "", entry.source, 0, now)
        identity = (entry.slot, entry.value_key)
        belief = Belief(self.new_id("blf"), self.next_handle(), entry.scope, entry.claim, *identity, False, unsettled)
        slot.said[belief.id] = {}
        return belief

    def _postdates_file(self, word: Assertion) -> bool:
        """An older edition of a file, imported late, takes nothing from a newer one that is in force."""
        as_of = self.options.as_of
        return bool(as_of and word.as_of and as_of < word.as_of <= self.tick())

    def _unlist(
        self, slot: Slot, belief: Belief, word: Assertion, listed: Mapping[str, tuple[Belief, Assertion]]
    ) -> Iterator[Edit]:
        if self._postdates_file(word) or word.reference in self.unread:
            return
        was_listed, now, said = self._holds(word), self.tick(), slot.said[belief.id]
        self.holders[word.id] = UNLISTED
        heirs = [new for other, new in listed.values() if other.scope == belief.scope and new.source == word.source]
        backers = [
            other
            for other in said.values()
            if other.source == word.source and not (other.retracted or other.quarantine or other.is_ruling)
            if self.holders.get(other.id) != UNLISTED
        ]
        # To end a word ends its source's earlier ones too, so it lasts as long as another file or a post backs it.
        # A word that a later one beats stays as history, but must not outlast it and come back.
        ends = [other.valid_until for other in (*backers, *(new for new in heirs if new.date > word.date))]
        end = None if None in ends else max(filter(None, ends), default=max(now, self.options.as_of or now))
        if end and all(other.date >= end for other in said.values() if other.source == word.source):
            # It will never start, and so is not left as scheduled.
            end = min(end, now)
        amended = None
        if end and (word.valid_until is None or end < word.valid_until):
            amended = said[word.id] = replace(word, valid_until=end)
        if was_listed and not backers:
            yield Edit("superseded" if heirs else "retired", belief.id, amended)
        elif amended:
            yield Edit("unchanged", belief.id, amended)


def _is_on_record(belief: Belief, words: Sequence[Assertion], entry: Entry) -> bool:
    """The row is this store's own export of the belief, and so no second word for it."""
    wanted = (entry.as_of, entry.valid_until, entry.reference, False)
    return belief.standing.status in STANDING and any(
        (word.as_of, word.valid_until, word.reference, word.retracted) == wanted for word in words
    )
