"""Writes the blocks that the request will carry, and notes which beliefs are in them."""

import time

from factkeep.proxy.pipeline.turn import Turn
from factkeep.proxy.recall.briefing import blocks_for
from factkeep.proxy.recall.placement import standing_handles
from factkeep.proxy.workers import guessing
from factkeep.text.words import estimated_tokens


async def inject(turn: Turn) -> None:
    vetting, book, exchange, started = turn.vetting, turn.book, turn.exchange, time.perf_counter()
    may_guess = turn.judge and vetting.learned and turn.named.user
    guesses = await guessing.lines_for(turn.services.store.database, vetting.view) if may_guess else ()
    owed = book.owed.to(exchange.scope)
    turn.blocks = await turn.aside.call(blocks_for, vetting, turn.selection, turn.earlier, owed, guesses)
    if turn.earlier:
        sent = (book.by_handle.get(handle) for handle in standing_handles(turn.blocks))
        exchange.injected = tuple(belief.id for belief in sent if belief)
    elif any(block.handles for block in turn.blocks):
        exchange.injected = turn.selection.ids
    turn.record.spent("recall", started)
    turn.record.timings.injected_tokens = sum(estimated_tokens(block.text) for block in turn.blocks)
