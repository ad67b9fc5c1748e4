"""The names of a belief's fields, as columns."""

from collections.abc import Iterable

from factkeep.importing.tables.cells import column_key

EXPORTED = (
    *("handle", "statement", "subject", "attribute", "value", "source", "reference", "as_of", "valid_until"),
    *("user", "conversation", "internal", "status", "source_kind", "reliability"),
)
# The statuses that an import brings about again. It passes over the rest, which are history.
STANDING = ("current", "scheduled", "disputed", "attributed")
# What the API says of a stored belief, and the store works out for itself.
DERIVED = ("id", "handle", "reason", "times_asserted", "created_at", "hypothesis")
FIELDS = {column_key(name): name for name in (*EXPORTED, *DERIVED, "derived_from")} | {
    **dict.fromkeys(("belief", "fact", "statements", "beliefs", "facts"), "statement"),
    **dict.fromkeys(("validfrom", "effectivefrom", "effectivedate"), "as_of"),
    "validto": "valid_until",
}


def field_for(header: str) -> str | None:
    return FIELDS.get(column_key(header))


def names_a_belief(headers: Iterable[str]) -> bool:
    named = set(map(field_for, headers))
    return "statement" in named or named >= {"subject", "attribute", "value"}
