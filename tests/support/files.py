"""Files to import, and reading them without a store."""

import io
from pathlib import Path

from factkeep.importing.entry import BadFile, Options, Reading
from factkeep.importing.formats.files import read_file
from factkeep.importing.identified import identified
from tests.support.server import PROJECT, TOKEN

SAMPLES = Path(__file__).parents[1] / "importing" / "samples"


def read(filename, content, **options):
    reading = Reading(Options(filename, filename, **options))
    read_file(content.encode() if isinstance(content, str) else content, reading)
    reading.entries = list(identified(reading))
    if reading.problems:
        raise BadFile(reading.problems)
    return reading


def statements(filename, content, **options):
    return [entry.claim.statement for entry in read(filename, content, **options).entries]


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def upload(server, filename, content, headers=None, **params):
    return server.http.post(
        f"{PROJECT}/beliefs/import",
        params={"filename": filename, **params},
        content=content,
        headers={"Authorization": f"Bearer {TOKEN}", **(headers or {})},
    )
