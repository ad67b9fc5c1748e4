"""A claim, the assertions behind it, and the status that follows from them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Status = Literal[
    "current", "scheduled", "attributed", "declined", "superseded", "disputed", "retracted", "expired", "quarantined"
]

FIRST_HANDLE = 101


@dataclass(frozen=True, slots=True)
class Scope:
    """Whose a belief is. With neither part it is the whole project's."""

    user: str = ""
    conversation: str = ""

    def and_wider(self) -> tuple["Scope", ...]:
        """This scope and those that contain it, narrowest first."""
        return tuple(dict.fromkeys((self, Scope(self.user), Scope())))


@dataclass(frozen=True, slots=True)
class Assertion:
    """One occasion on which a source made a claim."""

    id: str
    source: str
    speaker: str
    asserted_at: datetime
    # None where no date was given; the claim is then taken as true of the moment it was made.
    as_of: datetime | None = None
    valid_until: datetime | None = None
    reference: str | None = None
    exchange_id: str | None = None
    retracted: bool = False
    # Why it may not be used, if so.
    quarantine: str | None = None
    # The ruling under which it is no rival to the other assertions that carry the same one.
    both_true: str | None = None
    # An operator chose this claim over its rivals, rather than stating it.
    is_ruling: bool = False

    @property
    def date(self) -> datetime:
        return self.as_of or self.asserted_at


@dataclass(frozen=True, slots=True)
class Claim:
    statement: str
    subject: str | None = None
    attribute: str | None = None
    value: str | None = None


@dataclass(frozen=True, slots=True)
class Standing:
    """What the resolution rule made of a belief. The source and date are those of its strongest assertion."""

    status: Status
    reason: str
    source: str
    reliability: float
    date: datetime
    # The next moment at which the passing of time alone changes something.
    review_at: datetime | None = None
    was_current: bool = False


@dataclass(frozen=True, slots=True)
class Belief:
    id: str
    number: int
    scope: Scope
    claim: Claim
    # Beliefs with one slot are rivals; beliefs with one slot and one value key are the same belief.
    slot: str
    value_key: str
    internal: bool
    standing: Standing

    @property
    def handle(self) -> str:
        return f"m{self.number}"

    @property
    def is_current(self) -> bool:
        return self.standing.status == "current"
