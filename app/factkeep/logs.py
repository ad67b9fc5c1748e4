"""One JSON object a line on standard error. Callers pass ids and counts, never keys or message text."""

import contextlib
import logging
import re
import sys
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import orjson

_logger = logging.getLogger("factkeep")
# Until `configure` runs, the command reports failures in its own words.
_logger.addHandler(logging.NullHandler())


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        event = record.getMessage()
        if record.name == "asyncio":
            # The event loop goes on to print a failed task's exception and a callback's arguments.
            event = re.split(r"[\n(<]", event, maxsplit=1)[0]
        line: dict[str, Any] = {
            "at": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "event": event,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote a request, so only its type and place are kept.
            line["error"] = type(error).__name__
            line["trace"] = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
        return orjson.dumps(line, default=str).decode()


def configure(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _logger.setLevel(level.upper())


def debug(event: str, **fields: object) -> None:
    _logger.debug(event, extra={"fields": fields})


def info(event: str, **fields: object) -> None:
    _logger.info(event, extra={"fields": fields})


@contextlib.contextmanager
def survived(event: str, **fields: object) -> Iterator[None]:
    """For work on a caller's content that the exchange can do without: a fault in it is logged, and goes no further."""
    try:
        yield
    except Exception as error:
        failure(event, error, **fields)


def failure(event: str, error: BaseException, **fields: object) -> None:
    _logger.error(event, exc_info=error, extra={"fields": fields})
