"""Gives beliefs their vectors in the background, wherever there are more beliefs than a request can carry."""

import asyncio
import contextlib
import random
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence

from factkeep import logs
from factkeep.beliefs.belief import Belief, Scope
from factkeep.errors import StartupError, StoreUnavailable
from factkeep.evidence.book import Book, View
from factkeep.evidence.vectors import Vectors
from factkeep.inference.embedder import Embedder
from factkeep.inference.encoder import belief_text
from factkeep.store.beliefs import embeddings
from factkeep.store.db.database import Database
from factkeep.tasks import stop

_LOOK_S = 0.25
_RETRY_S = 60
_SHELVES_AT_ONCE = 4
_READ_AT_ONCE = 250
_EMBEDDED_AT_ONCE = 128
# A user with fewer beliefs than this has them embedded only once a request of theirs overflows.
_FEW = 16


def want_vectors(view: View) -> list[Vectors]:
    """The vectors that the view has so far. The rest will be made."""
    for scope, shelf in view.shelves.items():
        if shelf.vectors is None:
            shelf.vectors = Vectors(shelf.public.values())
            view.book.to_embed.add(scope)
    return [shelf.vectors for shelf in view.shelves.values() if shelf.vectors]


class Indexing:
    def __init__(
        self,
        embedder: Embedder,
        database: Database,
        books: Callable[[], Iterable[Book]],
        overflows: Callable[[View], bool],
    ) -> None:
        self._embedder = embedder
        self._database = database
        self._books = books
        self._overflows = overflows
        self._filling: dict[tuple[Book, Scope], asyncio.Task[None]] = {}
        self._paused_until = 0.0

    @property
    def backlog(self) -> int:
        """Beliefs whose vectors this process has yet to read or make."""
        due = {*self._filling, *((book, scope) for book in self._books() for scope in book.to_embed)}
        return sum(len(vectors.missing) for each in due if (vectors := _vectors_of(*each)) is not None)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        watching = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            await stop([watching, *self._filling.values()])
            self._embedder.close()

    async def _watch(self) -> None:
        while True:
            for book in self._books():
                for scope in list(book.to_embed):
                    await self._consider(book, scope)
            await asyncio.sleep(max(_LOOK_S, self._paused_until - time.monotonic()))

    async def _consider(self, book: Book, scope: Scope) -> None:
        if len(self._filling) >= _SHELVES_AT_ONCE:
            await asyncio.wait(self._filling.values(), return_when=asyncio.FIRST_COMPLETED)
        if (book, scope) in self._filling or time.monotonic() < self._paused_until:
            return
        book.to_embed.discard(scope)
        shelf = book.shelves.get(scope)
        if shelf and shelf.vectors is None and (scope == Scope() or len(shelf.public) >= _FEW):
            if self._overflows(view := book.view(scope)):
                want_vectors(view)
            await asyncio.sleep(0)
        if shelf and shelf.vectors is not None and shelf.vectors.missing:
            self._filling[book, scope] = asyncio.create_task(self._attempt(book, scope, shelf.vectors))

    async def _attempt(self, book: Book, scope: Scope, vectors: Vectors) -> None:
        try:
            await self._fill(book, scope, vectors)
        except Exception as error:  # Whatever it was, words alone serve until a later try works.
            book.to_embed.add(scope)
            self._paused_until = time.monotonic() + (1 if isinstance(error, StoreUnavailable) else _RETRY_S)
            if not isinstance(error, StoreUnavailable):
                logs.failure(
                    "embedding_failed", error, **({"advice": error.message} if isinstance(error, StartupError) else {})
                )
        finally:
            del self._filling[book, scope]

    async def _fill(self, book: Book, scope: Scope, vectors: Vectors) -> None:
        for some in _batches(vectors, _READ_AT_ONCE):
            await self._read(some, vectors)
        batches, made, started = _batches(vectors, _EMBEDDED_AT_ONCE), 0, time.monotonic()
        # Each process goes its own way through a backlog, and finds stored what the others have done.
        random.shuffle(batches)
        for some in batches:
            if _vectors_of(book, scope) is not vectors:
                return
            if unknown := await self._read(some, vectors):
                await self._make(unknown, vectors)
                made += len(unknown)
        if made >= _EMBEDDED_AT_ONCE:
            logs.info("embedded", project=book.project, beliefs=made, seconds=round(time.monotonic() - started, 1))

    async def _read(self, beliefs: Sequence[Belief], vectors: Vectors) -> list[Belief]:
        """Those that are still wanted, and have no stored vector."""
        encoder = await self._embedder.loaded()
        stored = await embeddings.read(self._database, {each.id: encoder.digest(belief_text(each)) for each in beliefs})
        for belief in beliefs:
            if belief.id in stored:
                vectors.add(belief, stored[belief.id])
        return [belief for belief in beliefs if belief.number in vectors.missing]

    async def _make(self, beliefs: Sequence[Belief], vectors: Vectors) -> None:
        encoder, texts = await self._embedder.loaded(), [belief_text(belief) for belief in beliefs]
        made = await self._embedder.embed(texts)
        names = (belief.id for belief in beliefs)
        await embeddings.save(self._database, zip(names, map(encoder.digest, texts), made, strict=True))
        for belief, vector in zip(beliefs, made, strict=True):
            vectors.add(belief, vector)


def _vectors_of(book: Book, scope: Scope) -> Vectors | None:
    return shelf.vectors if (shelf := book.shelves.get(scope)) else None


def _batches(vectors: Vectors, size: int) -> list[list[Belief]]:
    missing = list(vectors.missing.values())
    return [missing[start : start + size] for start in range(0, len(missing), size)]
