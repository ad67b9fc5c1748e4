"""How long a clean sentence is held, and whether many streams run at once."""

import asyncio
import time
from dataclasses import dataclass, field

import aiohttp
import orjson

from benchmarks.load import client, untouched
from benchmarks.processes import Server


@dataclass
class Streamed:
    whole: int = 0
    errors: int = 0
    # From the upstream's sending a sentence's last token, and the token that shows it was the last, to its arrival.
    after_last_token_s: list[float] = field(default_factory=list)
    after_next_token_s: list[float] = field(default_factory=list)


async def stream(server: Server, at_once: int, each: int) -> Streamed:
    async def caller(number: int) -> None:
        # Spread over one token's interval and one sentence's, as independent callers would be.
        await asyncio.sleep(number / at_once)
        for _ in range(each):
            try:
                await _read(session, server, result)
            except (aiohttp.ClientError, TimeoutError, KeyError):
                result.errors += 1

    result = Streamed()
    async with client() as session:
        await asyncio.gather(*map(caller, range(at_once)))
    return result


async def _read(session: aiohttp.ClientSession, server: Server, result: Streamed) -> None:
    body, sentence_came_at, is_done = orjson.dumps({**untouched(), "stream": True}), None, False
    async with session.post(f"{server.url}/v1/chat/completions", data=body, raise_for_status=True) as answer:
        async for line in answer.content:
            is_done |= line.startswith(b"data: [DONE]")
            if not line.startswith(b"data: {"):
                continue
            now, chunk = time.monotonic(), orjson.loads(line[6:])
            if sentence_came_at:
                result.after_next_token_s.append(sentence_came_at - chunk["sent_at"])
            sentence_came_at = now if (chunk["choices"][0]["delta"].get("content") or "").endswith(".") else None
            if sentence_came_at:
                result.after_last_token_s.append(now - chunk["sent_at"])
    result.whole += is_done
    result.errors += not is_done
