"""One past request and its reply, from the store or from a file."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from factkeep.beliefs.belief import Scope
from factkeep.evaluation.cases import Json
from factkeep.evidence.kept import Kept
from factkeep.wire.transcript import Draft, Transcript


@dataclass(frozen=True)
class Turn:
    id: str
    at: datetime
    # Only a conversation that the caller named is here.
    scope: Scope
    # As a chat completions request.
    body: Json
    transcript: Transcript
    drafts: list[Draft]
    # The verdict and findings at the time. A logged reply was delivered, so it counts as passed.
    recorded: Json
    # What Factkeep then held for the conversation and the user, apart from beliefs.
    kept: tuple[Kept, ...] = ()
    sent: frozenset[str] = frozenset()

    @property
    def conversation(self) -> tuple[str, str]:
        """Equal for the turns of one. Without an id, two that open alike count as one, which is the cautious way."""
        opening = next((at for at, each in enumerate(self.transcript.messages) if each.role == "user"), 0)
        return self.scope.user, self.scope.conversation or self.transcript.prefixes[opening]


class Skipped(NamedTuple):
    id: str
    reason: str
