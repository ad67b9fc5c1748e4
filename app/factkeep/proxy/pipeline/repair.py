"""Asks the model once more, where the policy says to. If that fails, the first reply is blocked."""

import contextlib

from factkeep.errors import UpstreamFailed
from factkeep.proxy.pipeline.forward import call_upstream
from factkeep.proxy.pipeline.gate import gate
from factkeep.proxy.pipeline.turn import Turn
from factkeep.proxy.recall.placement import correction


async def repair(turn: Turn) -> None:
    first = turn.attempt
    findings = first.verifier.findings
    if not (faults := [finding for finding in findings if finding.action == "repair"]):
        return
    if not first.failure and not any(finding.action == "block" for finding in findings):
        turn.blocks = [*turn.blocks, *correction(turn.transcript, faults)]
        second = await turn.new_attempt(after=first)
        with contextlib.suppress(UpstreamFailed):
            await call_upstream(turn, second)
            await gate(turn, second)
            if not second.failure and second.drafts and bool(second.stream) == bool(first.stream):
                turn.attempt, turn.repaired = second, faults
                return
    first.verifier.give_up_repair()
    await gate(turn, first)
