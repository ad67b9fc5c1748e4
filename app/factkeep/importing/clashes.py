"""Keeps apart the files of one folder that give one thing different values, as eu/prices.csv and us/prices.csv do."""

from collections import defaultdict

from factkeep.beliefs.doubt import key_for
from factkeep.importing.editions import File
from factkeep.importing.entry import Upload


def keep_apart(upload: Upload) -> None:
    """Neither is the later word, so each such belief opens with its file. Dated editions of one file still meet."""
    given: defaultdict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    for reading in upload.files if len(upload.files) > 1 else ():
        path = reading.options.path
        series = (path.rpartition("/")[0], File.of(reading.options).series)
        for entry in reading.entries:
            if entry.has_no_rival:
                given[entry.slot][series] = entry.value_key
    clashing = {slot for slot, values in given.items() if len(set(values.values())) > 1}
    for reading in upload.files if clashing else ():
        label = reading.options.path.rpartition(".")[0]
        for at, entry in enumerate(reading.entries):
            if entry.slot in clashing:
                reading.entries[at] = entry.opening_with(label)._replace(slot=key_for(entry.slot, label))
                reading.note("Another file gives other values for the same things, so those open with this one's path.")
