"""The files that a project has imported, and which of them an upload takes the place of."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Set

from sqlalchemy import delete, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.errors import Invalid
from factkeep.importing import editions
from factkeep.importing.editions import File
from factkeep.importing.entry import Upload, quoted
from factkeep.importing.report import Lookalike
from factkeep.store.ledger.change import Change
from factkeep.store.schema import tables
from factkeep.store.schema.tables import imported, imported_files

_BELIEFS, _FILES = tables.beliefs.c, imported_files.c
WITH_BELIEFS = imported.join(tables.assertions).join(tables.beliefs, tables.assertions.c.belief_id == _BELIEFS.id)
_MOST_OFFERED = 10


class Replacements:
    def __init__(self, connection: AsyncConnection, project: str, upload: Upload) -> None:
        self._connection, self._project, self._upload = connection, project, upload
        self._known: list[File] = []
        self._others: list[File] = []
        self._slots: dict[File, set[str]] = {}
        self._present: Collection[File] = ()
        # For each file of the upload, its earlier editions under other names.
        self.forerunners: defaultdict[File, list[File]] = defaultdict(list)
        # Files that end with no one file to follow them.
        self.gone: list[File] = []
        self.notes: list[str] = []

    async def work_out(self, present: Mapping[File, Set[str]]) -> None:
        """`present` has the slots of each file of the upload."""
        options, folder, self._present = self._upload.options, self._upload.folder, present.keys()
        query = select(_FILES.source, _FILES.folder, _FILES.path).where(_FILES.project == self._project)
        found = await self._connection.execute(query.where(_FILES.source == options.source))
        self._known = sorted(File(*row) for row in found)
        kept = {file.holder for file in (*present, *(File(options.source, folder, p) for p in self._upload.skipped))}
        free = {file: None for file in self._known if file.holder not in kept}
        for name in options.replaces:
            named = [file for file in self._known if name in (file.name, file.folder)]
            if not (named := named or [file for file in self._known if name in (file.path, file.basename)]):
                raise Invalid(f"replaces: {options.source} has no import named {quoted(name)}.", param="replaces")
            if len(named) > 1 and named[0].folder != name:
                raise Invalid(f"replaces: say which of {', '.join(each.name for each in named)}.", param="replaces")
            for file in (each for each in named if each in free):
                (self.gone if folder else self.forerunners[next(iter(present))]).append(file)
                del free[file]
        by_series, known = defaultdict(list), set(self._known)
        for file in free:
            by_series[file.series].append(file)
        for file, slots in present.items():
            # Once two folders stand side by side, they stay so.
            for other in by_series[file.series] if not (folder and file in known) else ():
                if other in free and await self._is_edition(file, slots, other):
                    self.forerunners[file].append(other)
                    del free[other]
        followed = Counter(other.folder for others in self.forerunners.values() for other in others)
        sizes = Counter(file.folder for file in self._known)
        # A folder under a new name is known by its files.
        earlier = {folder, *(name for name, count in followed.items() if count > 1 and 2 * count >= sizes[name])}
        for file in free:
            is_gone = folder and file.folder and file.folder in earlier and file.path not in self._upload.skipped
            (self.gone if is_gone else self._others).append(file)

    async def _is_edition(self, file: File, slots: Set[str], other: File) -> bool:
        if editions.is_same_file(file, other):
            return True
        held = await self.slots_of(other)
        is_edition = editions.is_mostly_shared(len(held & slots), len(held), len(slots))
        if is_edition:
            self.notes.append(
                f"{file.name} was taken for a new edition of {other.name}. "
                "To keep such files side by side, use a --name that differs by more than a folder, date or version."
            )
        return is_edition

    async def slots_of(self, file: File) -> set[str]:
        if file not in self._slots:
            held = select(_BELIEFS.slot).select_from(WITH_BELIEFS).where(imported.c.project == self._project)
            found = await self._connection.execute(held.where(imported.c.holder == file.holder))
            self._slots[file] = set(found.scalars())
        return self._slots[file]

    async def lookalikes(self, shared: Counter[str], size: int) -> list[Lookalike]:
        """`shared` counts, for each holder, the slots that it has in common with the upload's `size`."""
        new = set(self._present) - set(self._known)
        found = []
        for other in self._others if new else ():
            is_named_alike = not self._upload.folder and any(
                editions.has_like_name(file, other) and (shared[other.holder] or file.series != other.series)
                for file in new
            )
            if is_named_alike or shared[other.holder]:
                counting = select(func.count()).where(imported.c.project == self._project)
                held = await self._connection.scalar(counting.where(imported.c.holder == other.holder)) or 0
                if held and (is_named_alike or editions.is_mostly_shared(shared[other.holder], held, size)):
                    found.append(Lookalike(name=other.name, beliefs=held, shared=shared[other.holder]))
        return sorted(found, key=lambda each: -each.shared)[:_MOST_OFFERED]

    async def record(self, change: Change) -> None:
        for file in (*self.gone, *(other for others in self.forerunners.values() for other in others)):
            # An edition that is dated later than this one keeps its lines.
            holds = select(imported).filter_by(project=self._project, holder=file.holder).exists()
            this = delete(imported_files).filter_by(project=self._project, **file._asdict())
            await change.connection.execute(this.where(~holds))
        if new := [{"project": self._project, **file._asdict()} for file in set(self._present) - set(self._known)]:
            await change.connection.execute(change.database.upsert(imported_files).on_conflict_do_nothing(), new)
