"""The one way in to the checks. `vetting` sets it up for the proxy, the trial and the backtest."""

import contextlib
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace

from propcache.api import cached_property

from factkeep import logs
from factkeep.beliefs.belief import Belief
from factkeep.evidence.evidence import Evidence
from factkeep.pace import within
from factkeep.verifier.base import Check
from factkeep.verifier.checker import Checker, TimedChecker
from factkeep.verifier.checks import CHECKS, own
from factkeep.verifier.finding import GATE, Finding
from factkeep.verifier.judging.form import Judge
from factkeep.verifier.verification import Verification


def _may(question: Callable[[Evidence], bool], evidence: Evidence) -> bool:
    """A check that cannot read the evidence stays on. If it fails again, the reply is `unchecked`."""
    with logs.survived("check_crashed", check="reading"), contextlib.suppress(TimeoutError):
        return question(evidence)
    return True


class Verifier:
    """What the choices of one reply have in common."""

    def __init__(
        self,
        evidence: Evidence,
        model: Checker,
        blocks: Sequence[str] = (),
        was_sent: Callable[[Belief], Awaitable[bool]] | None = None,
        may_repair: bool = False,
        judge: Judge | None = None,
    ) -> None:
        self.evidence = evidence
        self.model = TimedChecker(model, evidence.policy.check_timeout_ms)
        self.judge = judge
        self.may_repair = may_repair
        self.blocks = blocks
        self.was_sent = was_sent
        self.policy = evidence.policy
        self.verifications: dict[int, Verification] = {}
        self.seconds = 0.0
        self.model_sentences = 0
        with self.timed():
            self.checks = self.checks_for(evidence)

    @contextlib.contextmanager
    def timed(self) -> Iterator[None]:
        """Work that counts towards the reply's time, and is stopped when that is up."""
        started = time.perf_counter()
        try:
            with within(self.policy.reply_timeout_ms / 1000 - self.seconds):
                yield
        finally:
            self.seconds += time.perf_counter() - started

    @staticmethod
    def checks_for(evidence: Evidence) -> list[Check]:
        return [
            check
            for check in (*CHECKS, *own.checks())
            if check.ceiling(evidence.policy) != "off" and _may(check.applies, evidence)
        ]

    @property
    def findings(self) -> list[Finding]:
        return [finding for each in self.verifications.values() for finding in each.findings]

    @cached_property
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
        checks = [check for check in self.checks if check.ceiling(self.policy) == action]
        with self.timed():
            return any(_may(check.may_be_certain, self.evidence) for check in checks)

    def give_up_repair(self) -> None:
        self.may_repair = False
        for each in self.verifications.values():
            # The gate weighs its calls again.
            kept = (finding for finding in each.findings if finding.check != GATE)
            each.findings = [replace(f, action="block") if f.action == "repair" else f for f in kept]
            each.settle_block()
            each.held = {}

    def verification(self, index: int) -> Verification:
        if index not in self.verifications:
            self.verifications[index] = Verification(self, index)
        return self.verifications[index]
