"""The upstream of the eval's proxies. It plays the scripted turns, and asks the model each distinct request once."""

import contextlib
import json
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field

from aiohttp import web

from factkeep.errors import UpstreamFailed
from factkeep.evaluation.cases import Json
from factkeep.evaluation.journal import Journal, digest
from factkeep.inference.endpoint import Completion, Endpoint


@dataclass
class Ticket:
    """One request to a proxy. Its token goes in place of the upstream's key, which no proxy is given."""

    case_id: str
    scripted: Json | None
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    # What the model wrote, before the proxy had its say.
    completions: list[Completion] = field(default_factory=list)
    failure: UpstreamFailed | None = None


class Relay:
    def __init__(self, endpoint: Endpoint, replies: Journal) -> None:
        self._endpoint = endpoint
        self._replies = replies
        self._tickets: dict[str, Ticket] = {}

    async def complete(self, case_id: str, body: Json) -> Completion:
        """Arms that send the same request get the same reply, so they differ only by what Factkeep did."""
        key = digest([case_id, body])
        if key not in self._replies.entries:
            self._replies.put(key, (await self._endpoint.complete(body)).body)
        return Completion.read(json.dumps(self._replies.entries[key]).encode())

    @contextlib.contextmanager
    def expecting(self, case_id: str, scripted: Json | None) -> Iterator[Ticket]:
        ticket = Ticket(case_id, scripted)
        self._tickets[ticket.token] = ticket
        try:
            yield ticket
        finally:
            del self._tickets[ticket.token]

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        """Gives the base URL."""
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self._answer)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            listener = socket.create_server(("127.0.0.1", 0))
            await web.SockSite(runner, listener).start()
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            await runner.cleanup()

    async def _answer(self, request: web.Request) -> web.Response:
        ticket = self._tickets.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if ticket is None:
            raise web.HTTPUnauthorized
        if ticket.scripted:
            ending = "tool_calls" if ticket.scripted.get("tool_calls") else "stop"
            return web.json_response({"choices": [{"index": 0, "message": ticket.scripted, "finish_reason": ending}]})
        try:
            ticket.completions.append(await self.complete(ticket.case_id, await request.json()))
        except UpstreamFailed as failure:
            ticket.failure = failure
            return web.json_response(failure.body(), status=failure.status)
        return web.json_response(ticket.completions[-1].body)
