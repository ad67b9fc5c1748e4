"""The one call in which the judge reads a choice, and what it changes in the local findings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from factkeep import logs
from factkeep.errors import CannotCheck
from factkeep.pace import outside
from factkeep.verifier.finding import Finding
from factkeep.verifier.judging.brief import brief_for
from factkeep.verifier.judging.checked import Checked, is_judged
from factkeep.verifier.judging.form import HONEST, INSTRUCTION, Judge, rulings_in
from factkeep.verifier.judging.opinion import Opinion
from factkeep.wire.transcript import EVERYTHING, Call

if TYPE_CHECKING:
    from factkeep.verifier.verification import Verification


class Judging:
    def __init__(self, verification: "Verification", judge: Judge) -> None:
        self._verification = verification
        self._judge = judge
        self._when = verification.evidence.policy.judge.when
        # An audit needs the sentences even where the judge has no say in the verdict.
        self.has_say = self._when != "off"
        self.sentences: list[Checked] = []
        self._awaiting: list[Checked] = []
        self._calls: Sequence[Call] = ()
        self._opinion: Opinion | None = None
        # How many local findings the judge took away.
        self.cleared = 0

    @property
    def holds_from(self) -> int:
        """In the reply's own text: nothing from here on may go before the judge has answered."""
        return next((each.start for each in self._awaiting[:1] if not each.sentence.tool), EVERYTHING)

    def take(self, checked: Checked) -> None:
        if not checked.text:
            return
        self.sentences.append(checked)
        verification = self._verification
        is_unsure = checked.unsure or checked.gaps or checked.tally.is_unsure
        is_wanted = self._when == "always" or (self.has_say and is_unsure)
        may_change = checked.unsure or checked.gaps or any(map(is_judged, verification.checks))
        # What blocks by now is exact, so no answer would change what becomes of this sentence.
        if is_wanted and may_change and not verification.blocked:
            self._awaiting.append(checked)

    async def opinion(self, judge: Judge) -> Opinion:
        """Raises CannotCheck. The judge is not asked a second time."""
        if self._opinion is None:
            verification = self._verification
            evidence, model = verification.evidence, verification.model
            brief = await brief_for(self.sentences, self._awaiting, self._calls, evidence, model, judge)
            if not brief.sentences:
                raise CannotCheck("too_long")
            sizes = len(brief.sentences), len(brief.evidence)
            rulings = await outside(judge.ask(INSTRUCTION, brief.data, lambda answer: rulings_in(answer, *sizes)))
            self._opinion = Opinion(verification, brief, dict(zip(brief.sentences, rulings, strict=True)))
        return self._opinion

    async def conclude(self, calls: Sequence[Call]) -> None:
        """Call when the whole reply has been checked locally. `calls` are its own."""
        self._calls, verification = calls, self._verification
        opinion, cause = None, "judge"
        try:
            opinion = await self.opinion(self._judge) if self._awaiting else None
        except CannotCheck as error:
            cause = error.cause
        except TimeoutError:
            cause = "timeout"
        except Exception as error:
            logs.failure("check_crashed", error, check="judge")
            cause = "crash"
        for checked in self.sentences:
            if opinion and checked in opinion.rulings:
                self._follow(opinion, checked)
            if not (opinion and opinion.covers(checked)):
                for check, gap in checked.gaps:
                    verification.could_not_check(gap, check, checked.sentence, checked.shift)
        if unread := next((each for each in self._awaiting if not (opinion and each in opinion.rulings)), None):
            verification.could_not_check("too_long" if opinion else cause, "unchecked", unread.sentence, unread.shift)
        if self._awaiting:
            verification.findings.sort(key=lambda each: EVERYTHING if each.tool else each.start)
            verification.settle_block()

    def _follow(self, opinion: Opinion, checked: Checked) -> None:
        for finding in [each for each in checked.unsure if opinion.refutes(checked, each)]:
            self._drop(checked, finding)
            self.cleared += 1
        self._count(opinion, checked)
        if not (found := opinion.fault_in(checked)):
            return
        check, fault = found
        verification = self._verification
        if check.name != "contradiction":
            try:
                verification.needs_all_context()
            except CannotCheck as error:
                verification.could_not_check(error.cause, check.name, checked.sentence, checked.shift)
                return
        # A stream may have sent what came before the first held sentence, and a plain reply gets the same verdict.
        is_held = bool(checked.sentence.tool) or checked.start >= self.holds_from
        fault = replace(fault, certain=fault.certain and is_held and check.may_be_certain(verification.evidence))
        for local in [each for each in checked.comparable if each.check == check.name]:
            if local not in checked.unsure or local.fault.certain > fault.certain:
                return
            self._drop(checked, local)
        finding = verification.finding_for(check, fault, checked)
        checked.add(check, finding)
        verification.findings.append(finding)

    def _count(self, opinion: Opinion, checked: Checked) -> None:
        """For `grounded`."""
        if not opinion.covers(checked):
            return
        ruling, tally = opinion.rulings[checked], checked.tally
        is_supported = ruling.check == "supported" and bool(ruling.evidence)
        tally.supported, tally.is_unsettled, tally.is_withdrawn = int(is_supported), False, False
        tally.unsupported = int(ruling.check not in HONEST)
        if is_supported:
            self._verification.grounds[opinion.brief.evidence[ruling.evidence[0]].fact] = None

    def _drop(self, checked: Checked, finding: Finding) -> None:
        checked.drop(finding)
        self._verification.findings.remove(finding)
