"""A claim found in traffic, before it is stored."""

from dataclasses import dataclass

from propcache.api import cached_property

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.identity import Identity, filed_under

# The subject of claims about whoever is talking.
THE_USER = "user"


@dataclass(frozen=True)
class Lesson:
    claim: Claim
    source: str
    # Why it is filed as it is, for the ledger.
    reason: str
    for_project: bool = False
    reference: str | None = None
    quarantine: str | None = None
    # Of the belief that it replaces or repeats.
    slot: str = ""

    @cached_property
    def identity(self) -> Identity:
        return filed_under(self.claim, self.slot)
