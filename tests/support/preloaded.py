"""What the process that `forking` starts commands from does once, so that no command does it again."""

import gc
import importlib

gc.disable()
for _name in (
    "factkeep.cli",
    "factkeep.cli.workers",
    "factkeep.main",
    "aiosqlite",
    "alembic.command",
    "asyncpg",
    "onnx",
    "uvicorn.lifespan.on",
    "uvicorn.loops.auto",
    "uvicorn.protocols.http.auto",
    "uvloop",
):
    importlib.import_module(_name)
for _classifier in importlib.import_module("factkeep.text.ngrams").CLASSIFIERS:
    _classifier("")
# A collector that walked these objects in a child would have their pages copied.
gc.freeze()
gc.enable()
