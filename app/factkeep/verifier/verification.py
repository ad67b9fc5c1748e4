"""Runs the checks over one choice of a reply, a sentence at a time, as it arrives."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from factkeep import logs
from factkeep.errors import CannotCheck, FactkeepError
from factkeep.evidence.evidence import Evidence
from factkeep.evidence.fact import Fact
from factkeep.pace import keep_time, pause, within
from factkeep.text.arguments import asserted_in
from factkeep.text.clauses import Clause
from factkeep.text.fiction import SURELY
from factkeep.text.layout import ReplySegmenter
from factkeep.text.markers import HANDLE
from factkeep.text.reading import Reader, Sentence
from factkeep.text.segment import is_machine_read
from factkeep.text.value import Value
from factkeep.verifier.accounting import Accounts
from factkeep.verifier.base import Check, Fault
from factkeep.verifier.echo import EchoFinder, without_copy
from factkeep.verifier.finding import Finding, action_for
from factkeep.verifier.judging.checked import Checked, is_judged
from factkeep.verifier.judging.judging import Judging
from factkeep.verifier.known_values import Account
from factkeep.verifier.plan_talk import is_excused
from factkeep.verifier.settling import Settling
from factkeep.verifier.walk import Walk
from factkeep.wire.thinking import answer_of
from factkeep.wire.transcript import Draft

if TYPE_CHECKING:
    from factkeep.verifier.core import Verifier


class Verification:
    def __init__(self, verifier: "Verifier", choice: int) -> None:
        self._verifier = verifier
        self._choice = choice
        # Why the rest of the reply goes unread, if it does.
        self._stopped_by = ""
        self._walk = Walk(verifier.evidence.transcript.prefill)
        self._begin()

    def _begin(self) -> None:
        """Start at the answer. All found before a late `</think>` was in the model's reasoning, and is dropped."""
        verifier = self._verifier
        self.model = verifier.model
        self._hold_to(verifier.evidence)
        # The evidence that the reply was found to stand on.
        self.grounds: dict[Fact, None] = {}
        self.settling = Settling(self)
        self.sentences: list[Sentence] = []
        self.checked: list[Checked] = []
        self.said_so_far: list[Clause] = []
        # By pattern, how many of those clauses are known not to have it.
        self._without: dict[re.Pattern[str], int] = {}
        # Handles that are no longer current, but that Factkeep itself sent in this conversation.
        self.sent_handles: set[str] = set()
        # The provider searched by itself, and the reply may stand on what it found.
        self.provider_searched = False
        self.findings: list[Finding] = []
        self.unchecked: dict[str, None] = {}
        # In the reply's own text: spans to remove, and how much of it the local checks have passed.
        self.cuts: list[tuple[int, int]] = []
        self._passed = 0
        self.blocked: Finding | None = None
        # By the place of each call that is withheld alone: what the caller hears in its stead.
        self.held: dict[int, str] = {}
        self.is_machine_read = False
        self.checks = verifier.checks
        self.judging = Judging(self, verifier.judge) if verifier.judge else None
        self._steps_taken = 0
        # Where the sentences start that only unread context could bear out.
        self._unread_at: list[int] = []
        self._reader = self._new_reader()
        self._echo = EchoFinder(verifier.blocks)

    @property
    def cleared(self) -> int:
        """How much of the reply's own text may go to the caller."""
        return min(self._passed, self.judging.holds_from) if self.judging else self._passed

    @property
    def _awaits_judge(self) -> bool:
        return bool(self.judging and self.judging.has_say)

    def _new_reader(self) -> Reader:
        evidence = self._verifier.evidence
        said = tuple(each.phrase for each in evidence.said[-5:-1])
        return Reader(evidence.conversation, said, lambda: evidence.chance_of_fiction >= SURELY)

    def _hold_to(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.accounts = Accounts(evidence)
        self._near: dict[Clause, list[Fact]] = {}

    def near(self, clause: Clause) -> list[Fact]:
        if clause not in self._near:
            self._near[clause] = self.evidence.near(clause)
        return self._near[clause]

    def account_for(self, value: Value, clause: Clause, sentence: Sentence) -> Account:
        return self.accounts.account_for(value, clause, sentence.clauses, self.near(clause))

    def has_said(self, pattern: re.Pattern[str]) -> bool:
        """Whether a clause of an earlier sentence has it."""
        said = self.said_so_far
        unread = range(self._without.get(pattern, 0), len(said))
        self._without[pattern] = next((at for at in unread if pattern.search(said[at].text)), len(said))
        return self._without[pattern] < len(said)

    @property
    def has_unread_context(self) -> bool:
        return self.evidence.has_unread_context or self.provider_searched

    def needs_all_context(self) -> None:
        """Call before a finding that rests on the absence of evidence."""
        if self.has_unread_context:
            raise CannotCheck("unread_context")

    async def advance(self, draft: Draft, final: bool) -> None:
        """Check the sentences that `draft` has completed since the last call."""
        try:
            if not self._stopped_by:
                with self._verifier.timed():
                    return await self._advance(draft, final)
        except FactkeepError:
            raise
        except TimeoutError:
            self._stop("timeout")
        except Exception as error:
            logs.failure("check_crashed", error, check="reading")
            self._stop("crash")
        if final:
            # A note could break a reply whose form is not known.
            self.is_machine_read = self._stopped_by == "crash" or is_machine_read(answer_of(draft.text))
        self._passed = min(self._passed, self.blocked.start) if self.blocked else len(draft.text)
        return None

    def _stop(self, cause: str) -> None:
        self._stopped_by = cause
        self.could_not_check(cause)
        self.settle_block()
        # The judge will not be asked, so nothing waits for it and what it might have cleared stands.
        self.judging = None

    async def _advance(self, draft: Draft, final: bool) -> None:
        walk = self._walk
        if walk.take(draft.text, final):
            self._begin()
        self.provider_searched = draft.used_provider_tools
        for text, shift, span, is_last in () if self.blocked else walk.steps(final):
            self._passed = max(self._passed, span.start + shift)
            await pause()
            if echo := self._echo.find(text, span):
                self.cuts.append((max(0, echo[0] + shift), echo[1] + shift))
            if echo != (span.start, span.end):
                shown, part = without_copy(text, span, echo) if echo else (text, span)
                sentence = self._reader.read(shown, part, is_last and draft.finish_reason in ("length", ""))
                if span.end + shift > 0:
                    self._take_steps(draft, span.start + shift)
                    await self._check(sentence, shift)
            if self.blocked:
                break
            self._passed = max(self._passed, span.end + shift)
        if not self.blocked:
            self._passed = max(self._passed, walk.passed)
        if final:
            if walk.is_reasoning and draft.finish_reason == "stop" and not (draft.calls or self.blocked):
                self.could_not_check("unclosed_reasoning")
            self.is_machine_read = walk.is_machine_read
            if draft.has_audio:
                self.could_not_check("audio")
            if draft.finish_reason == "stop" and not (draft.calls or self.blocked):
                self._conclude()
            await self._check_calls(draft)
            self._withdraw()
            if self.judging:
                await self.judging.conclude(draft.calls)
            self._credit_citations(draft)

    def _conclude(self) -> None:
        for check in self.checks:
            if check.conclude and (fault := check.conclude(self)):
                self._report(check, fault, next(each for each in self.checked if each.sentence is fault.about))

    def _withdraw(self) -> None:
        gone = set[int]()
        for check in self.checks:
            for checked in check.withdraw(self) if check.withdraw else ():
                for finding in [each for each in checked.findings if each.check == check.name]:
                    if finding.action != "block":
                        checked.drop(finding)
                        checked.tally.is_withdrawn = True
                        gone.add(id(finding))
        self.findings = [each for each in self.findings if id(each) not in gone]

    def _credit_citations(self, draft: Draft) -> None:
        """A passage that the provider's search backs is that page's word. A citation ends the passage that it backs."""
        backed = [(draft.text.rfind("\n", 0, start) + 1, end) for _, start, end in draft.citations]
        if self._unread_at and all(any(start <= at < end for start, end in backed) for at in self._unread_at):
            self.unchecked.pop("unread_context", None)

    def _take_steps(self, draft: Draft, offset: int) -> None:
        """Calls that the provider ran before this point join the evidence."""
        steps = [message for at, message in draft.provider_steps if at <= offset]
        if len(steps) > self._steps_taken:
            evidence = self._verifier.evidence
            transcript = replace(evidence.transcript, messages=(*evidence.transcript.messages, *steps))
            self._hold_to(replace(evidence, transcript=transcript))
            self.checks, self._steps_taken = self._verifier.checks_for(self.evidence), len(steps)

    async def _check_calls(self, draft: Draft) -> None:
        if draft.calls or draft.asides or draft.provider_steps:
            await pause()
        self._take_steps(draft, len(draft.text))
        told = ((call.name, text) for call in draft.calls for text in asserted_in(call.name, call.arguments))
        for place, text in (*draft.asides.items(), *told):
            reader = self._new_reader()
            for span in ReplySegmenter().advance(text, final=True):
                await pause()
                sentence = reader.read(text, span)
                sentence.tool = place
                if not self.blocked:
                    await self._check(sentence, 0)

    def refuse(self, check: str, reason: str) -> None:
        """Block a reply that was never asked for."""
        self._add(Finding.of(check, "block", Fault(reason, "lookup", True), None, 0, self._choice))

    def could_not_check(
        self, cause: str, check: str = "unchecked", sentence: Sentence | None = None, shift: int = 0
    ) -> None:
        self.unchecked[cause] = None
        if cause == "unread_context":
            self._unread_at.append(sentence.start + shift if sentence and not sentence.tool else -1)
        policy = self._verifier.policy
        if policy.on_unchecked == "block" and policy.mode == "enforce":
            fault = Fault(f"It could not be checked ({cause.replace('_', ' ')}).", "error", True, 0.0)
            self._add(Finding.of(check, "block", fault, sentence, shift, self._choice))

    async def _check(self, sentence: Sentence, shift: int) -> None:
        verifier = self._verifier
        if not (sentence.clauses or sentence.statements or sentence.markers):
            return
        keep_time()
        await self._read_handles(sentence, shift)
        calls = verifier.model.calls
        self.settling.begin()
        checked = Checked(sentence, shift)
        for check in self.checks:
            if fault := await self._run(check, checked):
                self._report(check, fault, checked)
        self.settling.end(checked.tally)
        if self.judging:
            self.judging.take(checked)
        self.sentences.append(sentence)
        self.checked.append(checked)
        self.said_so_far += sentence.clauses
        verifier.model_sentences += verifier.model.calls > calls

    def _report(self, check: Check, fault: Fault, checked: Checked) -> None:
        if is_excused(check.name, fault, checked.sentence, self._verifier.evidence):
            return
        checked.add(check, finding := self.finding_for(check, fault, checked))
        if self._awaits_judge and finding in checked.unsure:
            # The judge may clear it, so the rest of the reply must be checked too.
            self.findings.append(finding)
        else:
            self._add(finding)

    def finding_for(self, check: Check, fault: Fault, checked: Checked) -> Finding:
        verifier = self._verifier
        action = action_for(check.ceiling(verifier.policy), fault, verifier.policy)
        action = "block" if action == "repair" and not verifier.may_repair else action
        return Finding.of(check.name, action, fault, fault.about or checked.sentence, checked.shift, self._choice)

    async def _run(self, check: Check, checked: Checked) -> Fault | None:
        self._verifier.model.deadline = None
        try:
            with within(self._verifier.policy.check_timeout_ms / 1000):
                return await check.run(checked.sentence, self)
        except CannotCheck as error:
            cause = error.cause
        except TimeoutError:
            cause = "timeout"
        except Exception as error:
            logs.failure("check_crashed", error, check=check.name)
            cause = "crash"
            # The judge may find what the check would have, though the reply cannot pass.
            checked.tally.is_unsure |= is_judged(check)
        if self._awaits_judge and checked.may_wait(check, cause):
            checked.gaps.append((check.name, cause))
        else:
            self.could_not_check(cause, check.name, checked.sentence, checked.shift)
        return None

    async def _read_handles(self, sentence: Sentence, shift: int) -> None:
        verifier, view = self._verifier, self._verifier.evidence.beliefs
        for marker in sentence.markers:
            beliefs = [view.lookup(name) if HANDLE.fullmatch(name) else None for name in marker.ids]
            for belief in beliefs:
                if belief and not view.holds(belief) and verifier.was_sent and await verifier.was_sent(belief):
                    self.sent_handles.add(belief.handle)
            if (
                verifier.policy.strip_handles
                and not sentence.tool
                and all(belief and view.holds(belief) for belief in beliefs)
            ):
                self.cuts.append((max(0, sentence.start + marker.start + shift), sentence.start + marker.end + shift))

    def settle_block(self) -> None:
        """Call when the findings have changed: the first that blocks is the one that counts."""
        self.blocked = next((each for each in self.findings if each.action == "block"), None)

    def _add(self, finding: Finding) -> None:
        self.findings.append(finding)
        if finding.action == "block" and not self.blocked:
            self.blocked = finding
