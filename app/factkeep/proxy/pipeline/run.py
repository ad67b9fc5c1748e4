"""The stages of a guarded exchange, in order. Both APIs take them, plain and streamed."""

from factkeep.proxy.pipeline.act import act
from factkeep.proxy.pipeline.forward import forward
from factkeep.proxy.pipeline.gate import gate
from factkeep.proxy.pipeline.identify import identify
from factkeep.proxy.pipeline.inject import inject
from factkeep.proxy.pipeline.learn import learn
from factkeep.proxy.pipeline.recall import recall
from factkeep.proxy.pipeline.remember import remember
from factkeep.proxy.pipeline.repair import repair
from factkeep.proxy.pipeline.reply import reply
from factkeep.proxy.pipeline.turn import Turn


async def run(turn: Turn) -> None:
    # A caller who hangs up ends these stages at once.
    async with turn.caller.present():
        await identify(turn)
        await learn(turn)
        await recall(turn)
        await inject(turn)
        if await forward(turn):
            await gate(turn, turn.attempt)
            await repair(turn)
        act(turn)
        await remember(turn)
    await reply(turn)
