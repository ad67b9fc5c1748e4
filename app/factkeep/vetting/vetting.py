"""One request, from the policy and evidence in force to the findings on its reply."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from factkeep import logs
from factkeep.beliefs.belief import Belief, Scope
from factkeep.beliefs.policy import Policy
from factkeep.beliefs.source import Sources
from factkeep.evidence.book import View
from factkeep.evidence.caches import Memo
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.gate.decision import Weighed
from factkeep.gate.grounding import groundings, unsettled
from factkeep.learning.ui_tasks import is_ui_task
from factkeep.pace import outside, within
from factkeep.verifier.base import Fault, shortened
from factkeep.verifier.checker import Checker
from factkeep.verifier.checks.no_evidence import refusal_for, required_but_empty
from factkeep.verifier.core import Verifier
from factkeep.verifier.finding import GATE, Finding, Taken
from factkeep.verifier.judging.form import Judge
from factkeep.verifier.outcome import Outcome
from factkeep.verifier.verification import Verification
from factkeep.vetting.learned import Learned, learned_from
from factkeep.vetting.records import Desk, Records
from factkeep.wire.transcript import Call, Draft, Transcript


class Vetting:
    # Set by `prepare`: the evidence to check against, and the beliefs to inject.
    evidence: Evidence
    view: View

    def __init__(
        self, transcript: Transcript, policy: Policy, named: Scope, at: datetime, is_marked_task: bool = False
    ) -> None:
        """`named` is the user and conversation that the request gives. A header may mark it as a UI's own call."""
        self.transcript, self._named, self._at = transcript, named, at
        may_act = not policy.irreversible.isdisjoint(transcript.tools)
        self.is_task = not may_act and (is_marked_task or (policy.learning.task_prompts and is_ui_task(transcript)))
        # A note would end up in a chat's title.
        self.policy = policy.model_copy(update={"mode": "observe"}) if self.is_task else policy
        # None where learning is off, or failed.
        self.learned: Learned | None = None
        self.learning_error: Exception | None = None

    async def prepare(self, records: Records, sources: Sources, memo: Memo, model: Checker | None = None) -> None:
        """Without `model`, what the user says replaces nothing."""
        self._records = records
        view, hidden = await outside(records.beliefs())
        self.view = view.amended(hidden, []) if hidden else view
        self.evidence = Evidence(self.transcript, self.view, sources, self.policy, self._at.date(), memo)
        if self.policy.learning.enabled and not self.is_task:
            try:
                with within(self.policy.reply_timeout_ms / 1000):
                    self.learned = await learned_from(self.evidence, records, self._named, self._at, hidden, model)
                self.evidence, self.view = self.learned.evidence, self.learned.view
            except Exception as error:
                # A fault in learning must not cost the caller their reply.
                self.learning_error = error

    def verifier(
        self,
        model: Checker,
        blocks: Sequence[str] = (),
        handles: Collection[str] = (),
        may_repair: bool = False,
        judge: Judge | None = None,
    ) -> Verifier:
        """`blocks` go upstream with the request, and `handles` are the beliefs in them."""

        async def was_sent(belief: Belief) -> bool:
            return belief.standing.was_current and (
                belief.handle in handles or await outside(self._records.was_sent(belief))
            )

        # A chat's title is not worth a call.
        verifier = Verifier(self.evidence, model, blocks, was_sent, may_repair, None if self.is_task else judge)
        if isinstance(self.learning_error, TimeoutError):
            # This turn's corrections and the conversation's trimmed evidence are missing.
            verifier.verification(0).could_not_check("timeout")
        return verifier

    def refuses(self, verifier: Verifier) -> bool:
        """Blocks the reply, unasked, where the policy insists on a lookup that came back empty."""
        with logs.survived("check_crashed", check="no_evidence"):
            if lookup := required_but_empty(self.evidence):
                verifier.verification(0).refuse("no_evidence", refusal_for(lookup))
            return lookup is not None
        verifier.verification(0).could_not_check("crash")
        return False

    async def gate(self, verifier: Verifier, drafts: Mapping[int, Draft], desk: Desk) -> None:
        """Weighs the irreversible calls of a reply whose text is checked."""
        calls: dict[tuple[int, int], Weighed] = {}
        for index, draft in drafts.items():
            verification = verifier.verification(index)
            for place, call in enumerate(() if verification.blocked else draft.calls):
                if call.name in self.policy.irreversible:
                    calls[index, place] = Weighed(call, await self._faults(call, verification), draft)
        if calls and self.policy.mode == "enforce":
            may_send_back = verifier.may_repair and self.policy.approvals.look_up_first
            is_final = not any(finding.action == "repair" for finding in verifier.findings)
            decisions = await outside(desk.settle(list(calls.values()), may_send_back, is_final))
            for ((index, place), weighed), decision in zip(calls.items(), decisions, strict=True):
                if decision.deed not in ("pass", "release"):
                    goes_back = decision.deed == "send_back"
                    verifier.verification(index).held[place] = "" if goes_back else decision.notice
                    _report(verifier, index, weighed.call, decision.faults, "repair" if goes_back else "hold")
        else:
            for (index, _), weighed in calls.items():
                _report(verifier, index, weighed.call, weighed.faults, "log")

    async def outcome(self, verifier: Verifier, drafts: dict[int, Draft], desk: Desk) -> Outcome:
        """All the steps, for a reply that is already whole. The proxy takes them as its reply arrives."""
        if self.refuses(verifier):
            return Outcome(verifier, {0: Draft()})
        for index, draft in drafts.items():
            await verifier.verification(index).advance(draft, final=True)
        await self.gate(verifier, drafts, desk)
        return Outcome(verifier, drafts)

    async def _faults(self, call: Call, verification: Verification) -> list[Fault]:
        """A call that cannot be weighed is held: unlike a reply, it cannot be corrected afterwards."""
        try:
            with within(self.policy.check_timeout_ms / 1000):
                return await self._weigh(call, verification)
        except Exception as error:
            logs.failure("check_crashed", error, check=GATE)
            return [Fault("Its arguments could not be checked.", "error", True, 0.0)]

    async def _weigh(self, call: Call, verification: Verification) -> list[Fault]:
        found = groundings(call, verification.evidence)
        if any(each.fault or each.beliefs for each in found):
            since = self._at - timedelta(minutes=self.policy.approvals.settle_minutes)
            relied = list({fact.belief.id: fact.belief for e in found for fact in e.beliefs if fact.belief}.values())
            flipped, disputed = await outside(self._records.unsettled(relied, since))
            rivals = list(map(Fact.of, disputed))
            found = [replace(each, fault=unsettled(each, flipped, rivals)) for each in found]
        verification.grounds.update(dict.fromkeys(fact for each in found if not each.fault for fact in each.beliefs))
        return [each.fault for each in found if each.fault]


def _report(verifier: Verifier, index: int, call: Call, faults: Sequence[Fault], action: Taken) -> None:
    quote = shortened(call.arguments, 2000)
    verifier.verification(index).findings += [Finding(GATE, action, f, quote, 0, 0, index, call.name) for f in faults]
