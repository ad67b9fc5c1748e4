"""One chat completion, from request to reply: identify, recall, inject, forward, verify, act, record."""

import asyncio
import contextlib
from collections.abc import Mapping

import httpx

from factkeep.beliefs.belief import Belief, Scope
from factkeep.errors import ReplyBlocked, StoreUnavailable
from factkeep.evidence.book import Book
from factkeep.evidence.dossier import Dossier
from factkeep.proxy import inject
from factkeep.proxy.act import Outcome
from factkeep.proxy.caller import JSON, Caller, Headers
from factkeep.proxy.identify import history_key, named_scope
from factkeep.proxy.paths import Route
from factkeep.proxy.record import Record
from factkeep.proxy.services import Services
from factkeep.proxy.stream import GuardedStream
from factkeep.proxy.upstream import returned_headers
from factkeep.proxy.verify import Verifier
from factkeep.store.exchanges import was_injected
from factkeep.store.injections import Block, read_blocks, save_blocks
from factkeep.wire import codec, sse
from factkeep.wire.chat_reply import ChatReply, without_echo
from factkeep.wire.chat_request import ChatRequest
from factkeep.wire.transcript import Draft, Message, extend_history, without


class Chat:
    def __init__(self, services: Services, caller: Caller, book: Book, record: Record, request: ChatRequest) -> None:
        self._services = services
        self._caller = caller
        self._book = book
        self._policy = book.policy
        self._record = record
        self._exchange = record.exchange
        self._request = request
        self._transcript = request.transcript
        self._named = named_scope(caller, self._transcript.user, book.policy, services.settings)
        self._blocks: list[Block] = []

    async def run(self, route: Route) -> None:
        services, transcript = self._services, self._transcript
        self._exchange.detail |= {"model": transcript.model, "stream": transcript.stream}
        async with self._caller.present():
            verifier = await self._prepare()
            body = self._request.with_blocks([(block.position, block.text) for block in self._blocks])
            async with services.upstream.send(self._caller, route, body) as response:
                self._exchange.detail["status"] = response.status_code
                kind = response.headers.get("content-type", "")
                if response.is_success and ("event-stream" in kind or (transcript.stream and "json" not in kind)):
                    ending = await self._stream(response, verifier)
                else:
                    status, headers, ending = await self._plain(response, verifier)
        await self._record.file()
        if self._caller.answered:
            await self._caller.write(ending, last=True)
        else:
            await self._caller.answer(status, [*headers, *self._record.headers()], ending)

    async def _prepare(self) -> Verifier:
        services, transcript, book, named = self._services, self._transcript, self._book, self._named
        conversation = named.conversation or await services.conversations.recognise(
            book.project, named.user, transcript
        )
        self._exchange.scope = Scope(named.user, conversation)
        earlier = await self._earlier_blocks()
        view, today, injection = book.view(named), self._exchange.at.date(), self._policy.injection
        selection = services.recall.select(view, transcript, injection.token_budget)
        self._blocks = inject.plan(transcript, selection, view, earlier, injection.placement, today)
        if earlier:
            sent = (book.by_handle.get(handle) for handle in inject.standing_handles(self._blocks))
            self._exchange.injected = tuple(belief.id for belief in sent if belief)
        elif self._blocks:
            self._exchange.injected = selection.ids
        dossier = Dossier(transcript, view, book.sources, self._policy, today, services.memo)
        return Verifier(dossier, services.model, [block.text for block in self._blocks], self._was_sent)

    def _block_keys(self, last_message: int, signature: str) -> list[str]:
        """A signature tells two answers to one history apart, such as before and after "regenerate"."""
        prefix = self._transcript.prefixes[last_message]
        return [history_key(self._book.project, self._named, prefix + mark) for mark in dict.fromkeys((signature, ""))]

    async def _earlier_blocks(self) -> list[Block]:
        messages = self._transcript.messages
        keys = [
            key
            for at in inject.binding_replies(self._transcript)[:50]
            for key in self._block_keys(at - 1, messages[at].signature)
        ]
        with contextlib.suppress(StoreUnavailable):
            stored = await read_blocks(self._services.store.database, keys) if keys else {}
            return next((stored[key] for key in keys if key in stored), [])
        return []

    async def _was_sent(self, belief: Belief) -> bool:
        if not belief.standing.was_current or any(belief.handle in block.handles for block in self._blocks):
            return belief.standing.was_current
        store = self._services.store
        with contextlib.suppress(StoreUnavailable):
            await store.recorder.flush()
            return await was_injected(store.database, self._book.project, self._exchange.scope, belief.id)
        return True

    async def _plain(self, response: httpx.Response, verifier: Verifier) -> tuple[int, Headers, bytes]:
        reply = ChatReply(b"".join([piece async for piece in self._services.upstream.pieces(response)]))
        headers = returned_headers(response, decoded=True)
        raw = without_echo(reply.raw) if self._blocks and not reply.readable else reply.raw
        if not response.is_success or reply.failed:
            self._record.fail("upstream_error")
            return response.status_code, headers, raw
        for index, draft in reply.drafts.items():
            await verifier.examination(index).advance(draft, final=True)
        outcome = await self._conclude(verifier, reply.drafts, reply.readable)
        if outcome.notice and (outcome.error or not reply.readable):
            error = outcome.error or ReplyBlocked(outcome.notice)
            self._exchange.detail["status"] = error.status
            return (
                error.status,
                [*(each for each in headers if each[0] != b"content-type"), JSON],
                codec.dumps(error.body()),
            )
        return (
            response.status_code,
            headers,
            reply.edited(outcome.edits, self._transcript.wants_json) if reply.readable else raw,
        )

    async def _stream(self, response: httpx.Response, verifier: Verifier) -> bytes:
        headers = [*returned_headers(response, decoded=True), *self._record.headers(with_verdict=False)]
        await self._caller.start(response.status_code, headers)
        guarded = GuardedStream(self._caller, verifier, self._services.settings.keep_alive_s)
        stream = guarded.stream
        try:
            await guarded.run(self._services.upstream.pieces(response))
        except asyncio.CancelledError:
            self._record.take(Outcome(verifier, stream.drafts))
            raise
        outcome = await self._conclude(verifier, stream.drafts, stream.readable)
        if stream.error or guarded.failure:
            self._record.fail(guarded.failure.code if guarded.failure else "upstream_error")
        own_error = guarded.failure or outcome.error
        error = stream.error or (sse.frame(own_error.body()) if own_error else None)
        return stream.finish(outcome.edits, self._transcript.wants_json, error, speak=outcome.error is None)

    async def _conclude(self, verifier: Verifier, drafts: dict[int, Draft], readable: bool) -> Outcome:
        if not readable:
            verifier.examination(0).could_not_check("unreadable_reply")
        outcome = Outcome(verifier, drafts)
        self._services.metrics.check_seconds.observe(verifier.seconds)
        self._record.take(outcome)
        if self._policy.keep_text:
            request = [{"role": message.role, "text": message.text} for message in self._transcript.messages]
            self._exchange.detail["text"] = {"request": request, "reply": [draft.text for draft in drafts.values()]}
        if drafts:
            await self._prepare_next_turn(drafts, outcome)
        return outcome

    async def _prepare_next_turn(self, drafts: Mapping[int, Draft], outcome: Outcome) -> None:
        exchange, transcript, index = self._exchange, self._transcript, min(drafts)
        draft, edit = drafts[index], outcome.edits[index]
        if not self._named.conversation:
            shown = draft.text[: edit.withheld_from if transcript.stream else 0] if edit.notice else draft.text
            reply = Message("assistant", without(shown, edit.cuts), () if edit.notice else tuple(draft.calls))
            exchange.link = history_key(exchange.project, self._named, extend_history(transcript.prefixes[-1], reply))
            self._services.conversations.remember(exchange.link, exchange.scope.conversation)
        signed = any(message.signature for message in transcript.messages)
        if self._blocks and (signed or any(each.calls or each.signature for each in drafts.values())):
            keys = self._block_keys(len(transcript.messages) - 1, draft.signature)
            with contextlib.suppress(StoreUnavailable):
                await save_blocks(self._services.store.database, exchange.project, self._named.user, keys, self._blocks)
