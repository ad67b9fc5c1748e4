"""One call of `verify`: reads what was passed, and takes it through the proxy's own vetting."""

import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any, cast

from pydantic import BaseModel, TypeAdapter, ValidationError

from factkeep import logs, plugins
from factkeep.beliefs.belief import Scope
from factkeep.beliefs.overlay import invalid, patched
from factkeep.beliefs.policy import Policy
from factkeep.beliefs.source import Name, Source, Sources
from factkeep.errors import Invalid
from factkeep.evidence.book import Book
from factkeep.evidence.caches import Memo
from factkeep.evidence.vectors import Vectors
from factkeep.inference.checker import LocalChecker
from factkeep.inference.encoder import belief_text
from factkeep.library.record import FirstTurn, Given, book_of, stated
from factkeep.library.types import Finding, Result
from factkeep.settings import Settings
from factkeep.text.words import estimated_tokens
from factkeep.verifier import finding
from factkeep.verifier.outcome import Outcome
from factkeep.vetting.vetting import Vetting
from factkeep.wire import codec
from factkeep.wire.chat.reply import ChatReply
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.content import THINKING_PARTS, objects
from factkeep.wire.transcript import Draft

Json = Mapping[str, Any]
_SOURCES = TypeAdapter(dict[Name, Source])
# With a user, what the messages teach is in force for the reply.
_SCOPE = Scope("user")
_TOKENS_OF_PROVENANCE = 12
_PARTS = ("text", "refusal", *THINKING_PARTS)
_NO_HURRY_S = 3600


async def run(
    messages: str | Iterable[Any],
    reply: Any,
    beliefs: Iterable[Given] | None,
    policy: Json | None,
    sources: Mapping[str, Json] | None,
    tools: Iterable[Json] | None,
    model: str | None,
) -> Result:
    asked = [{"role": "user", "content": messages}] if isinstance(messages, str) else _listed("messages", messages)
    body = _encoded(messages=asked or [{"role": "user"}], tools=_listed("tools", tools))
    transcript, draft, now = ChatRequest(body).transcript, _draft(_plain(reply)), datetime.now(UTC)
    for name, given in (("policy", policy), ("sources", sources)):
        if not isinstance(given, Mapping | None):
            raise Invalid(f"{name}: must be a dict.", param=name)
    try:
        rules = patched(Policy(), dict(policy or {}), "policy.")
        book = book_of(
            list(map(stated, _listed("beliefs", beliefs))), Sources(_SOURCES.validate_python(dict(sources or {}))), now
        )
    except ValidationError as error:
        raise invalid(error) from None
    checker = _checker(model or os.environ.get("FACTKEEP_MODEL") or "english", os.getpid())
    await _embed(book, rules, checker)
    vetting, records = Vetting(transcript, rules, _SCOPE, now), FirstTurn(book, _SCOPE)
    await vetting.prepare(records, book.sources, Memo(), checker)
    if vetting.learning_error:
        logs.failure("learning_failed", vetting.learning_error)
    return _result(await vetting.outcome(vetting.verifier(checker), {0: draft}, records))


def _listed(name: str, given: Iterable[Any] | None) -> list[Any]:
    if isinstance(given, str | Mapping | BaseModel) or not isinstance(given, Iterable | None):
        raise Invalid(f"{name}: must be a list, also where there is only one.", param=name)
    return list(map(_plain, given or ()))


def _plain(given: Any) -> Any:
    """The SDK's messages and calls are pydantic models."""
    if isinstance(given, BaseModel):
        return given.model_dump(mode="json", exclude_none=True)
    if isinstance(given, Mapping):
        return {name: _plain(inner) for name, inner in given.items()}
    return list(map(_plain, given)) if isinstance(given, list | tuple) else given


def _encoded(**body: Any) -> bytes:
    try:
        return codec.dumps(body)
    except TypeError as error:
        raise Invalid(f"The messages, the reply and the tools must be JSON: {error}.") from None


def _draft(reply: Any) -> Draft:
    message = {"content": reply} if isinstance(reply, str) else reply
    if not isinstance(message, Mapping) or not {"content", "tool_calls", "refusal"} & message.keys():
        raise Invalid("reply: must be a text or an assistant's message, such as choices[0].message.", param="reply")
    calls, parts = message.get("tool_calls") or [], message.get("content")
    is_known = isinstance(calls, list) and all(
        isinstance(each, dict) and {"function", "custom"} & each.keys() for each in calls
    )
    if not is_known or any(each.get("type") not in _PARTS for each in objects(parts)):
        # Another library's calls or parts would pass unread.
        raise Invalid("reply: its content and tool_calls must be in the form of OpenAI's chat API.", param="reply")
    read = ChatReply(_encoded(choices=[{"index": 0, "message": dict(message), "finish_reason": "stop"}]))
    if not read.readable:
        raise Invalid("reply: its content must be a string, an array of parts or null.", param="reply")
    return read.drafts[0]


@cache
def _checker(model: str, process: int) -> LocalChecker:
    """Its threads do not survive a fork, and freeing it in the child would wait for them for ever."""
    plugins.loaded()
    # The other variables are the server's, and a fault in one is no concern of the library.
    checker = LocalChecker(Settings.model_construct(model=model))
    checker.load()
    return checker


async def _embed(book: Book, policy: Policy, checker: LocalChecker) -> None:
    """As in the proxy, beliefs have vectors where a request could not carry them all."""
    beliefs = [belief for belief in book.by_handle.values() if belief.is_current]
    texts = list(map(belief_text, beliefs))
    is_many = sum(estimated_tokens(text) + _TOKENS_OF_PROVENANCE for text in texts) > policy.injection.token_budget
    if is_many and (made := await checker.vectors(texts, _NO_HURRY_S)):
        book.shelves[Scope()].vectors = vectors = Vectors(beliefs)
        for belief, vector in zip(beliefs, made, strict=True):
            vectors.add(belief, vector)


def _result(outcome: Outcome) -> Result:
    grounded = {"true": True, "false": False}.get(outcome.grounded)
    findings = list(map(_finding, outcome.findings))
    return Result(cast(Any, outcome.verdict), findings, grounded, outcome.unchecked, outcome.message)


def _finding(found: finding.Finding) -> Finding:
    fault, fact = found.fault, found.fault.evidence
    return Finding(
        check=found.check,
        reason=fault.reason,
        action=found.action,
        quote=found.quote,
        start=found.start,
        end=found.end,
        confidence=fault.confidence,
        stage=fault.stage,
        evidence=fact.premise if fact else None,
        source=fact.source if fact else None,
        tool=found.tool or None,
    )
