"""Applies a file or folder that has been read. It goes through the slots in batches, all within one transaction."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Belief, Scope, Standing
from factkeep.beliefs.identity import joined_key
from factkeep.beliefs.resolution import by_scope, resolve
from factkeep.beliefs.source import UNREGISTERED_TOOL, Source, Sources
from factkeep.importing import editions
from factkeep.importing.editions import File
from factkeep.importing.entry import BadFile, Entry, Problem, Reading, Upload, quoted
from factkeep.importing.isolation import Progress
from factkeep.importing.reconcile import Edit, Outcome, Reconciler, Slot
from factkeep.importing.report import Intent, Report, Skipped, Tally
from factkeep.store import configuration
from factkeep.store.beliefs import beliefs, joined, rows
from factkeep.store.db.batches import batched
from factkeep.store.db.database import new_id, no_project
from factkeep.store.imports import import_batch
from factkeep.store.imports.import_files import WITH_BELIEFS, Replacements
from factkeep.store.ledger.change import Change
from factkeep.store.schema import tables
from factkeep.store.schema.tables import imported

_BELIEFS = tables.beliefs.c
# Few enough that other requests wait only milliseconds for the event loop.
_BATCH = 200
_MOST_NOTES = 200
_COUNTS = {"name", "read", "added", "updated", "unchanged", "superseded", "retired", "not_in_force"}


async def apply(change: Change, upload: Upload, progress: Progress, show: int, reason: str | None = None) -> "Import":
    """Its report is to be read back once the change is committed."""
    run = Import(change.connection, change.project, upload, show, dry_run=False)
    reason = reason or f"Imported from {upload.options.name}."
    for name, source in (await run.find_sources()).items():
        await configuration.put_source(change, name, source, reason)
    handles, has_changed, run.revision = itertools.count(change.next_handle), False, change.revision
    async for outcomes, moved in run.batches(change.actor, handles, change.tick, progress):
        has_changed |= await import_batch.write(change, run.sources, outcomes, moved, reason)
    change.next_handle = next(handles)
    await run.replacements.record(change)
    if has_changed:
        change.log(
            "file.imported",
            reason,
            run.expected.report().model_dump(include=_COUNTS) | {"source": upload.options.source},
        )
    return run


async def preview(connection: AsyncConnection, project: str, upload: Upload, progress: Progress, show: int) -> Report:
    """What `apply` would report. It only reads, and so holds up no writer."""
    handle = await connection.scalar(select(tables.projects.c.next_handle).where(tables.projects.c.name == project))
    if handle is None:
        raise no_project(project)
    run = Import(connection, project, upload, show, dry_run=True)
    now = datetime.now(UTC)

    def tick() -> datetime:
        nonlocal now
        now += timedelta(microseconds=1)
        return now

    await run.find_sources()
    async for _ in run.batches("", itertools.count(handle), tick, progress):
        pass
    return run.expected.report()


class Import:
    def __init__(self, connection: AsyncConnection, project: str, upload: Upload, show: int, dry_run: bool) -> None:
        self._connection, self._project, self._upload, self._show = connection, project, upload, show
        notes = [self._within(each.options.name, note, ": ") for each in upload.files for note in each.notes]
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES:,} more notes are not shown."]
        self._report = Report(
            name=upload.folder or upload.options.name,
            dry_run=dry_run,
            read=sum(len(each.entries) for each in upload.files),
            files=len(upload.files),
            skipped=[Skipped(file=path, reason=why) for path, why in upload.skipped.items()],
            notes=notes,
        )
        self.expected = Tally(self._report, show)
        self.replacements = Replacements(connection, project, upload)
        self.sources = Sources({})
        self.revision = 0
        self._intents: dict[str, Intent] = {}
        self._added_wordings: set[str] = set()

    async def read_back(self, connection: AsyncConnection) -> Report:
        """The report as the database has it, with what the new beliefs have since displaced in other words."""
        tally, slots = Tally(self._report, self._show), set()
        for some in batched(self._intents, _BATCH):
            found = await connection.execute(select(tables.beliefs).where(_BELIEFS.id.in_(some)))
            for belief in sorted(map(rows.belief_from, found), key=lambda each: each.number):
                tally.count(self._intents[belief.id], belief)
                slots.add(belief.slot)
        since = (_BELIEFS.revision > self.revision, _BELIEFS.status == "superseded", rows.in_scope(Scope()))
        for belief in await rows.beliefs_where(connection, self._project, *since):
            if belief.slot in slots and belief.id not in self._intents:
                tally.count(Intent("superseded"), belief)
        return tally.report()

    def _within(self, file: str, text: str, joint: str = ", ") -> str:
        return f"{file}{joint}{text}" if self._upload.folder and text else text

    async def find_sources(self) -> dict[str, Source]:
        """Those to register: the one that the operator named, and those that the files describe."""
        known, files = (await configuration.read_sources(self._connection, self._project)).by_name, self._upload.files
        offered = {self._upload.options.source: Source(kind="operator", reliability=1.0)}
        offered |= {name: source for each in files for name, source in each.sources.items()}
        unknown = {entry.source for each in files for entry in each.entries} - known.keys()
        unknown = {name for name in unknown if not name.startswith(UNREGISTERED_TOOL)}
        if missing := {name for name in unknown if name not in offered or re.search(r"[\x00-\x1f]", name)}:
            message = "There is no source {}. Register it, or give its source_kind and reliability in the file."
            raise BadFile(
                [
                    Problem(self._within(each.options.name, entry.place), message.format(quoted(entry.source)))
                    for each in files
                    for entry in each.entries
                    if entry.source in missing
                ]
            )
        new = {name: offered[name] for name in sorted(unknown)}
        self._report.notes += [
            f"The source {quoted(name)} is new: it is registered with reliability {source.reliability:g}."
            for name, source in new.items()
        ]
        self.sources = Sources({**known, **new})
        return new

    async def batches(
        self, actor: str, handles: Iterator[int], tick: Callable[[], datetime], progress: Progress
    ) -> AsyncIterator[tuple[list[Outcome], dict[str, str]]]:
        """The slots as they are to be, and the assertions whose holder changes."""
        work = await self._work(actor, handles, tick)
        # What is gone comes last, so that it is known by then what has come in its place.
        names = sorted(work, key=lambda name: not any(entries for _, entries in work[name]))
        shared, listed = Counter[str](), 0
        for start in range(0, len(names), _BATCH):
            slots, stored = await self._load(names[start : start + _BATCH])
            holders, outcomes = dict(stored), []
            for name, slot in slots.items():
                if any(entries for _, entries in work[name]):
                    shared.update({stored[word] for said in slot.said.values() for word in said if word in stored})
                    listed += 1
                outcomes.append(self._settle(slot, work[name], holders, tick))
            yield outcomes, dict(holders.items() - stored.items())
            progress("comparing" if self._report.dry_run else "storing", start + len(slots), len(names))
        self._report.may_replace = await self.replacements.lookalikes(shared, listed)

    async def _work(
        self, actor: str, handles: Iterator[int], tick: Callable[[], datetime]
    ) -> dict[str, list[tuple[Reconciler, list[Entry]]]]:
        """For each slot, the files that have or had a line in it."""
        joins, replacements = await joined.all_of(self._connection, self._project), self.replacements
        readings = {File.of(each.options): each for each in self._upload.files}
        entries = {file: defaultdict[str, list[Entry]](list) for file in readings}
        for file, reading in readings.items():
            for entry in reading.entries:
                if entry.slot in joins:
                    entry = entry._replace(slot=joins[entry.slot], value_key=joined_key(entry.slot, entry.value_key))
                entries[file][entry.slot].append(entry)
        await replacements.work_out({file: slots.keys() for file, slots in entries.items()})
        self._report.notes += replacements.notes[:_MOST_NOTES]
        self._report.removed = [
            file.path if file.folder == self._upload.folder else file.name for file in replacements.gone
        ]
        readings |= {file: Reading(replace(self._upload.options, name=self._report.name)) for file in replacements.gone}
        work = defaultdict(list)
        for file, reading in readings.items():
            earlier, lines = replacements.forerunners.get(file, []), entries.get(file) or dict[str, list[Entry]]()
            reconciler = Reconciler(reading.options, file.holder, actor, handles.__next__, tick, new_id)
            reconciler.forerunners, reconciler.unread = {each.holder for each in earlier}, reading.unread
            held = set[str]().union(*[await replacements.slots_of(each) for each in (file, *earlier)])
            for name in (*lines, *sorted(held - lines.keys())):
                work[name].append((reconciler, lines.get(name, [])))
        return work

    async def _load(self, names: Sequence[str]) -> tuple[dict[str, Slot], dict[str, str]]:
        slots, wanted = {name: Slot() for name in names}, (_BELIEFS.project == self._project, _BELIEFS.slot.in_(names))
        stored = await rows.beliefs_where(self._connection, self._project, wanted[1])
        if not stored:
            return slots, {}
        said = await rows.assertions_where(self._connection, *wanted)
        for belief in stored:
            slots[belief.slot].beliefs[belief.id] = belief
            slots[belief.slot].said[belief.id] = {word.id: word for word in said[belief.id]}
        holders = select(imported.c.assertion_id, imported.c.holder).select_from(WITH_BELIEFS)
        return slots, {row.assertion_id: row.holder for row in await self._connection.execute(holders.where(*wanted))}

    def _settle(
        self,
        slot: Slot,
        files: Sequence[tuple[Reconciler, list[Entry]]],
        holders: dict[str, str],
        tick: Callable[[], datetime],
    ) -> Outcome:
        before, edits = dict(slot.beliefs), list[Edit]()
        # A line that has moved to another file is listed there before it is missed here.
        for reconciler, entries in sorted(files, key=lambda each: not each[1]):
            reconciler.holders, name = holders, reconciler.options.name
            edits += (self._traced(edit._replace(file=name), slot) for edit in reconciler.reconcile(slot, entries))
        if any(edit.assertion for edit in edits):
            rivals = list(slot.beliefs.values())
            said = {belief_id: list(words.values()) for belief_id, words in slot.said.items()}
            standings = resolve(rivals, said, self.sources, tick())
            ended = {edit.belief_id: edit for edit in edits if not edit.place}
            for belief in rivals:
                if belief.id in ended and standings[belief.id].status == "expired" != belief.standing.status:
                    standings[belief.id] = _ended(standings[belief.id], ended[belief.id])
            for peers in by_scope(rivals).values():
                for belief in peers:
                    slot.beliefs[belief.id] = replace(belief, standing=beliefs.explained(belief, peers, standings))
        self._count(before, slot, edits)
        return Outcome(before, slot, edits)

    def _count(self, before: dict[str, Belief], slot: Slot, edits: Sequence[Edit]) -> None:
        as_of, intents = self._upload.options.as_of, {}
        is_put_off = bool(as_of and as_of > datetime.now(UTC)) or any(
            belief.standing.status == "scheduled" for belief in slot.beliefs.values()
        )
        for edit in sorted(edits, key=lambda each: not each.place):
            if edit.belief_id not in intents and (edit.place or edit.change != "unchanged"):
                place = self._within(edit.file, edit.place)
                intents[edit.belief_id] = Intent(edit.change, place, edit.belief_id not in before, is_put_off)
        for belief in before.values():
            # It was posted, or is another file's.
            if belief.is_current and slot.beliefs[belief.id].standing.status == "superseded":
                intents.setdefault(belief.id, Intent("superseded"))
        for belief_id, intent in intents.items():
            self.expected.count(intent, slot.beliefs[belief_id])
        self._intents |= intents

    def _traced(self, edit: Edit, slot: Slot) -> Edit:
        """A sentence that is gone was superseded if one that differs only in its figures has come, in any slot."""
        if edit.change in ("added", "retired") and (wording := editions.wording_of(slot.beliefs[edit.belief_id].claim)):
            if edit.change == "added":
                self._added_wordings.add(wording)
            elif wording in self._added_wordings:
                return edit._replace(change="superseded")
        return edit


def _ended(standing: Standing, edit: Edit) -> Standing:
    """A value that its successor does not beat by date has to be ended, but it was replaced all the same."""
    if edit.change != "superseded":
        return replace(standing, reason=f"It is no longer in {edit.file}.")
    status = "superseded" if standing.was_current else standing.status
    return replace(standing, status=status, reason=f"{edit.file} now gives another value.")
