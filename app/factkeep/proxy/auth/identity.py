"""Whose request this is, and which conversation it belongs to."""

import contextlib
import hashlib
from collections.abc import Iterable

from cachetools import LRUCache

from factkeep.beliefs.belief import Scope
from factkeep.beliefs.policy import Policy
from factkeep.errors import BadRequest, StoreUnavailable
from factkeep.proxy.auth.authenticate import KEY_HEADERS
from factkeep.proxy.caller import Caller
from factkeep.settings import Settings
from factkeep.store.db.database import Database, new_id
from factkeep.store.exchanges.exchanges import conversation_ending_in
from factkeep.wire.transcript import Transcript

LONGEST_NAME = 500


def key_holder(caller: Caller) -> str:
    """The id of the caller's key or, while the server is open, whatever they sent as one."""
    key = caller.admission.key
    return key.id if key else next(filter(None, map(caller.header, KEY_HEADERS)), "")


def holder_digest(holder: str, salt: str) -> str:
    return hashlib.sha256(f"{salt} {holder}".encode()).hexdigest()[:32]


def key_digest(caller: Caller, exchange_id: str) -> str:
    return holder_digest(key_holder(caller), exchange_id)


def user_or_default(named: str | None, policy: Policy, settings: Settings) -> str:
    return named or policy.default_user or settings.user or ""


def named_scope(caller: Caller, body_user: str | None, policy: Policy, settings: Settings) -> Scope:
    """The user and conversation that the request names. Either may be empty."""
    named = caller.admission.user or _first(caller, ("x-factkeep-user", *policy.user_headers))
    user = user_or_default(named or body_user, policy, settings)
    scope = Scope(user, _first(caller, ("x-factkeep-conversation", *policy.conversation_headers)))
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
        if not (link := _link(project, user, transcript)):
            return new_id("cnv")
        if link not in self._links:
            self._links.setdefault(link, (await self._stored(link), ""))
        (conversation, continued_by), request = self._links[link], transcript.prefixes[-1]
        if continued_by not in ("", request):
            return new_id("cnv")
        self._links[link] = (conversation, request)
        return conversation

    async def peek(self, project: str, user: str, transcript: Transcript) -> str:
        """As `recognise`, but the reply stays free to be continued."""
        if not (link := _link(project, user, transcript)):
            return new_id("cnv")
        conversation, continued_by = self._links.get(link) or (await self._stored(link), "")
        return conversation if continued_by in ("", transcript.prefixes[-1]) else new_id("cnv")

    def remember(self, link: str, conversation: str) -> None:
        self._links[link] = (conversation, "")

    async def _stored(self, link: str) -> str:
        with contextlib.suppress(StoreUnavailable):
            return await conversation_ending_in(self._database, link) or new_id("cnv")
        return new_id("cnv")


def _link(project: str, user: str, transcript: Transcript) -> str:
    """Names the history up to its last reply, if it has one."""
    answered = [at for at, message in enumerate(transcript.messages[:-1]) if message.role == "assistant"]
    return history_key(project, Scope(user), transcript.prefixes[answered[-1]]) if answered else ""
