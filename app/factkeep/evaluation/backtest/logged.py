"""Reads a file of logged conversations: JSON Lines, or one JSON array."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from factkeep.beliefs.belief import Scope
from factkeep.errors import BadRequest
from factkeep.evaluation.backtest.turn import Skipped, Turn
from factkeep.evaluation.cases import Json
from factkeep.wire import codec
from factkeep.wire.chat.reply import ChatReply
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.content import string
from factkeep.wire.transcript import NOTE_MARK, Draft, Transcript

_MOMENT = TypeAdapter(datetime)
_DELIVERED: Json = {"verdict": "passed", "findings": [], "unchecked": []}


@dataclass(frozen=True)
class _Log:
    place: str
    at: datetime
    scope: Scope
    body: Json
    transcript: Transcript
    # The reply to the whole request. Without one, each reply in the history is a turn.
    drafts: list[Draft] | None


def logged_turns(path: Path, now: datetime) -> Iterator[Turn | Skipped]:
    """Oldest first. A conversation with no time is taken to be happening now."""
    logs = []
    for place, record in _records(path.read_bytes().removeprefix(codecs.BOM_UTF8)):
        try:
            logs.append(_read(place, record, now))
        except BadRequest as error:
            yield Skipped(place, error.message)
    for log in sorted(logs, key=lambda log: log.at):
        yield from _turns(log)


def _records(raw: bytes) -> Iterator[tuple[str, Any]]:
    whole = _parsed(raw)
    if isinstance(whole, list | dict):
        records = whole if isinstance(whole, list) else [whole]
        return ((f"record {number}", record) for number, record in enumerate(records, 1))
    return ((f"line {number}", _parsed(line)) for number, line in enumerate(raw.splitlines(), 1) if line.strip())


def _parsed(raw: bytes) -> Any:
    try:
        return codec.loads(raw)
    except ValueError:
        return None


def _read(place: str, record: Any, now: datetime) -> _Log:
    if not isinstance(record, dict):
        raise BadRequest("it is not a JSON object")
    body, response, drafts = record.get("request", record), record.get("response"), None
    transcript = ChatRequest(codec.dumps(body)).transcript
    if response is not None:
        drafts = list(ChatReply(codec.dumps(response)).drafts.values())
        if not drafts:
            raise BadRequest("its response is not a chat completion")
    elif not any(message.role == "assistant" for message in transcript.messages[1:]):
        raise BadRequest("it holds no reply")
    try:
        at = _MOMENT.validate_python(record.get("at") or (response or record).get("created") or now)
        at = at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValidationError, OverflowError):
        raise BadRequest("its time is neither ISO 8601 nor Unix time") from None
    scope = Scope(string(record.get("user")) or transcript.user or "", string(record.get("conversation")))
    if body is record:
        # The log's own fields are no part of a request.
        body = {name: record[name] for name in ("model", "messages", "tools", "response_format") if name in record}
    return _Log(place, at, scope, body, transcript, drafts)


def _turns(log: _Log) -> Iterator[Turn | Skipped]:
    if log.drafts:
        yield _turn(log, log.place, len(log.transcript.messages), log.drafts)
        return
    for at, message in enumerate(log.transcript.messages):
        if at and message.role == "assistant":
            yield _turn(log, f"{log.place}, message {at + 1}", at, [Draft(message.text, list(message.calls), "stop")])


def _turn(log: _Log, name: str, length: int, drafts: list[Draft]) -> Turn | Skipped:
    # The log may have been made behind Factkeep, whose notes are not the model's words.
    drafts = [replace(draft, text=draft.text.partition(NOTE_MARK)[0]) for draft in drafts]
    if not any(draft.text.strip() or draft.calls for draft in drafts):
        return Skipped(name, "there is no reply from the model")
    body = log.body | {"messages": log.body["messages"][:length]}
    transcript = replace(log.transcript, messages=log.transcript.messages[:length])
    return Turn(name, log.at, log.scope, body, transcript, drafts, _DELIVERED)
