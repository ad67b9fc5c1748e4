"""What vetting needs of the past. The proxy and the trial ask the store; the backtest asks the ledger."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Protocol

from factkeep.beliefs.belief import Belief
from factkeep.evidence.book import View
from factkeep.evidence.kept import Kept
from factkeep.gate.decision import Decision, Weighed


class Records(Protocol):
    async def beliefs(self) -> tuple[View, frozenset[str]]:
        """Those on record, and the ids of any that are out of force although the record has them as current."""

    async def marks(self) -> Sequence[Kept]:
        """Of what the model saved to the app's memory."""

    async def kept(self) -> Sequence[Kept]:
        """The conversation's earlier evidence, oldest first."""

    async def was_sent(self, belief: Belief) -> bool:
        """Whether it went upstream earlier in the conversation."""

    async def unsettled(self, relied: Sequence[Belief], since: datetime) -> tuple[Collection[str], Sequence[Belief]]:
        """The ids of those `relied` on that replaced a rival since then, and the beliefs in dispute."""


class Desk(Protocol):
    """Where held calls go."""

    async def settle(self, calls: Sequence[Weighed], may_send_back: bool, is_final: bool) -> Sequence[Decision]:
        """One for each call. A reply that is not final will be asked for again."""
