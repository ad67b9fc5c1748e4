"""Sends the request upstream. Its reply is verified as it arrives, in `attempt.py`."""

import asyncio
import time

from factkeep.errors import UpstreamFailed
from factkeep.proxy.pipeline.attempt import Attempt
from factkeep.proxy.pipeline.turn import Turn
from factkeep.proxy.recall import placement
from factkeep.verifier.outcome import Outcome


async def forward(turn: Turn) -> bool:
    """False where Factkeep answers by itself: with calls that have been approved, or with a refusal."""
    turn.attempt = attempt = await turn.new_attempt()
    if turn.policy.irreversible and turn.policy.mode == "enforce" and (calls := await turn.desk().due_calls()):
        attempt.without_upstream(calls)
    elif await turn.aside.call(turn.vetting.refuses, attempt.verifier):
        attempt.without_upstream()
    else:
        await call_upstream(turn, attempt)
        return True
    return False


async def call_upstream(turn: Turn, attempt: Attempt) -> None:
    labels = placement.labels(attempt.verifier.evidence)
    placed = [block[:2] for block in turn.blocks], [block[:2] for block in labels]
    trailing = await turn.aside.call(placement.contesting, turn.transcript, turn.blocks)
    body = await turn.aside.call(turn.request.with_blocks, *placed, turn.policy.history.stripper, trailing)
    started = time.perf_counter()
    try:
        async with turn.services.upstream.send(turn.caller, turn.route, body) as response:
            turn.exchange.detail["status"] = response.status_code
            await attempt.receive(response, turn.services, turn.caller, turn.record.headers)
    except asyncio.CancelledError:
        turn.record.take(Outcome(attempt.verifier, attempt.drafts))
        # Pressing stop takes back nothing that was said.
        if attempt.is_accepted:
            await turn.learner.commit(())
        raise
    except UpstreamFailed:
        if attempt.is_accepted and not attempt.after:
            await turn.learner.commit((), broken_off=True)
        raise
    finally:
        turn.record.timings.upstream_s += (attempt.read_until or time.perf_counter()) - started
