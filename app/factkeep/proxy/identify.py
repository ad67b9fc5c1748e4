"""Whose request this is, and which conversation it belongs to."""

import contextlib
import hashlib
from collections.abc import Iterable

from cachetools import LRUCache

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.policy import Policy
from factkeep.errors import BadRequest, StoreUnavailable
from factkeep.proxy.caller import Caller
from factkeep.proxy.door import KEY_HEADERS
from factkeep.settings import Settings
from factkeep.store.database import Database, new_id
from factkeep.store.exchanges import conversation_ending_in
from factkeep.wire.transcript import Transcript

LONGEST_NAME = 500


def key_digest(caller: Caller, exchange_id: str) -> str:
    key = caller.admission.key
    holder = key.id if key else next(filter(None, map(caller.header, KEY_HEADERS)), "")
    return hashlib.sha256(f"{exchange_id} {holder}".encode()).hexdigest()[:32]


def named_scope(caller: Caller, body_user: str | None, policy: Policy, settings: Settings) -> Scope:
    """The user and conversation that the request names. Either may be empty."""
    named = caller.admission.user or _first(caller, ("x-factkeep-user", *policy.user_headers))
    user = named or body_user or policy.default_user or settings.user
    scope = Scope(user or "", _first(caller, ("x-factkeep-conversation", *policy.conversation_headers)))
    if max(len(scope.user), len(scope.conversation)) > LONGEST_NAME:
        raise BadRequest(f"A user or conversation id may have at most {LONGEST_NAME} characters.")
    return scope


def _first(caller: Caller, names: Iterable[str]) -> str:
    """A policy that names a key's header would put keys in the exchanges."""
    return next(filter(None, (caller.header(name) for name in names if name.lower() not in KEY_HEADERS)), "")


def history_key(project: str, scope: Scope, prefix: str) -> str:
    return hashlib.blake2b(repr((project, scope.user, scope.conversation, prefix)).encode(), digest_size=16).hexdigest()


class Conversations:
    """Recognises a conversation that has no id from its history.

    Each reply can be continued once. A second, different continuation is someone else who
    said the same words, or a branch, and becomes a conversation of its own.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        # link: (conversation, the request that continued it). Older ones are read from the database.
        self._links: LRUCache[str, tuple[str, str]] = LRUCache(20_000)

    async def recognise(self, project: str, user: str, transcript: Transcript) -> str:
        answered = [at for at, message in enumerate(transcript.messages[:-1]) if message.role == "assistant"]
        if not answered:
            return new_id("cnv")
        link, request = history_key(project, Scope(user), transcript.prefixes[answered[-1]]), transcript.prefixes[-1]
        if link not in self._links:
            stored = None
            with contextlib.suppress(StoreUnavailable):
                stored = await conversation_ending_in(self._database, link)
            self._links.setdefault(link, (stored or new_id("cnv"), ""))
        conversation, continued_by = self._links[link]
        if continued_by not in ("", request):
            return new_id("cnv")
        self._links[link] = (conversation, request)
        return conversation

    def remember(self, link: str, conversation: str) -> None:
        self._links[link] = (conversation, "")
