"""One caller's HTTP request and our answer to it, on plain ASGI so that a hang-up is seen at once."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Iterable

from starlette.types import Receive, Scope, Send

from factkeep.errors import FactkeepError
from factkeep.proxy.auth.admission import Admission
from factkeep.wire import codec, sse

Headers = list[tuple[bytes, bytes]]
JSON = (b"content-type", b"application/json")


class HungUp(Exception):
    """The caller went away."""


class Caller:
    # Set once the caller is let in.
    admission: Admission

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.raw_path: bytes = scope["raw_path"]
        self.query: bytes = scope["query_string"]
        self.raw_headers: Headers = scope["headers"]
        self.answered = False
        self.status: int | None = None
        # How a stream that has begun is told of an error.
        self.error_frame: Callable[[FactkeepError], bytes] = lambda error: sse.frame(error.body())
        self._headers: dict[bytes, bytes] = dict(self.raw_headers)
        self._receive = receive
        self._send = send
        self._body_read = asyncio.Event()
        self._ended = False
        self._last_write = 0.0
        self._keeper: asyncio.Task[None] | None = None

    def header(self, name: str) -> str:
        return self._headers.get(name.lower().encode(), b"").decode("utf-8", "replace").strip()

    async def pieces(self) -> AsyncIterator[bytes]:
        while not self._body_read.is_set():
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise HungUp
            if not message.get("more_body"):
                self._body_read.set()
            yield message.get("body", b"")

    async def body(self, limit: int) -> bytes:
        if int(self.header("content-length") or 0) > limit:
            raise codec.too_large(limit)
        body = bytearray()
        async for piece in self.pieces():
            body += piece
            if len(body) > limit:
                raise codec.too_large(limit)
        encoding = self.header("content-encoding").lower()
        return await asyncio.to_thread(codec.decompress, bytes(body), encoding, limit) if encoding else bytes(body)

    @contextlib.asynccontextmanager
    async def present(self) -> AsyncIterator[None]:
        """Cancels the enclosed work, and raises HungUp, if the caller goes away during it."""

        async def watch() -> None:
            await self._body_read.wait()
            await self._receive()
            # The server also reports the end of our own answer as a disconnect.
            if not self._ended:
                waiting.reschedule(0)

        try:
            async with asyncio.timeout(None) as waiting:
                watcher = asyncio.create_task(watch())
                try:
                    yield
                finally:
                    watcher.cancel()
        except TimeoutError:
            if waiting.expired():
                raise HungUp from None
            raise

    async def start(self, status: int, headers: Iterable[tuple[bytes, bytes]]) -> None:
        self.answered, self.status = True, status
        await self._send({"type": "http.response.start", "status": status, "headers": list(headers)})

    async def write(self, data: bytes, last: bool = False) -> None:
        self._ended, self._last_write = last, time.monotonic()
        if last:
            self.stop_keep_alive()
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})

    def keep_alive(self, every_s: float, sign_of_life: Callable[[], bytes]) -> None:
        """Breaks every silence until the answer ends, whatever it waits for. A later call replaces this one."""

        async def keep() -> None:
            while True:
                await asyncio.sleep(self._last_write + every_s - time.monotonic())
                if time.monotonic() >= self._last_write + every_s:
                    await self.write(sign_of_life())

        self.stop_keep_alive()
        self._last_write = self._last_write or time.monotonic()
        self._keeper = asyncio.create_task(keep())

    def stop_keep_alive(self) -> None:
        if self._keeper:
            self._keeper.cancel()

    async def answer(self, status: int, headers: Iterable[tuple[bytes, bytes]], body: bytes) -> None:
        await self.start(status, [*headers, (b"content-length", b"%d" % len(body))])
        await self.write(body, last=True)

    async def refuse(self, error: FactkeepError, headers: Iterable[tuple[bytes, bytes]] = ()) -> None:
        await self.answer(error.status, [JSON, *error.headers, *headers], codec.dumps(error.body()))
