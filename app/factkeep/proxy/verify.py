"""Runs the checks over one choice of a reply, a sentence at a time, as it arrives."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from factkeep import logs
from factkeep.beliefs.belief import Belief
from factkeep.checks import CHECKS
from factkeep.checks.base import Check, Entailment, Fault, Review
from factkeep.checks.finding import Finding, action_for
from factkeep.errors import CannotCheck
from factkeep.evidence.dossier import Dossier
from factkeep.language.markers import HANDLE
from factkeep.language.reading import Reader, Sentence
from factkeep.language.segment import Segmenter, is_machine_read
from factkeep.proxy.echo import EchoFinder
from factkeep.wire.thinking import Thinking
from factkeep.wire.transcript import Draft


class Verifier:
    """What the choices of one reply have in common."""

    def __init__(
        self,
        dossier: Dossier,
        model: Entailment,
        blocks: Sequence[str] = (),
        was_sent: Callable[[Belief], Awaitable[bool]] | None = None,
    ) -> None:
        self.dossier = dossier
        self.model = model
        self.blocks = blocks
        self.was_sent = was_sent
        self.policy = policy = dossier.policy
        self.checks = [check for check in CHECKS if check.ceiling(policy) != "off" and check.applies(dossier)]
        self.examinations: dict[int, Examination] = {}
        self.seconds = 0.0

    @property
    def could_block(self) -> bool:
        policy = self.policy
        certain = (
            check for check in self.checks if check.ceiling(policy) == "block" and check.may_be_certain(self.dossier)
        )
        return policy.mode == "enforce" and (policy.on_unchecked == "block" or any(certain))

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
        self.is_machine_read = False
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
                    await self._check(sentence, shift)
            if not self.blocked:
                self.cleared = max(self.cleared, span.end + shift)
                on_progress()
        if not self.blocked:
            rest = answer[self._segmenter.position :]
            self.cleared = max(self.cleared, len(own) - len(rest.lstrip()))
        if final:
            self.is_machine_read = is_machine_read(answer)
            if draft.has_audio:
                self.could_not_check("audio")
        self._verifier.seconds += time.perf_counter() - started

    def could_not_check(
        self, cause: str, check: str = "unchecked", sentence: Sentence | None = None, shift: int = 0
    ) -> None:
        self.unchecked[cause] = None
        policy = self._verifier.policy
        if policy.on_unchecked == "block" and policy.mode == "enforce":
            fault = Fault(f"It could not be checked ({cause.replace('_', ' ')}).", "error", True, 0.0)
            self._add(Finding.of(check, "block", fault, sentence, shift, self._choice))

    async def _check(self, sentence: Sentence, shift: int) -> None:
        verifier = self._verifier
        if not (sentence.clauses or sentence.markers):
            return
        await self._read_handles(sentence, shift)
        for check in verifier.checks:
            fault = await self._run(check, sentence, shift)
            if fault:
                self._add(
                    Finding.of(
                        check.name,
                        action_for(check.ceiling(verifier.policy), fault, verifier.policy),
                        fault,
                        sentence,
                        shift,
                        self._choice,
                    )
                )
        self.review.said_so_far += sentence.clauses

    async def _run(self, check: Check, sentence: Sentence, shift: int) -> Fault | None:
        try:
            async with asyncio.timeout(self._verifier.policy.check_timeout_ms / 1000):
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
            if verifier.policy.strip_handles and all(belief and view.holds(belief) for belief in beliefs):
                self.cuts.append((max(0, sentence.start + marker.start + shift), sentence.start + marker.end + shift))

    def _add(self, finding: Finding) -> None:
        self.findings.append(finding)
        if finding.action == "block" and not self.blocked:
            self.blocked = finding
