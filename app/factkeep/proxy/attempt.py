"""One call to the upstream, with its reply read and checked but not yet ended."""

from collections.abc import Callable

import httpx

from factkeep.errors import ReplyBlocked
from factkeep.proxy.act import Outcome
from factkeep.proxy.caller import JSON, Caller, Headers
from factkeep.proxy.services import Services
from factkeep.proxy.stream import GuardedStream
from factkeep.proxy.upstream import returned_headers
from factkeep.proxy.verify import Verifier
from factkeep.wire import codec, sse
from factkeep.wire.chat_reply import ChatReply, empty_reply, without_echo
from factkeep.wire.chat_stream import ChatStream, empty_stream
from factkeep.wire.transcript import Draft

_EVENTS = (b"content-type", b"text/event-stream")


class Attempt:
    def __init__(self, verifier: Verifier, after: "Attempt | None" = None) -> None:
        """`after` is the attempt that this one repairs."""
        self.verifier = verifier
        self.status = 200
        self.headers: Headers = []
        # The code of the error, where the upstream gave no whole reply.
        self.failure = ""
        # The upstream took the request, whatever became of its reply.
        self.is_accepted = False
        self._after = after
        self._reply: ChatReply | ChatStream = ChatReply(b"")
        self._error: bytes | None = None

    @property
    def drafts(self) -> dict[int, Draft]:
        return self._reply.drafts

    @property
    def is_stream(self) -> bool:
        return isinstance(self._reply, ChatStream)

    def without_upstream(self) -> None:
        """An empty reply of our own, for a notice to replace."""
        transcript = self.verifier.dossier.transcript
        self._reply = (empty_stream if transcript.stream else empty_reply)(transcript.model)
        self.headers = [_EVENTS if transcript.stream else JSON]

    async def receive(
        self, response: httpx.Response, services: Services, caller: Caller, own_headers: Callable[[bool], Headers]
    ) -> None:
        self.status, self.headers = response.status_code, returned_headers(response, decoded=True)
        kind, pieces = response.headers.get("content-type", ""), services.upstream.pieces(response)
        self.is_accepted = response.is_success
        asked_for_stream = self.verifier.dossier.transcript.stream
        if response.is_success and ("event-stream" in kind or (asked_for_stream and "json" not in kind)):
            if not caller.answered:
                await caller.start(self.status, [*self.headers, *own_headers(False)])
            guarded = GuardedStream(caller, self.verifier, services.settings.keep_alive_s)
            self._reply = stream = guarded.stream
            if self._after and isinstance(self._after._reply, ChatStream):
                stream.follow(self._after._reply)
            await guarded.run(pieces)
            self._error = stream.error or (sse.frame(guarded.failure.body()) if guarded.failure else None)
            self.failure = guarded.failure.code if guarded.failure else "upstream_error" if stream.error else ""
        else:
            self._reply = reply = ChatReply(b"".join([piece async for piece in pieces]))
            if not response.is_success or reply.failed:
                self.failure, self.is_accepted, reply.drafts = "upstream_error", False, {}
                return
            for index, draft in reply.drafts.items():
                await self.verifier.examination(index).advance(draft, final=True)
        if not self._reply.readable:
            self.verifier.examination(0).could_not_check("unreadable_reply")

    def ending(self, outcome: Outcome) -> bytes:
        """All that the caller has not yet been sent. For a plain reply this may also change the status."""
        reply, transcript = self._reply, self.verifier.dossier.transcript
        if isinstance(reply, ChatStream):
            error = self._error or (sse.frame(outcome.error.body()) if outcome.error else None)
            return reply.finish(outcome.edits, transcript.wants_json, error, speak=outcome.error is None)
        # A streaming client shows nothing of a JSON reply, and would never see a notice in one.
        if outcome.notice and (outcome.error or transcript.stream or not reply.readable):
            refusal = outcome.error or ReplyBlocked(outcome.notice)
            self.status = refusal.status
            self.headers = [*(header for header in self.headers if header[0] != b"content-type"), JSON]
            return codec.dumps(refusal.body())
        if self.failure or not reply.readable:
            return without_echo(reply.raw) if self.verifier.blocks else reply.raw
        earlier = self._after._reply.usage if self._after else None
        return reply.edited(outcome.edits, transcript.wants_json, earlier)
