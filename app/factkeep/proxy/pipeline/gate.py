"""Holds the irreversible calls of a reply that lack grounds or an approval."""

from factkeep.proxy.pipeline.attempt import Attempt
from factkeep.proxy.pipeline.turn import Turn


async def gate(turn: Turn, attempt: Attempt) -> None:
    if turn.policy.irreversible:
        desk = turn.desk(is_broken_off=bool(attempt.failure))
        await turn.aside.run(turn.vetting.gate(attempt.verifier, attempt.drafts, desk))
