"""Which approvals bear on a request."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from sqlalchemy.ext.asyncio import AsyncConnection

from factkeep.beliefs.belief import Scope
from factkeep.gate.decision import Filed
from factkeep.gate.states import state_of
from factkeep.gate.taking_back import calls_off
from factkeep.proxy.auth.identity import history_key, holder_digest
from factkeep.store.review import approvals
from factkeep.store.review.approvals import Approval
from factkeep.text.second_thoughts import has_second_thoughts
from factkeep.wire.transcript import Transcript

_APPROVAL_ID = re.compile(r"\bapr_\w{8,64}")
# A query takes only so many values.
_MOST_NAMED = 500


@dataclass(frozen=True)
class Asker:
    project: str
    named: Scope
    # With the conversation recognised, where the request gave none.
    scope: Scope
    transcript: Transcript
    # None stands for any key.
    key_holder: str | None

    @property
    def request(self) -> str:
        return history_key(self.project, self.named, self.transcript.prefixes[-1])

    async def known(self, connection: AsyncConnection) -> list[Filed]:
        noticed, requests = list(self._noticed)[-_MOST_NAMED:], list(self._requests)[-_MOST_NAMED:]
        found = await approvals.concerning(connection, self.project, self.scope, noticed, requests)
        return list(map(self._filed, found))

    def owns(self, approval: Approval) -> bool:
        # An opening request has no history to be known by. Strangers may open alike, so its retry needs a user.
        is_retry = bool(self.scope.user) and approval["request"] == self.request
        # An edited or retried turn is recognised as a new conversation, but its history still holds the notice.
        is_noticed = not self.named.conversation and approval["id"] in self._noticed
        is_same_key = self.key_holder is None or approval["caller"] == holder_digest(self.key_holder, approval["id"])
        return is_same_key and (approval["conversation"] == self.scope.conversation or is_retry or is_noticed)

    def still_wants(self, approval: Approval) -> bool:
        """An approval must not outrun a user who has changed their mind. The model may still make that call itself."""
        messages, last = self.transcript.messages, len(self.transcript.messages) - 1
        held_at = self._requests.get(approval["request"], self._noticed.get(approval["id"], last - 1))
        since = [each.text.replace(approval["id"], "") for each in messages[held_at + 1 :] if each.role == "user"]
        is_new_word = bool(since) and messages[last].role == "user"
        if any(map(calls_off, since)) or (is_new_word and has_second_thoughts(since[-1], approval["arguments"])):
            return False
        return approval["tool"] in self.transcript.tools or not approval["detail"]["was_offered"]

    def _filed(self, approval: Approval) -> Filed:
        is_over = approval["expires_at"] <= datetime.now(UTC)
        state = state_of(approval["status"], is_over)
        return Filed(approval["id"], approval["tool"], approval["arguments"], state, self.owns(approval), is_over)

    @cached_property
    def _noticed(self) -> dict[str, int]:
        """The approvals that earlier replies name, each with the place of the first to do so."""
        places: dict[str, int] = {}
        for at, message in enumerate(self.transcript.messages):
            for found in _APPROVAL_ID.findall(message.text) if message.role == "assistant" else ():
                places.setdefault(found, at)
        return places

    @cached_property
    def _requests(self) -> dict[str, int]:
        """This request and those that led to it, each with the place of its last message."""
        messages, prefixes = self.transcript.messages, self.transcript.prefixes
        ends = (at for at in range(len(messages)) if at + 1 == len(messages) or messages[at + 1].role == "assistant")
        return {history_key(self.project, self.named, prefixes[at]): at for at in ends}
