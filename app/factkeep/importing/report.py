"""What an import changed, or would change."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel, Field

from factkeep.beliefs.belief import Belief

Kind = Literal["added", "updated", "unchanged", "superseded", "retired"]


class Changed(BaseModel):
    change: Kind
    statement: str
    handle: str | None = Field(description="Unset for a new belief in a dry run.")
    status: str
    reason: str | None
    place: str | None = Field(description="Where it stands in the file.")


class Report(BaseModel):
    name: str
    dry_run: bool
    read: int = Field(description="Beliefs in the file.")
    added: int = Field(0, description="New, or back after being retired or superseded.")
    updated: int = Field(0, description="The same claim, with another date, reference or wording.")
    unchanged: int = 0
    superseded: int = Field(0, description="Replaced by another value in the file.")
    retired: int = Field(0, description="No longer in the file.")
    not_in_force: int = Field(0, description="Beliefs in the file that are neither current nor scheduled.")
    notes: list[str] = []
    changes: list[Changed] = Field([], description="The first of each kind, and those that are not in force.")


class Tally:
    def __init__(self, report: Report, show: int) -> None:
        self._report, self._show = report, show
        self._counts: Counter[str] = Counter()

    def count(self, change: Kind, belief: Belief, place: str, is_new: bool) -> None:
        standing = belief.standing
        is_idle = bool(place) and standing.status not in ("current", "scheduled")
        self._counts[change] += 1
        self._counts["not_in_force"] += is_idle
        if (is_idle or change != "unchanged") and self._counts["not_in_force" if is_idle else change] <= self._show:
            handle = None if is_new and self._report.dry_run else belief.handle
            shown = {"statement": belief.claim.statement, "status": standing.status, "reason": standing.reason or None}
            self._report.changes.append(Changed(change=change, handle=handle, place=place or None, **shown))

    def report(self) -> Report:
        return self._report.model_copy(update=self._counts)
