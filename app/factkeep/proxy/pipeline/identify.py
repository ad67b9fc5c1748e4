"""Finds the conversation that a request belongs to, and the blocks that it has carried so far."""

from factkeep.beliefs.belief import Scope
from factkeep.inference.fair_queue import CALLER
from factkeep.proxy.pipeline.turn import Turn


async def identify(turn: Turn) -> None:
    named, transcript = turn.named, turn.transcript
    CALLER.set((CALLER.get()[0], named.user))
    await turn.aside.call(lambda: transcript.prefixes)
    conversation = named.conversation or (turn.thread.conversation if turn.thread else "")
    if not conversation:
        conversation = await turn.services.conversations.recognise(turn.book.project, named.user, transcript)
    turn.exchange.scope = Scope(named.user, conversation)
    turn.earlier = list(await turn.standing.read())
