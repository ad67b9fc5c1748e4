"""Gathers the evidence, with what this request teaches. `remember` stores that, if the upstream accepts it."""

import time

from factkeep.proxy.memory.stored_records import StoredRecords
from factkeep.proxy.pipeline.turn import Turn


async def learn(turn: Turn) -> None:
    services, vetting, exchange, started = turn.services, turn.vetting, turn.exchange, time.perf_counter()
    records = StoredRecords(services.memory, turn.book, turn.named, exchange.scope, exchange.at)
    await turn.aside.run(vetting.prepare(records, turn.book.sources, services.memo, services.model))
    turn.aside.weigh(sum(len(each.text) for each in vetting.evidence.restored))
    await turn.aside.call(turn.learner.take, vetting)
    turn.record.spent("learn", started)
