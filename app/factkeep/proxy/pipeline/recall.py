"""Chooses the beliefs that go upstream."""

import time

from factkeep.proxy.pipeline.turn import Turn


async def recall(turn: Turn) -> None:
    started, budget = time.perf_counter(), turn.policy.injection.token_budget
    turn.selection = await turn.services.recall.choose(turn.vetting.view, turn.transcript, budget)
    turn.record.spent("recall", started)
