"""A past turn under one policy: what would have gone upstream, and what would have become of its reply."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from factkeep.beliefs.belief import Belief
from factkeep.beliefs.policy import Policy
from factkeep.evaluation.backtest.past import Past
from factkeep.evaluation.backtest.turn import Turn
from factkeep.evaluation.cases import Json
from factkeep.evidence.book import View
from factkeep.evidence.caches import Memo
from factkeep.evidence.kept import Kept
from factkeep.gate.decision import Decision, Weighed
from factkeep.proxy.recall import placement
from factkeep.proxy.recall.briefing import blocks_for
from factkeep.proxy.recall.selection import Recall
from factkeep.verifier.checker import Checker
from factkeep.vetting.vetting import Vetting
from factkeep.wire import codec
from factkeep.wire.chat.request import ChatRequest


@dataclass(frozen=True)
class _PastRecords:
    """The records as they stood at a turn, with no approval given."""

    turn: Turn
    past: Past

    async def beliefs(self) -> tuple[View, frozenset[str]]:
        return self.past.book.view(self.turn.scope), frozenset()

    async def marks(self) -> Sequence[Kept]:
        return [each for each in self.turn.kept if each.kind == "mark"]

    async def kept(self) -> Sequence[Kept]:
        return [each for each in self.turn.kept if each.kind != "mark"]

    async def was_sent(self, belief: Belief) -> bool:
        return belief.id in self.turn.sent

    async def unsettled(self, relied: Sequence[Belief], since: datetime) -> tuple[Collection[str], Sequence[Belief]]:
        flipped = {belief.id for belief in relied if self.past.replaced_a_rival(belief, since)}
        return flipped, self.past.disputed(self.turn.scope)

    async def settle(self, calls: Sequence[Weighed], may_send_back: bool, is_final: bool) -> Sequence[Decision]:
        return [Decision("ask" if each.faults else "pass", "", each.faults) for each in calls]


class ReplayedTurn:
    def __init__(self, records: _PastRecords, vetting: Vetting) -> None:
        self._records, self._vetting = records, vetting

    @classmethod
    async def under(cls, policy: Policy, turn: Turn, past: Past, memo: Memo) -> "ReplayedTurn":
        records, vetting = _PastRecords(turn, past), Vetting(turn.transcript, policy, turn.scope, turn.at)
        await vetting.prepare(records, past.book.sources, memo)
        return cls(records, vetting)

    async def outcome(self, model: Checker) -> Json:
        verifier = self._vetting.verifier(model, may_repair=True)
        outcome = await self._vetting.outcome(verifier, dict(enumerate(self._records.turn.drafts)), self._records)
        # What a second reply would have said cannot be known.
        is_retried = outcome.verdict != "blocked" and any(each.action == "repair" for each in outcome.findings)
        return {
            "verdict": "retried" if is_retried else outcome.verdict,
            "findings": [finding.describe() for finding in outcome.findings],
            "unchecked": outcome.unchecked,
        }

    async def request(self, recall: Recall) -> Json:
        vetting = self._vetting
        # Recall reads the policy from the book.
        self._records.past.book.policy = vetting.policy
        selection = await recall.choose(vetting.view, vetting.transcript, vetting.policy.injection.token_budget)
        blocks = blocks_for(vetting, selection)
        placed = [block[:2] for block in (*blocks, *placement.labels(vetting.evidence))]
        trailing = placement.contesting(vetting.transcript, blocks)
        request = ChatRequest(codec.dumps(self._records.turn.body))
        body: Json = codec.loads(request.with_blocks(placed, (), vetting.policy.history.stripper, trailing))
        return body
