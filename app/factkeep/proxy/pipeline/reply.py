"""Files the exchange, and only then sends the caller the end of the reply."""

from factkeep.proxy.pipeline.turn import Turn
from factkeep.proxy.workers import auditing, guessing


async def reply(turn: Turn) -> None:
    attempt, exchange, caller = turn.attempt, turn.exchange, turn.caller
    # A stream's frames are numbered, and the event loop may be sending a sign of life.
    ending = attempt.ending(turn.outcome) if attempt.stream else await turn.aside.call(attempt.ending, turn.outcome)
    exchange.detail["status"] = attempt.status
    if turn.thread:
        await turn.thread.save(exchange.scope.conversation, bool(attempt.failure))
    await turn.record.file()
    if turn.judge and not attempt.failure:
        auditing.sample(turn.services, turn.judge, exchange, attempt.verifier)
        guessing.ask_why(turn.services, turn.judge, exchange, attempt.verifier.evidence)
    if caller.answered:
        await caller.write(ending, last=True)
    else:
        await caller.answer(attempt.status, [*attempt.headers, *turn.record.headers()], ending)
