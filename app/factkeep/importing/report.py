"""What an import changed, or would change."""

from collections import Counter
from typing import Literal, NamedTuple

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


class Skipped(BaseModel):
    file: str
    reason: str


class Lookalike(BaseModel):
    name: str = Field(description="Give it as `replaces`.")
    beliefs: int = Field(description="How many things it gives a value for.")
    shared: int = Field(description="How many of them this import does too.")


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
    still_in_force: int = Field(0, description="No longer in the file, but upheld by another source or file.")
    files: int = Field(1, description="Files that were read.")
    skipped: list[Skipped] = Field([], description="Files of a folder that gave no beliefs, and why.")
    removed: list[str] = Field([], description="Files that are gone from the folder, or were replaced.")
    may_replace: list[Lookalike] = Field([], description="Earlier imports of which this may be a new edition.")
    rivals_pending: int = Field(0, description="Beliefs that are yet to be searched for rivals in other words.")
    notes: list[str] = []
    changes: list[Changed] = Field([], description="The first of each kind, and those that are not in force.")


class Intent(NamedTuple):
    """What an import set out to do to one belief."""

    change: Kind
    # Empty for a belief that is no longer in the file.
    place: str = ""
    is_new: bool = False
    # It ends on a date that is still to come.
    is_put_off: bool = False


class Tally:
    """Counts by how each belief stands, and not by what was meant to become of it."""

    def __init__(self, report: Report, show: int) -> None:
        self._report, self._show = report, show
        self._counts: Counter[str] = Counter()
        self._changes: list[Changed] = []

    def count(self, intent: Intent, belief: Belief) -> None:
        change, standing, odd = intent.change, belief.standing, ""
        if intent.place and standing.status not in ("current", "scheduled"):
            odd = "not_in_force"
        elif not intent.place and belief.is_current and not intent.is_put_off:
            change, odd = "unchanged", "still_in_force"
        self._counts.update([odd] if odd == "still_in_force" else filter(None, (odd, change)))
        if (odd or change != "unchanged") and self._counts[odd or change] <= self._show:
            handle = None if intent.is_new and self._report.dry_run else belief.handle
            reason = f"{standing.source} still says so." if odd == "still_in_force" else standing.reason or None
            shown = {"statement": belief.claim.statement, "status": standing.status, "reason": reason}
            self._changes.append(Changed(change=change, handle=handle, place=intent.place or None, **shown))

    def report(self) -> Report:
        return self._report.model_copy(update={**self._counts, "changes": self._changes})
