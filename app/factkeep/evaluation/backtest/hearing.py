"""A past turn under one policy: what would have gone upstream, and what would have become of its reply."""

from dataclasses import replace
from datetime import timedelta

from factkeep.beliefs.belief import Belief
from factkeep.beliefs.policy import Policy
from factkeep.evaluation.backtest.past import Past
from factkeep.evaluation.backtest.turn import Turn
from factkeep.evaluation.cases import Json
from factkeep.evidence.evidence import Evidence, Memo
from factkeep.evidence.fact import Fact
from factkeep.gate.grounding import groundings, unsettled
from factkeep.learning import harvest, keepsakes, probing
from factkeep.learning.chores import is_chore
from factkeep.proxy import inject, recollect
from factkeep.proxy.recall import Recall
from factkeep.proxy.reminders import with_reminders
from factkeep.verify.base import shortened
from factkeep.verify.checker import Checker
from factkeep.verify.checks.no_evidence import refusal_for, required_but_empty
from factkeep.verify.core import Verifier
from factkeep.verify.finding import GATE, Finding, Taken
from factkeep.verify.outcome import Outcome
from factkeep.wire import codec
from factkeep.wire.chat_request import ChatRequest
from factkeep.wire.transcript import Call


class Hearing:
    def __init__(self, turn: Turn, past: Past, policy: Policy, memo: Memo) -> None:
        self._turn = turn
        self._past, book = past, past.book
        may_act = not policy.irreversible.isdisjoint(turn.transcript.tools)
        self._is_task = not may_act and policy.learning.task_prompts and is_chore(turn.transcript)
        self._policy = policy.model_copy(update={"mode": "observe"}) if self._is_task else policy
        self._view = book.view(turn.scope)
        self._evidence = Evidence(turn.transcript, self._view, book.sources, self._policy, turn.at.date(), memo)
        self._lines: list[str] = []
        if policy.learning.enabled and not self._is_task:
            self._learn()

    def _learn(self) -> None:
        """What a request teaches applies to it at once, as in proxy/learn.py. Here none of it is stored."""
        turn, view = self._turn, self._view
        marks = frozenset(each.text for each in turn.kept if each.kind == "mark")
        evidence = replace(self._evidence, saved_by_model=marks) if marks else self._evidence
        teachings = harvest.teachings_in(evidence, turn.scope.user)
        present = keepsakes.in_request(evidence, () if turn.scope.user else teachings)
        restored = keepsakes.trimmed((each for each in turn.kept if each.kind != "mark"), present)
        outdated, new = harvest.outdated_and_new(evidence, teachings)
        beliefs = view.amended(outdated | harvest.unsettled(evidence), new)
        self._evidence = replace(evidence, beliefs=beliefs, restored=restored)
        self._view = view.amended(outdated, [])
        self._lines = recollect.probing_lines(probing.declined_claims(view, turn.at))

    async def outcome(self, model: Checker) -> Json:
        verifier = Verifier(self._evidence, model, was_sent=self._was_sent, may_repair=True)
        drafts = dict(enumerate(self._turn.drafts))
        if lookup := required_but_empty(self._evidence):
            verifier.verification(0).refuse("no_evidence", refusal_for(lookup))
        else:
            for index, draft in drafts.items():
                verification = verifier.verification(index)
                await verification.advance(draft, final=True)
                for call in () if verification.blocked else draft.calls:
                    verification.findings += self._gate(call, index)
        outcome = Outcome(verifier, drafts)
        # What a second reply would have said cannot be known.
        is_retried = outcome.verdict != "blocked" and any(each.action == "repair" for each in outcome.findings)
        return {
            "verdict": "retried" if is_retried else outcome.verdict,
            "findings": [finding.describe() for finding in outcome.findings],
            "unchecked": outcome.unchecked,
        }

    def _gate(self, call: Call, choice: int) -> list[Finding]:
        """As in proxy/gate.py, with no approval given."""
        policy, past = self._policy, self._past
        if call.name not in policy.irreversible:
            return []
        found = groundings(call, self._evidence)
        since = self._turn.at - timedelta(minutes=policy.approvals.settle_minutes)
        relied = (fact.belief for each in found for fact in each.beliefs if fact.belief)
        flipped = {belief.id for belief in relied if past.replaced_a_rival(belief, since)}
        disputed = list(map(Fact.of, past.disputed(self._turn.scope)))
        faults = filter(None, (unsettled(each, flipped, disputed) for each in found))
        action: Taken = "hold" if policy.mode == "enforce" else "log"
        return [Finding(GATE, action, f, shortened(call.arguments, 2000), 0, 0, choice, call.name) for f in faults]

    async def _was_sent(self, belief: Belief) -> bool:
        return belief.id in self._turn.sent

    async def request(self, recall: Recall) -> Json:
        transcript, today, injection = self._turn.transcript, self._evidence.today, self._policy.injection
        # Recall reads the policy from the book.
        self._past.book.policy = self._policy
        selection = await recall.choose(self._view, transcript, injection.token_budget)
        blocks = inject.plan(transcript, selection, self._view, (), injection.placement, today)
        lines = [*self._lines, *recollect.trimmed_lines(self._evidence, injection.token_budget)]
        blocks = inject.with_recollected(blocks, lines, transcript, injection.placement, True, today)
        if not self._is_task:
            blocks = with_reminders(blocks, 0, transcript, (), self._policy)
        placed = [(block.position, block.text) for block in (*blocks, *inject.labels(self._evidence))]
        body: Json = codec.loads(ChatRequest(codec.dumps(self._turn.body)).with_blocks(placed))
        return body
