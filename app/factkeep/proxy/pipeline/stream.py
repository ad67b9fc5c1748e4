"""Passes a streamed reply on as its sentences are cleared."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from factkeep.errors import UpstreamFailed
from factkeep.proxy.aside import Aside
from factkeep.proxy.caller import Caller
from factkeep.settings import Settings
from factkeep.verifier.core import Verifier
from factkeep.verifier.echo import before_block
from factkeep.wire.api import Stream
from factkeep.wire.cuts import Cut
from factkeep.wire.transcript import EVERYTHING

_GAP = re.compile(r"\s{0,200}")


class GuardedStream:
    """Reading, checking and writing run side by side, so that a slow check never stalls text that need not wait."""

    def __init__(
        self, stream: Stream[Any], caller: Caller, verifier: Verifier, settings: Settings, aside: Aside
    ) -> None:
        self.stream = stream
        self.failure: UpstreamFailed | None = None
        self._caller = caller
        self._verifier = verifier
        self._aside = aside
        # By choice, as the checks' last step left them. The next step may be running on another thread.
        self._cleared: dict[int, int] = {}
        self._cuts: dict[int, list[Cut]] = {}
        self._most_held = settings.max_held_chars
        policy = verifier.policy
        self._observes = policy.mode == "observe"
        self._holds = not self._observes and (verifier.could_block or policy.strip_handles)
        self._lets_unread_go = policy.on_unchecked != "block"
        self._arrived = asyncio.Event()
        self._moved = asyncio.Event()
        self._read_all = False
        self._checked_all = False
        self._holding_since: float | None = None
        # The longest that the caller heard nothing while the upstream had more; and when the upstream was done.
        self.held_s = 0.0
        self.read_until = 0.0

    async def run(self, pieces: AsyncIterator[bytes]) -> None:
        """Returns with every sentence checked, and the end of the stream still unsent.

        The upstream is read to its end even after a block: its usage comes last, and a late
        `</think>` would show that the offending words were reasoning and not the answer.
        """
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._read(pieces))
            tasks.create_task(self._check())
            await self._write()
        self._note_release()

    async def _read(self, pieces: AsyncIterator[bytes]) -> None:
        try:
            async for piece in pieces:
                self.stream.feed(piece)
                self._holding_since = self._holding_since or time.perf_counter()
                if self.stream.ended:
                    break
                self._limit_held_text()
                self._arrived.set()
                self._moved.set()
        except UpstreamFailed as failure:
            self.failure = failure
        self.read_until = time.perf_counter()
        self.stream.close()
        if self.stream.complete or self.stream.error:
            self.failure = None
        elif self.failure is None:
            self.failure = UpstreamFailed("The upstream closed the stream before the reply was finished.")
        self._read_all = True
        self._arrived.set()
        self._moved.set()

    def _limit_held_text(self) -> None:
        verifier, most = self._verifier, self._most_held
        for index, draft in self.stream.drafts.items():
            sent = 0 if verifier.buffers or len(draft.text) <= most else self._cleared.get(index, 0)
            if len(draft.text) - sent > most and (self._holds or verifier.buffers):
                raise UpstreamFailed(
                    f"More than {most} characters of the reply would have to be held back (FACTKEEP_MAX_HELD_CHARS).",
                    code="held_text_too_long",
                )

    async def _check(self) -> None:
        given: dict[int, int] = {}
        while not self._checked_all:
            await self._arrived.wait()
            self._arrived.clear()
            final = self._read_all
            for index, draft in list(self.stream.drafts.items()):
                # The end has the calls' arguments to read too.
                new = len(draft.text) - given.get(index, 0) + final * sum(len(call.arguments) for call in draft.calls)
                given[index] = len(draft.text)
                work = self._verifier.verification(index).advance(draft, final)
                await self._aside.run(work, new, partial(self._note_progress, index))
            self._checked_all = final
            self._moved.set()

    def _note_progress(self, index: int) -> None:
        verification = self._verifier.verification(index)
        self._cleared[index], self._cuts[index] = verification.cleared, verification.cuts.copy()
        self._moved.set()

    async def _write(self) -> None:
        while not self._checked_all:
            if data := self._releasable():
                self._note_release()
                await self._caller.write(data)
            await self._moved.wait()
            self._moved.clear()

    def _note_release(self) -> None:
        now = time.perf_counter()
        self.held_s = max(self.held_s, now - (self._holding_since or now))
        self._holding_since = now if self.stream.is_holding else None

    def _releasable(self) -> bytes:
        stream, verifier = self.stream, self._verifier
        if self._observes:
            return stream.release(dict.fromkeys(stream.drafts, EVERYTHING), {}, calls=True, closing=True)
        if verifier.could_repair:
            return b""
        if verifier.buffers:
            return stream.release({}, {}, calls=False, closing=False, unread=self._lets_unread_go)
        cleared = {index: self._may_go(each.text, self._cleared.get(index, 0)) for index, each in stream.drafts.items()}
        cuts = {index: self._cuts.get(index, []) for index in stream.drafts}
        return stream.release(cleared, cuts, calls=not self._holds, closing=False, unread=self._lets_unread_go)

    def _may_go(self, text: str, cleared: int) -> int:
        # A frame often ends with the space after a sentence, and must not wait for the next sentence because of it.
        if cleared > 0 and (gap := _GAP.match(text, cleared)):
            cleared = max(cleared, gap.end())
        if self._holds:
            return cleared
        return max(cleared, before_block(text)) if self._verifier.blocks else EVERYTHING
