"""An upstream that answers at once, and says in a header how many beliefs it was sent."""

import itertools
import re
import sys

import orjson
from aiohttp import web

from benchmarks import workload

_HANDLE = re.compile(rb"\[m\d{3,}\] ")
_serials = itertools.count(1)


async def complete(request: web.Request) -> web.Response:
    beliefs, serial = len(_HANDLE.findall(await request.read())), next(_serials)
    message = {"role": "assistant", "content": workload.reply(serial)}
    body = {"id": f"chatcmpl-{serial}", "object": "chat.completion", "created": 1, "model": "bench"}
    choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
    return web.Response(
        body=orjson.dumps({**body, "choices": choices}),
        content_type="application/json",
        headers={"X-Beliefs-Seen": str(beliefs)},
    )


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None, access_log=None)
