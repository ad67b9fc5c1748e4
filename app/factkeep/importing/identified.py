"""Completes each entry from the options, checks it, and gives it the slot in which it meets its rivals."""

from collections.abc import Iterator

from factkeep.beliefs.doubt import key_for
from factkeep.beliefs.identity import identify
from factkeep.beliefs.stated import LONGEST_STATEMENT
from factkeep.importing.entry import Entry, Reading

_LONGEST_NAME = 200


def identified(reading: Reading) -> Iterator[Entry]:
    options = reading.options
    first_in_slot: dict[object, Entry] = {}
    for given in reading.entries:
        as_of, valid_until = given.as_of or options.as_of, given.valid_until or options.valid_until
        if as_of and valid_until and valid_until <= as_of:
            reading.fail(given.place, "valid_until must be later than as_of.")
        if fault := _unstorable(given):
            reading.fail(given.place, fault)
        # Finding slots is the slow part, and of no use once the import is sure to fail.
        if reading.problems:
            continue
        slot, value_key, dated = identify(given.claim, is_dated=as_of is not None)
        entry = given._replace(
            source=given.source or options.source,
            as_of=as_of or (None if dated and valid_until and valid_until <= dated else dated),
            valid_until=valid_until,
            internal=options.internal if given.internal is None else given.internal,
            slot=slot,
            value_key=value_key,
        )
        first = first_in_slot.setdefault((slot, entry.scope), entry)
        for wording in (_fields(entry), entry.claim.statement) if first is not entry else ():
            if _must_stand_beside(entry, first):
                entry = entry._replace(slot=key_for(slot, wording))
                first = first_in_slot.setdefault((entry.slot, entry.scope), entry)
        if first.value_key != value_key and (first.source, first.as_of) == (entry.source, entry.as_of):
            reading.note(f"{entry.place} gives another value for the same thing as {first.place}.")
        yield entry


def _must_stand_beside(entry: Entry, first: Entry) -> bool:
    """Slots see through synonyms and word order, so a "price" and a "fee" column would otherwise be rivals."""
    if entry.has_no_rival and first.has_no_rival:
        return entry.claim.statement != first.claim.statement
    return bool(entry.claim.attribute and first.claim.attribute) and _fields(entry) != _fields(first)


def _fields(entry: Entry) -> str:
    claim = entry.claim
    return f"{claim.subject}\n{claim.attribute}".casefold() if claim.attribute else claim.statement


def _unstorable(entry: Entry) -> str:
    claim = entry.claim
    texts = {"statement": claim.statement, "subject": claim.subject, "attribute": claim.attribute}
    texts |= {"value": claim.value, "reference": entry.reference}
    names = {"source": entry.source, "user": entry.scope.user, "conversation": entry.scope.conversation}
    for field, text in (texts | names).items():
        if not text:
            continue
        longest = LONGEST_STATEMENT if field in texts else _LONGEST_NAME if field == "source" else 500
        if len(text) > longest:
            return f"The {field} is longer than {longest:,} characters."
        if "\0" in text or (not text.isascii() and text.encode(errors="ignore").decode() != text):
            return f"The {field} holds a NUL or half of a surrogate pair, which cannot be stored."
    return ""
