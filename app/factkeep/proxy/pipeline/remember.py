"""Stores all that the next request needs, before the caller sees the end of this reply."""

import time

from factkeep.proxy.approvals import chat_approval
from factkeep.proxy.auth.identity import history_key
from factkeep.proxy.pipeline.turn import Turn
from factkeep.wire.transcript import as_delivered, extend_history


async def remember(turn: Turn) -> None:
    attempt, outcome, store = turn.attempt, turn.outcome, turn.services.store
    drafts = attempt.drafts
    if attempt.is_accepted:
        faulted = {finding.choice for finding in attempt.verifier.findings}
        whole = [draft for index, draft in drafts.items() if index not in faulted and not attempt.failure]
        started = time.perf_counter()
        await turn.learner.commit(whole, broken_off=bool(attempt.failure))
        turn.record.spent("learn", started)
    if drafts:
        _link_history(turn)
        await turn.standing.save(turn.blocks, drafts)
    if turn.vetting.is_task:
        return
    replies = [] if attempt.failure else chat_approval.delivered(drafts, outcome)
    await chat_approval.note(store, turn.exchange, turn.named, turn.transcript, replies)
    if drafts and not attempt.failure:
        follow_ups = turn.services.follow_ups
        await follow_ups.note(store, turn.book, turn.exchange, attempt.verifier, drafts, outcome, turn.aside)


def _link_history(turn: Turn) -> None:
    """A request that names no conversation is recognised by the history that this reply ends."""
    if not turn.named.conversation:
        exchange, transcript, index = turn.exchange, turn.transcript, min(turn.attempt.drafts)
        reply = as_delivered(turn.attempt.drafts[index], turn.outcome.edits[index], transcript.stream)
        exchange.link = history_key(exchange.project, turn.named, extend_history(transcript.prefixes[-1], reply))
        turn.services.conversations.remember(exchange.link, exchange.scope.conversation)
