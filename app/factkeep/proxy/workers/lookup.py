"""Works the queue of things to verify in the background, by asking the operator's lookup endpoint."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import Annotated

import httpx
from pydantic import BaseModel, StringConstraints

from factkeep import logs
from factkeep.beliefs.belief import Belief, Claim, Scope
from factkeep.beliefs.doubt import Doubt
from factkeep.forward_proxy import http_client
from factkeep.settings import Settings
from factkeep.store import configuration
from factkeep.store.beliefs import beliefs, rows
from factkeep.store.review import doubts
from factkeep.store.store import Store
from factkeep.tasks import in_background

TOOL = "factkeep_lookup"
_TIMEOUT_S = 30
_LARGEST_ANSWER = 64 * 1024
_RETRY_AFTER = timedelta(hours=1)
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000, pattern=r"^[^\x00]+$")]


class Answer(BaseModel):
    statement: _Text
    value: _Text | None = None
    reference: _Text | None = None


@contextlib.asynccontextmanager
async def looking_up(store: Store, settings: Settings) -> AsyncIterator[None]:
    if not settings.lookup_url:
        yield
        return
    key = settings.lookup_api_key
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    async with (
        http_client(settings.lookup_url, headers=headers, timeout=None) as client,
        in_background(_Worker(store, client, settings.lookup_url).run(settings.lookup_every_s)),
    ):
        yield


class _Worker:
    def __init__(self, store: Store, client: httpx.AsyncClient, url: str) -> None:
        self._store = store
        self._client = client
        self._url = url

    async def run(self, every_s: float) -> None:
        while True:
            await asyncio.sleep(every_s)
            with logs.survived("lookup_failed"):
                if taken := await doubts.take_next(self._store.database, datetime.now(UTC) - _RETRY_AFTER):
                    await self._look_up(*taken)

    async def _look_up(self, project: str, doubt_id: str, doubt: Doubt) -> None:
        async with self._store.reading(project) as connection:
            found = await rows.beliefs_where(connection, project, rows.named(doubt.belief_id or ""))
        doubted = found[0] if found else None
        claim = doubted.claim if doubted else Claim(doubt.statement)
        question = {"id": doubt_id, "project": project, "kind": doubt.kind, "statement": claim.statement}
        answer = await self._ask(question | {"subject": claim.subject, "attribute": claim.attribute})
        if answer:
            await self._file(project, doubt_id, doubt, doubted, answer)

    async def _ask(self, question: dict[str, str | None]) -> Answer | None:
        async with asyncio.timeout(_TIMEOUT_S), self._client.stream("POST", self._url, json=question) as response:
            if response.raise_for_status().status_code == 204:
                return None
            body = b""
            async for piece in response.aiter_bytes():
                body += piece
                if len(body) > _LARGEST_ANSWER:
                    raise ValueError("The lookup's answer is too large.")
        return Answer.model_validate_json(body)

    async def _file(self, project: str, doubt_id: str, doubt: Doubt, doubted: Belief | None, answer: Answer) -> None:
        """The answer is evidence like any other: it settles the doubt only if the resolution rule says so."""
        claim = Claim(answer.statement)
        if doubted and answer.value:
            claim = Claim(answer.statement, doubted.claim.subject, doubted.claim.attribute, answer.value)
        elif doubted and answer.statement == doubted.claim.statement:
            claim = doubted.claim
        # A question that one user's words raised cannot put anything before other users.
        own = Scope(doubt.scope.user) if doubt.scope.user else doubt.scope
        async with self._store.change(project, "lookup") as change:
            sources = await configuration.read_sources(change.connection, project)
            said = beliefs.Candidate(
                claim,
                sources.accounting_for(TOOL),
                doubted.scope if doubted else own,
                as_of=change.tick(),
                reference=answer.reference,
                internal=True if doubted and doubted.internal else None,
            )
            await beliefs.assert_claim(change, sources, said, f"The lookup endpoint's answer to {doubt_id}.")
