"""One call to the upstream, with its reply read and checked but not yet ended."""

import time
from collections.abc import Callable, Sequence
from typing import Any, cast

from factkeep.errors import ReplyBlocked
from factkeep.proxy.aside import Aside
from factkeep.proxy.caller import JSON, Caller, Headers
from factkeep.proxy.pipeline.stream import GuardedStream
from factkeep.proxy.services import Services
from factkeep.proxy.upstream import Response, returned_headers
from factkeep.verifier.core import Verifier
from factkeep.verifier.outcome import Outcome
from factkeep.wire import codec
from factkeep.wire.api import Reply, Request, Stream
from factkeep.wire.failures import cause_in
from factkeep.wire.transcript import Call, Draft

_EVENTS = (b"content-type", b"text/event-stream")


class Attempt:
    def __init__(self, request: Request, verifier: Verifier, aside: Aside, after: "Attempt | None" = None) -> None:
        """`after` is the attempt that this one repairs."""
        self.verifier = verifier
        self.after = after
        self.status = 200
        self.headers: Headers = []
        # The code of the error, where the upstream gave no whole reply.
        self.failure = ""
        # The upstream took the request, whatever became of its reply.
        self.is_accepted = False
        # When the upstream was done, and the longest that its stream was held.
        self.read_until = 0.0
        self.held_s: float | None = None
        self.stream: Stream[Any] | None = None
        self._request = request
        self._aside = aside
        self._reply: Reply | None = None
        self._error: bytes | None = None

    @property
    def drafts(self) -> dict[int, Draft]:
        read = self.stream or self._reply
        return read.drafts if read else {}

    @property
    def cause(self) -> str:
        """What the caller is told of a failure."""
        return cause_in(self._error or (self._reply.as_received(bool(self.verifier.blocks)) if self._reply else b""))

    def without_upstream(self, calls: Sequence[Call] = ()) -> None:
        """A reply of our own: these calls, or nothing, for a notice to replace."""
        own = self._request.own_reply(calls)
        self.verifier.verification(0)
        if isinstance(own, Stream):
            self.stream, self.headers = own, [_EVENTS]
        else:
            self._reply, self.headers = own, [JSON]

    async def receive(
        self, response: Response, services: Services, caller: Caller, own_headers: Callable[[bool], Headers]
    ) -> None:
        self.status, self.headers = response.status_code, returned_headers(response, decoded=True)
        kind, pieces, aside = response.content_type, services.upstream.pieces(response), self._aside
        self.is_accepted = response.is_success
        if response.is_success and ("event-stream" in kind or (self._request.transcript.stream and "json" not in kind)):
            # To know what to hold back, all the evidence may have to be read.
            await aside.call(lambda: (self.verifier.could_block, self.verifier.could_repair))
            if not caller.answered:
                await caller.start(self.status, [*self.headers, *own_headers(False)])
            self.stream = stream = self._request.new_stream()
            caller.error_frame = stream.error_frame
            if self.after and self.after.stream:
                stream.follow(self.after.stream)
            caller.keep_alive(services.settings.keep_alive_s, stream.keep_alive)
            guarded = GuardedStream(stream, caller, self.verifier, services.settings, aside)
            await guarded.run(pieces)
            self.read_until, self.held_s = guarded.read_until, guarded.held_s
            self._error = stream.error or (stream.error_frame(guarded.failure) if guarded.failure else None)
            self.failure = guarded.failure.code if guarded.failure else "upstream_error" if stream.error else ""
            is_readable = stream.readable
            aside.weigh(sum(len(draft.text) for draft in stream.drafts.values()), is_reply=True)
        else:
            raw = b"".join([piece async for piece in pieces])
            self.read_until = time.perf_counter()
            aside.weigh(len(raw), is_reply=True)
            self._reply = reply = await aside.call(self._request.read_reply, raw)
            if not response.is_success or reply.failed:
                self.failure, self.is_accepted, reply.drafts = "upstream_error", False, {}
                return
            for index, draft in reply.drafts.items():
                await aside.run(self.verifier.verification(index).advance(draft, final=True))
            is_readable = reply.readable
        if not is_readable:
            self.verifier.verification(0).could_not_check("unreadable_reply")

    def ending(self, outcome: Outcome) -> bytes:
        """All that the caller has not yet been sent. For a plain reply this may also change the status."""
        reply, transcript = cast(Reply, self._reply), self._request.transcript
        if self.stream:
            error = self._error or (self.stream.error_frame(outcome.error) if outcome.error else None)
            return self.stream.finish(outcome.edits, transcript.wants_json, error, speak=outcome.error is None)
        if self.failure or not reply.readable:
            body = reply.as_received(bool(self.verifier.blocks))
        else:
            earlier = self.after and self.after._reply
            body = reply.edited(outcome.edits, transcript.wants_json, earlier and earlier.usage)
        # A streaming client shows nothing of a JSON reply, and would never see a notice in one.
        if outcome.notice and (outcome.error or transcript.stream or not reply.readable):
            refusal = outcome.error or ReplyBlocked(outcome.notice)
            self.status = refusal.status
            self.headers = [*(header for header in self.headers if header[0] != b"content-type"), JSON]
            return codec.dumps(refusal.body())
        return body
