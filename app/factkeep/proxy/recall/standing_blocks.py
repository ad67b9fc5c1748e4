"""The blocks that earlier requests of a conversation carried, and that the next must carry again."""

import contextlib
from collections.abc import Mapping, Sequence

from factkeep.beliefs.belief import Scope
from factkeep.errors import StoreUnavailable
from factkeep.proxy.auth.identity import history_key
from factkeep.proxy.recall import placement
from factkeep.store.conversations.injections import Block, read_blocks, save_blocks
from factkeep.store.db.database import Database
from factkeep.wire.transcript import Draft, Transcript


class StandingBlocks:
    def __init__(self, database: Database, project: str, named: Scope, transcript: Transcript) -> None:
        self._database, self._project, self._named, self._transcript = database, project, named, transcript

    async def read(self) -> list[Block]:
        messages = self._transcript.messages
        replies = placement.binding_replies(self._transcript)[:50]
        if keys := [key for at in replies for key in self._keys(at - 1, messages[at].signature)]:
            with contextlib.suppress(StoreUnavailable):
                stored = await self._database.promptly(read_blocks(self._database, keys))
                return next((stored[key] for key in keys if key in stored), [])
        return []

    async def save(self, blocks: Sequence[Block], drafts: Mapping[int, Draft]) -> None:
        messages = self._transcript.messages
        is_binding = any(each.calls or each.signature for each in drafts.values())
        if blocks and (is_binding or any(message.signature for message in messages)):
            keys = self._keys(len(messages) - 1, drafts[min(drafts)].signature)
            with contextlib.suppress(StoreUnavailable):
                await self._database.promptly(
                    save_blocks(self._database, self._project, self._named.user, keys, blocks)
                )

    def _keys(self, last_message: int, signature: str) -> list[str]:
        """A signature tells two answers to one history apart, such as before and after "regenerate"."""
        prefix = self._transcript.prefixes[last_message]
        return [history_key(self._project, self._named, prefix + mark) for mark in dict.fromkeys((signature, ""))]
