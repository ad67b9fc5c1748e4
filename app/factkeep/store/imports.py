"""Applies a file that has been read. It goes through the slots in batches, all within one transaction."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Standing
from factkeep.beliefs.resolution import resolve
from factkeep.beliefs.source import UNREGISTERED_TOOL, Source, Sources
from factkeep.errors import NotFound
from factkeep.importing import editions
from factkeep.importing.entry import BadFile, Entry, Problem, Reading, quoted
from factkeep.importing.isolation import Progress
from factkeep.importing.reconcile import Edit, Outcome, Reconciler, Slot
from factkeep.importing.report import Report, Tally
from factkeep.store import beliefs, configuration, import_batch, rows, tables
from factkeep.store.change import Change
from factkeep.store.database import new_id
from factkeep.store.import_tables import imported

_BELIEFS = tables.beliefs.c
_WITH_BELIEFS = imported.join(tables.assertions).join(tables.beliefs, tables.assertions.c.belief_id == _BELIEFS.id)
# Few enough that other requests wait only milliseconds for the event loop.
_BATCH = 200


async def apply(change: Change, reading: Reading, progress: Progress, show: int, reason: str | None = None) -> Report:
    run = _Import(change.connection, change.project, reading, show, dry_run=False)
    reason = reason or f"Imported from {reading.options.name}."
    for name, source in (await run.find_sources()).items():
        await configuration.put_source(change, name, source, reason)
    reconciler = run.reconciler(change.actor, change.next_handle, change.tick)
    has_changed = False
    async for outcomes, moved in run.batches(reconciler, lambda done, total: progress("storing", done, total)):
        change.next_handle = reconciler.next_handle
        has_changed |= await import_batch.write(change, run.sources, outcomes, moved, reason, reading.options.name)
    report = run.tally.report()
    if has_changed:
        counts = report.model_dump(exclude={"dry_run", "notes", "changes"})
        change.log("file.imported", reason, counts | {"source": reading.options.source})
    return report


async def preview(connection: AsyncConnection, project: str, reading: Reading, progress: Progress, show: int) -> Report:
    """What `apply` would report. It only reads, and so holds up no writer."""
    handle = await connection.scalar(select(tables.projects.c.next_handle).where(tables.projects.c.name == project))
    if handle is None:
        raise NotFound(f"There is no project named {project!r}.")
    run = _Import(connection, project, reading, show, dry_run=True)
    now = datetime.now(UTC)

    def tick() -> datetime:
        nonlocal now
        now += timedelta(microseconds=1)
        return now

    await run.find_sources()
    async for _ in run.batches(
        run.reconciler("", handle, tick), lambda done, total: progress("comparing", done, total)
    ):
        pass
    return run.tally.report()


class _Import:
    def __init__(self, connection: AsyncConnection, project: str, reading: Reading, show: int, dry_run: bool) -> None:
        self._connection, self._project, self._reading = connection, project, reading
        options = reading.options
        self._holder = editions.holder_of(options)
        self._report = Report(name=options.name, dry_run=dry_run, read=len(reading.entries), notes=reading.notes)
        self.tally = Tally(self._report, show)
        self.sources = Sources({})
        self._added_wordings: set[str] = set()

    def reconciler(self, actor: str, next_handle: int, tick: Callable[[], datetime]) -> Reconciler:
        return Reconciler(self._reading.options, self._holder, actor, next_handle, tick, new_id)

    async def find_sources(self) -> dict[str, Source]:
        """Those to register: the one that the operator named, and those that the file describes."""
        known = (await configuration.read_sources(self._connection, self._project)).by_name
        offered = {self._reading.options.source: Source(kind="operator", reliability=1.0), **self._reading.sources}
        unknown = {entry.source for entry in self._reading.entries} - known.keys()
        unknown = {name for name in unknown if not name.startswith(UNREGISTERED_TOOL)}
        if missing := {name for name in unknown if name not in offered or re.search(r"[\x00-\x1f]", name)}:
            message = "There is no source {}. Register it, or give its source_kind and reliability in the file."
            entries = (entry for entry in self._reading.entries if entry.source in missing)
            raise BadFile([Problem(entry.place, message.format(quoted(entry.source))) for entry in entries])
        new = {name: offered[name] for name in sorted(unknown)}
        self._report.notes += [
            f"The source {quoted(name)} is new: it is registered with reliability {source.reliability:g}."
            for name, source in new.items()
        ]
        self.sources = Sources({**known, **new})
        return new

    async def batches(
        self, reconciler: Reconciler, progress: Callable[[int, int], None]
    ) -> AsyncIterator[tuple[list[Outcome], dict[str, str]]]:
        """The slots as they are to be, and the assertions whose holder changes."""
        entries: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in self._reading.entries:
            entries[entry.slot].append(entry)
        series = await self._series()
        held = series.pop(self._holder, set())
        reconciler.forerunners = editions.earlier_editions(series, entries.keys())
        if reconciler.forerunners:
            self._report.notes.append(
                "It was taken for a new edition of a file whose name differs only by a date or version. "
                "To keep such files side by side, use a --name that differs by more."
            )
        gone = held.union(*(series[holder] for holder in reconciler.forerunners)) - entries.keys()
        names = [*entries, *sorted(gone)]
        for start in range(0, len(names), _BATCH):
            slots, holders = await self._load(names[start : start + _BATCH])
            reconciler.holders = dict(holders)
            outcomes = [self._settle(reconciler, slot, entries.get(name, ())) for name, slot in slots.items()]
            yield outcomes, dict(reconciler.holders.items() - holders.items())
            progress(start + len(slots), len(names))

    async def _series(self) -> dict[str, set[str]]:
        """The slots of each file that may be an edition of this one."""
        in_series = imported.c.holder.startswith(editions.series_of(self._reading.options))
        held = select(imported.c.holder, _BELIEFS.slot).select_from(_WITH_BELIEFS)
        series: defaultdict[str, set[str]] = defaultdict(set)
        for holder, slot in await self._connection.execute(held.where(imported.c.project == self._project, in_series)):
            series[holder].add(slot)
        return series

    async def _load(self, names: Sequence[str]) -> tuple[dict[str, Slot], dict[str, str]]:
        slots, wanted = {name: Slot() for name in names}, (_BELIEFS.project == self._project, _BELIEFS.slot.in_(names))
        stored = await rows.beliefs_where(self._connection, self._project, wanted[1])
        if not stored:
            return slots, {}
        said = await rows.assertions_where(self._connection, *wanted)
        for belief in stored:
            slots[belief.slot].beliefs[belief.id] = belief
            slots[belief.slot].said[belief.id] = {word.id: word for word in said[belief.id]}
        holders = select(imported.c.assertion_id, imported.c.holder).select_from(_WITH_BELIEFS)
        return slots, {row.assertion_id: row.holder for row in await self._connection.execute(holders.where(*wanted))}

    def _settle(self, reconciler: Reconciler, slot: Slot, entries: Sequence[Entry]) -> Outcome:
        before = dict(slot.beliefs)
        edits = [self._traced(edit, slot) for edit in reconciler.reconcile(slot, entries)]
        if any(edit.assertion for edit in edits):
            rivals = list(slot.beliefs.values())
            said = {belief_id: list(words.values()) for belief_id, words in slot.said.items()}
            standings = resolve(rivals, said, self.sources, reconciler.tick())
            ended = {edit.belief_id: edit.change for edit in edits if not edit.place}
            for belief in rivals:
                if belief.id in ended and standings[belief.id].status == "expired" != belief.standing.status:
                    standings[belief.id] = self._ended(standings[belief.id], ended[belief.id] == "superseded")
            for belief in rivals:
                slot.beliefs[belief.id] = replace(belief, standing=beliefs.explained(belief, rivals, standings))
        for edit in {edit.belief_id: edit for edit in reversed(edits)}.values():
            if edit.place or edit.change != "unchanged":
                self.tally.count(edit.change, slot.beliefs[edit.belief_id], edit.place, edit.belief_id not in before)
        return Outcome(before, slot, edits)

    def _traced(self, edit: Edit, slot: Slot) -> Edit:
        """A sentence that is gone was superseded if one that differs only in its figures has come, in any slot."""
        if edit.change in ("added", "retired") and (wording := editions.wording_of(slot.beliefs[edit.belief_id].claim)):
            if edit.change == "added":
                self._added_wordings.add(wording)
            elif wording in self._added_wordings:
                return edit._replace(change="superseded")
        return edit

    def _ended(self, standing: Standing, is_replaced: bool) -> Standing:
        """A value that its successor does not beat by date has to be ended, but it was replaced all the same."""
        name = self._reading.options.name
        if not is_replaced:
            return replace(standing, reason=f"It is no longer in {name}.")
        status = "superseded" if standing.was_current else standing.status
        return replace(standing, status=status, reason=f"{name} now gives another value.")
