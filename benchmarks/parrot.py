"""An upstream that says what the request's `metadata` tells it to, and reports the eight-digit numbers injected."""

import asyncio
import re
import sys

import orjson
from aiohttp import web

_HEAD = {"id": "chatcmpl-1", "created": 1, "model": "bench"}
_BLOCK = re.compile(rb"<factkeep>.*?</factkeep>", re.S)
_FRAME_CHARACTERS = 8


async def complete(request: web.Request) -> web.StreamResponse:
    raw = await request.read()
    body = orjson.loads(raw)
    text, pause_s = body["metadata"]["say"], body["metadata"].get("pause_s", 0)
    headers = {"X-Numbers-Seen": b" ".join(re.findall(rb"\b\d{8}\b", b" ".join(_BLOCK.findall(raw)))).decode()}
    if not body.get("stream"):
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return web.json_response({**_HEAD, "object": "chat.completion", "choices": [choice]}, headers=headers)
    response = web.StreamResponse(headers={**headers, "Content-Type": "text/event-stream"})
    await response.prepare(request)
    for at in range(0, len(text), _FRAME_CHARACTERS):
        await response.write(_frame({"content": text[at : at + _FRAME_CHARACTERS]}, None))
        await asyncio.sleep(pause_s)
    await response.write(_frame({}, "stop") + b"data: [DONE]\n\n")
    return response


def _frame(delta: dict[str, str], finish_reason: str | None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return b"data: " + orjson.dumps({**_HEAD, "object": "chat.completion.chunk", "choices": [choice]}) + b"\n\n"


if __name__ == "__main__":
    app = web.Application(client_max_size=2**28)
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, access_log=None)
