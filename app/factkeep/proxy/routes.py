"""The routes that callers use, as a plain ASGI application."""

import contextlib

from starlette.types import Receive, Scope, Send

from factkeep import logs
from factkeep.checks.finding import for_caller
from factkeep.errors import BadRequest, FactkeepError, NotFound, UpstreamFailed
from factkeep.evidence.book import Book
from factkeep.proxy.caller import JSON, Caller, HungUp
from factkeep.proxy.chat import Chat
from factkeep.proxy.identify import key_digest, named_scope
from factkeep.proxy.paths import Route, classify
from factkeep.proxy.record import Record
from factkeep.proxy.services import Services
from factkeep.proxy.upstream import returned_headers
from factkeep.store import queries
from factkeep.wire import codec, sse
from factkeep.wire.chat_request import ChatRequest

_EXCHANGES = "/factkeep/exchanges/"


class Proxy:
    def __init__(self, services: Services) -> None:
        self._services = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        services, caller, record = self._services, Caller(scope, receive, send), None
        try:
            if await services.door.answered_preflight(caller):
                return None
            caller.admission = await services.door.admit(caller)
            project, route = caller.admission.project, classify(caller.method, caller.path, caller.raw_path)
            await services.door.permit(caller, route)
            if route.kind == "relay":
                return await self._relay(caller, route, None)
            if route.kind == "own":
                return await self._own_exchange(caller, project, route)
            record = Record(
                caller, project, codec.storable(route.operation[:200]), services.store.recorder, services.metrics
            )
            book = caller.admission.applied_to(await services.store.book(project))
            if route.kind == "chat":
                request = ChatRequest(await caller.body(services.settings.max_body_bytes))
                await Chat(services, caller, book, record, request).run(route)
            else:
                await self._unguarded(caller, route, book, record)
        except HungUp:
            if record:
                record.fail("caller_hung_up")
                await record.file()
        except FactkeepError as error:
            await self._fail(caller, record, error)
        except Exception as error:
            logs.failure("request_crashed", error)
            await self._fail(
                caller, record, FactkeepError("Factkeep failed while handling this request. Its log has the cause.")
            )
        return None

    async def _fail(self, caller: Caller, record: Record | None, error: FactkeepError) -> None:
        if isinstance(error, BadRequest):
            self._services.metrics.refused.labels(error.code).inc()
        if record:
            record.fail(error.code, error.status)
            await record.file()
        if caller.answered:
            await caller.write(sse.frame(error.body()), last=True)
        else:
            await caller.refuse(error, record.headers() if record else ())

    async def _unguarded(self, caller: Caller, route: Route, book: Book, record: Record) -> None:
        record.exchange.scope = named_scope(caller, None, book.policy, self._services.settings)
        if book.policy.unguarded_routes == "refuse":
            raise BadRequest(
                f"Factkeep cannot check the text that {caller.method} {route.operation[:100]} returns. Use POST "
                '/v1/chat/completions, or set "unguarded_routes" to "unchecked" in the policy to let it through.',
                code="unguarded_route",
            )
        await self._relay(caller, route, record)

    async def _relay(self, caller: Caller, route: Route, record: Record | None) -> None:
        has_body = caller.header("transfer-encoding") or int(caller.header("content-length") or 0)
        body = caller.pieces() if has_body else await caller.body(0)
        async with caller.present(), self._services.upstream.send(caller, route, body) as response:
            headers = returned_headers(response, decoded=False)
            if record:
                record.exchange.verdict = "unchecked" if response.is_success else "failed"
                record.exchange.detail |= {"status": response.status_code, "unchecked": ["unguarded_route"]}
                await record.file()
                headers += record.headers()
            await caller.start(response.status_code, headers)
            # Returning without a last piece drops the connection, so a cut download never looks whole.
            with contextlib.suppress(UpstreamFailed):
                async for piece in self._services.upstream.raw_pieces(response):
                    await caller.write(piece)
                await caller.write(b"", last=True)

    async def _own_exchange(self, caller: Caller, project: str, route: Route) -> None:
        if caller.method != "GET" or not route.operation.startswith(_EXCHANGES):
            raise NotFound("The only route here is GET /v1/factkeep/exchanges/{id}.")
        exchange_id, store = codec.storable(route.operation.removeprefix(_EXCHANGES)), self._services.store
        await store.recorder.flush()
        async with store.reading(project) as connection:
            exchange = await queries.get_exchange(connection, project, exchange_id, key_digest(caller, exchange_id))
        if (caller.admission.user or caller.header("x-factkeep-user")) not in ("", exchange["user"]):
            raise NotFound(f"There is no exchange {exchange_id!r}.")
        shown = {name: exchange[name] for name in ("id", "verdict", "grounded", "unchecked")}
        await caller.answer(
            200, [JSON], codec.dumps({**shown, "findings": list(map(for_caller, exchange["findings"]))})
        )
