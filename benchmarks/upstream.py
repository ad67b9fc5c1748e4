"""An upstream that answers at once, and says in a header how many beliefs it was sent.

The model `restate` repeats a stored price, a field `say` dictates the reply, and `tokens_a_second` paces a stream.
"""

import asyncio
import itertools
import re
import sys
import time

import orjson
from aiohttp import web

from benchmarks import workload

TOKENS_A_SECOND = 20
_HANDLE = re.compile(rb"\[m\d{3,}\] ")
_TOKEN = re.compile(r"\s*\S{1,7}")
_serials = itertools.count(1)


async def complete(request: web.Request) -> web.StreamResponse:
    raw, serial = await request.read(), next(_serials)
    head = {"id": f"chatcmpl-{serial}", "created": 1, "model": "bench"}
    headers = {"X-Beliefs-Seen": str(len(_HANDLE.findall(raw)))}
    asked = orjson.loads(raw)
    text = asked.get("say") or workload.reply(
        serial, workload.RESTATED if asked["model"] == "restate" else workload.REPLY
    )
    if asked.get("stream"):
        return await _paced(request, head, headers, text, asked.get("tokens_a_second", TOKENS_A_SECOND))
    message = {"role": "assistant", "content": text}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    usage = {"prompt_tokens": 20, "completion_tokens": 50, "total_tokens": 70}
    body = orjson.dumps({**head, "object": "chat.completion", "choices": choices, "usage": usage})
    return web.Response(body=body, content_type="application/json", headers=headers)


async def _paced(request: web.Request, head: dict, headers: dict, text: str, rate: int) -> web.StreamResponse:
    response = web.StreamResponse(headers={**headers, "Content-Type": "text/event-stream"})
    await response.prepare(request)
    deltas = [{"role": "assistant", "content": ""}, *({"content": word} for word in _TOKEN.findall(text)), {}]
    for delta in deltas:
        await asyncio.sleep(1 / rate)
        choice = {"index": 0, "delta": delta, "finish_reason": None if delta else "stop"}
        chunk = {**head, "object": "chat.completion.chunk", "choices": [choice], "sent_at": time.monotonic()}
        await response.write(b"data: %s\n\n" % orjson.dumps(chunk))
    await response.write_eof(b"data: [DONE]\n\n")
    return response


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, access_log=None, backlog=1024)
