"""Runs the checks over one choice of a reply, a sentence at a time, as it arrives."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import cached_property

from factkeep import logs
from factkeep.beliefs.belief import Belief
from factkeep.checks import CHECKS
from factkeep.checks.base import Check, Entailment, Fault, Judgement, Review
from factkeep.checks.finding import GATE, Finding, action_for
from factkeep.checks.plan_talk import is_excused
from factkeep.errors import CannotCheck
from factkeep.evidence.dossier import Dossier
from factkeep.language.arguments import asserted_in
from factkeep.language.markers import HANDLE
from factkeep.language.reading import Reader, Sentence
from factkeep.language.segment import Segmenter, is_machine_read
from factkeep.proxy.echo import EchoFinder
from factkeep.wire.thinking import Thinking
from factkeep.wire.transcript import Draft


class _Timed:
    """A check can only wait on a model, so that is where its deadline is kept."""

    def __init__(self, model: Entailment, timeout_ms: int) -> None:
        self._model = model
        self._timeout_s = timeout_ms / 1000
        self.deadline: float | None = None
        self.calls = 0

    async def judge(self, premise: str, hypothesis: str) -> Judgement:
        self.calls += 1
        self.deadline = self.deadline or asyncio.get_running_loop().time() + self._timeout_s
        async with asyncio.timeout_at(self.deadline):
            return await self._model.judge(premise, hypothesis)


def _checks_for(dossier: Dossier) -> list[Check]:
    return [check for check in CHECKS if check.ceiling(dossier.policy) != "off" and check.applies(dossier)]


class Verifier:
    """What the choices of one reply have in common."""

    def __init__(
        self,
        dossier: Dossier,
        model: Entailment,
        blocks: Sequence[str] = (),
        was_sent: Callable[[Belief], Awaitable[bool]] | None = None,
        may_repair: bool = False,
    ) -> None:
        self.dossier = dossier
        self.model = _Timed(model, dossier.policy.check_timeout_ms)
        self.may_repair = may_repair
        self.blocks = blocks
        self.was_sent = was_sent
        self.policy = dossier.policy
        self.checks = _checks_for(dossier)
        self.examinations: dict[int, Examination] = {}
        self.seconds = 0.0
        self.model_sentences = 0

    @property
    def findings(self) -> list[Finding]:
        return [finding for each in self.examinations.values() for finding in each.findings]

    @property
    def could_block(self) -> bool:
        policy = self.policy
        may_withhold = policy.on_unchecked == "block" or bool(policy.irreversible) or self._could("block")
        return policy.mode == "enforce" and may_withhold

    @cached_property
    def buffers(self) -> bool:
        """Whether no part of a stream may go before all of it is checked."""
        return self.policy.mode == "enforce" and (self.policy.streaming == "buffer" or self.could_repair)

    @cached_property
    def could_repair(self) -> bool:
        policy = self.policy
        may_look_up = policy.approvals.look_up_first and bool(policy.irreversible)
        return policy.mode == "enforce" and (may_look_up or self._could("repair"))

    def _could(self, action: str) -> bool:
        return any(check.ceiling(self.policy) == action and check.may_be_certain(self.dossier) for check in self.checks)

    def give_up_repair(self) -> None:
        for each in self.examinations.values():
            # The gate weighs its calls again.
            kept = (finding for finding in each.findings if finding.check != GATE)
            each.findings = [replace(f, action="block") if f.action == "repair" else f for f in kept]
            each.blocked = next((finding for finding in each.findings if finding.action == "block"), None)
            each.held = {}

    def examination(self, index: int) -> "Examination":
        if index not in self.examinations:
            self.examinations[index] = Examination(self, index)
        return self.examinations[index]


class Examination:
    def __init__(self, verifier: Verifier, choice: int) -> None:
        self._verifier = verifier
        self._choice = choice
        self._thinking = Thinking()
        self._prefill = verifier.dossier.transcript.prefill
        if self._prefill.endswith((".", "!", "?")):
            self._prefill += " "
        self._begin(0)

    def _begin(self, answer_start: int) -> None:
        """Start at the answer. All found before a late `</think>` was in the model's reasoning, and is dropped."""
        verifier = self._verifier
        self.review = Review(verifier.dossier, verifier.model)
        self.findings: list[Finding] = []
        self.unchecked: dict[str, None] = {}
        # In the reply's own text: spans to remove, and how much of it may go to the caller.
        self.cuts: list[tuple[int, int]] = []
        self.cleared = 0
        self.blocked: Finding | None = None
        # By the place of each call that is withheld alone: what the caller hears in its stead.
        self.held: dict[int, str] = {}
        self.is_machine_read = False
        self._checks = verifier.checks
        self._steps_taken = 0
        # Where the sentences start that only unread context could bear out.
        self._unread_at: list[int] = []
        self._answer_start = answer_start
        self._segmenter = Segmenter()
        self._reader = Reader(verifier.dossier.conversation)
        self._echo = EchoFinder(verifier.blocks)

    async def advance(self, draft: Draft, final: bool, on_progress: Callable[[], None] = lambda: None) -> None:
        """Check the sentences that `draft` has completed since the last call."""
        own, started = draft.text, time.perf_counter()
        repeats = self._prefill.strip()
        if not final and repeats and repeats.startswith(own.strip()):
            return
        # Some providers send the prefill back as the start of the reply.
        prefill = "" if own.lstrip().startswith(repeats) else self._prefill
        whole = prefill + own
        answer_start = self._thinking.answer_start(whole)
        if answer_start is None:
            self.cleared = len(own)
            if final and draft.finish_reason == "stop" and not draft.calls:
                self.could_not_check("unclosed_reasoning")
            if final:
                await self._check_calls(draft)
            return
        if answer_start != self._answer_start:
            self._begin(answer_start)
        answer, shift = whole[answer_start:], answer_start - len(prefill)
        self.cleared = max(self.cleared, shift)
        self.review.provider_searched = draft.used_provider_tools
        spans = self._segmenter.advance(answer, final)
        for span in spans:
            if self.blocked:
                break
            if echo := self._echo.find(answer, span):
                self.cuts.append((max(0, echo[0] + shift), echo[1] + shift))
            if echo != (span.start, span.end):
                is_cut = final and span is spans[-1] and draft.finish_reason in ("length", "")
                sentence = self._reader.read(answer, span, is_cut)
                if span.end + shift > 0:
                    self._take_steps(draft, span.start + shift)
                    await self._check(sentence, shift)
            if not self.blocked:
                self.cleared = max(self.cleared, span.end + shift)
                on_progress()
        if not self.blocked:
            rest = answer[self._segmenter.position :]
            self.cleared = max(self.cleared, len(own) - len(rest.lstrip()))
        if final:
            self.is_machine_read = is_machine_read(answer)
            self._credit_citations(draft)
            if draft.has_audio:
                self.could_not_check("audio")
            await self._check_calls(draft)
        self._verifier.seconds += time.perf_counter() - started

    def _credit_citations(self, draft: Draft) -> None:
        """A passage that the provider's search backs is that page's word. A citation ends the passage that it backs."""
        backed = [(draft.text.rfind("\n", 0, start) + 1, end) for _, start, end in draft.citations]
        if self._unread_at and all(any(start <= at < end for start, end in backed) for at in self._unread_at):
            self.unchecked.pop("unread_context", None)

    def _take_steps(self, draft: Draft, offset: int) -> None:
        """Calls that the provider ran before this point join the evidence."""
        steps = [message for at, message in draft.provider_steps if at <= offset]
        if len(steps) > self._steps_taken:
            dossier, before = self._verifier.dossier, self.review
            transcript = replace(dossier.transcript, messages=(*dossier.transcript.messages, *steps))
            self.review = review = Review(replace(dossier, transcript=transcript), before.model)
            review.grounds, review.said_so_far = before.grounds, before.said_so_far
            review.sent_handles, review.provider_searched = before.sent_handles, before.provider_searched
            self._checks, self._steps_taken = _checks_for(review.dossier), len(steps)

    async def _check_calls(self, draft: Draft) -> None:
        self._take_steps(draft, len(draft.text))
        for call in draft.calls:
            for text in asserted_in(call.name, call.arguments):
                reader = Reader(self._verifier.dossier.conversation)
                for span in Segmenter().advance(text, final=True):
                    sentence = reader.read(text, span)
                    sentence.tool = call.name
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
        if not (sentence.clauses or sentence.markers):
            return
        await self._read_handles(sentence, shift)
        calls = verifier.model.calls
        for check in self._checks:
            fault = await self._run(check, sentence, shift)
            if fault and not is_excused(check.name, fault, sentence, verifier.dossier):
                action = action_for(check.ceiling(verifier.policy), fault, verifier.policy)
                action = "block" if action == "repair" and not verifier.may_repair else action
                self._add(Finding.of(check.name, action, fault, sentence, shift, self._choice))
        self.review.said_so_far += sentence.clauses
        verifier.model_sentences += verifier.model.calls > calls

    async def _run(self, check: Check, sentence: Sentence, shift: int) -> Fault | None:
        self._verifier.model.deadline = None
        try:
            return await check.run(sentence, self.review)
        except CannotCheck as error:
            cause = error.cause
        except TimeoutError:
            cause = "timeout"
        except Exception as error:
            logs.failure("check_crashed", error, check=check.name)
            cause = "crash"
        self.could_not_check(cause, check.name, sentence, shift)
        return None

    async def _read_handles(self, sentence: Sentence, shift: int) -> None:
        verifier, view = self._verifier, self._verifier.dossier.beliefs
        for marker in sentence.markers:
            beliefs = [view.lookup(name) if HANDLE.fullmatch(name) else None for name in marker.ids]
            for belief in beliefs:
                if belief and not view.holds(belief) and verifier.was_sent and await verifier.was_sent(belief):
                    self.review.sent_handles.add(belief.handle)
            if (
                verifier.policy.strip_handles
                and not sentence.tool
                and all(belief and view.holds(belief) for belief in beliefs)
            ):
                self.cuts.append((max(0, sentence.start + marker.start + shift), sentence.start + marker.end + shift))

    def _add(self, finding: Finding) -> None:
        self.findings.append(finding)
        if finding.action == "block" and not self.blocked:
            self.blocked = finding
