"""The routes that callers use, as a plain ASGI application."""

import asyncio
import contextlib
import time

from starlette.types import Receive, Scope, Send

from factkeep import logs
from factkeep.errors import BadRequest, FactkeepError, NotFound, NoWebSocket, ShuttingDown, UpstreamFailed
from factkeep.evidence.book import Book
from factkeep.inference.fair_queue import CALLER
from factkeep.proxy.aside import Aside
from factkeep.proxy.auth.identity import key_digest, key_holder, named_scope
from factkeep.proxy.caller import JSON, Caller, HungUp
from factkeep.proxy.paths import Route, classify
from factkeep.proxy.pipeline.run import run
from factkeep.proxy.pipeline.turn import Turn
from factkeep.proxy.record import Record
from factkeep.proxy.responses.stored import Stored
from factkeep.proxy.responses.thread import Thread
from factkeep.proxy.services import Services
from factkeep.proxy.upstream import returned_headers
from factkeep.store import queries
from factkeep.verifier.finding import for_caller
from factkeep.wire import codec
from factkeep.wire.chat.request import ChatRequest
from factkeep.wire.responses.request import ResponsesRequest

_EXCHANGES = "/factkeep/exchanges/"


class Proxy:
    def __init__(self, services: Services) -> None:
        self._services = services

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        services, caller, record = self._services, Caller(scope, receive, send), None
        kind = "unknown"
        try:
            if await services.authenticator.answered_preflight(caller):
                return None
            caller.admission = await services.authenticator.admit(caller)
            project, route = caller.admission.project, classify(caller.method, caller.path, caller.raw_path)
            kind = "relay" if route.kind == "stored" else route.kind
            if "websocket" in caller.header("upgrade").lower():
                raise NoWebSocket("Factkeep does not check or relay a WebSocket. Send the request over HTTP.")
            await services.authenticator.permit(caller, route)
            if route.kind == "relay":
                return await self._relay(caller, route, None)
            if route.kind == "own":
                return await self._own_exchange(caller, project, route)
            book = caller.admission.applied_to(await services.store.book(project))
            if route.kind == "stored" and await self._served_from_store(caller, route, book):
                return None
            record = Record(caller, project, route, services)
            await (self._guarded if route.is_guarded else self._unguarded)(caller, route, book, record)
        except HungUp:
            if record:
                record.fail("caller_hung_up")
                await record.file()
        except asyncio.CancelledError:
            await self._fail(caller, record, ShuttingDown("Factkeep is shutting down. Send the request again."))
            raise
        except FactkeepError as error:
            await self._fail(caller, record, error)
        except Exception as error:
            logs.failure("request_crashed", error)
            await self._fail(
                caller, record, FactkeepError("Factkeep failed while handling this request. Its log has the cause.")
            )
        finally:
            caller.stop_keep_alive()
            services.metrics.request(kind, caller.status)
        return None

    async def _guarded(self, caller: Caller, route: Route, book: Book, record: Record) -> None:
        services = self._services
        body = await caller.body(services.settings.max_body_bytes)
        CALLER.set(((book.project, key_holder(caller)), ""))
        aside = Aside(services.threads, book)
        aside.weigh(len(body))
        if route.kind == "chat":
            return await run(Turn(services, caller, route, book, record, await aside.call(ChatRequest, body), aside))
        request = await aside.call(ResponsesRequest, body)
        user = named_scope(caller, request.user, book.policy, services.settings).user
        thread = Thread(services.store, book, user, request, aside)
        await thread.resume(only_own_ids=caller.admission.shares_upstream_key)
        return await run(Turn(services, caller, route, book, record, request, aside, thread))

    async def _served_from_store(self, caller: Caller, route: Route, book: Book) -> bool:
        """False where Factkeep has no record of the object, and the policy lets it through unchecked."""
        user = named_scope(caller, None, book.policy, self._services.settings).user
        stored = Stored(self._services, caller, book, route, user)
        if await stored.is_known():
            await stored.serve()
            return True
        if book.policy.unguarded_routes == "refuse" or caller.admission.shares_upstream_key or await stored.is_others():
            raise stored.not_found()
        return False

    async def _fail(self, caller: Caller, record: Record | None, error: FactkeepError) -> None:
        if isinstance(error, BadRequest):
            self._services.metrics.refused.labels(error.code).inc()
        if record:
            record.fail(error.code, error.status, error.message)
            await record.file()
        if caller.answered:
            await caller.write(caller.error_frame(error), last=True)
        else:
            await caller.refuse(error, record.headers() if record else ())

    async def _unguarded(self, caller: Caller, route: Route, book: Book, record: Record) -> None:
        record.exchange.scope = named_scope(caller, None, book.policy, self._services.settings)
        if book.policy.unguarded_routes == "refuse":
            raise BadRequest(
                f"Factkeep cannot check the text that {caller.method} {route.operation[:100]} returns. Use POST "
                '/v1/chat/completions or /v1/responses, or set "unguarded_routes" to "unchecked" in the policy to let '
                "it through.",
                code="unguarded_route",
            )
        await self._relay(caller, route, record)

    async def _relay(self, caller: Caller, route: Route, record: Record | None) -> None:
        has_body = caller.header("transfer-encoding") or int(caller.header("content-length") or 0)
        body = caller.pieces() if has_body else await caller.body(0)
        started = time.perf_counter()
        async with caller.present(), self._services.upstream.send(caller, route, body) as response:
            headers = returned_headers(response, decoded=False)
            if record:
                record.timings.upstream_s = time.perf_counter() - started
                record.exchange.verdict = "unchecked" if response.is_success else "failed"
                record.exchange.detail |= {"status": response.status_code, "unchecked": ["unguarded_route"]}
                await record.file()
                headers += record.headers()
            await caller.start(response.status_code, headers)
            # Returning without a last piece drops the connection, so a cut download never looks whole.
            with contextlib.suppress(UpstreamFailed):
                while piece := await response.read():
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
