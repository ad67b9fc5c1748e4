"""The demo's stand-in for a model provider. It says what the scene tells it to, whatever it is asked."""

import contextlib
import json
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Message = dict[str, Any]
MODEL = "scripted"


class ScriptedUpstream(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply: Message = {"role": "assistant", "content": "Hello."}


@contextlib.contextmanager
def scripted_upstream() -> Iterator[ScriptedUpstream]:
    with ScriptedUpstream() as upstream:
        threading.Thread(target=upstream.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield upstream
        finally:
            upstream.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedUpstream

    def do_POST(self) -> None:
        try:
            is_stream = json.loads(self.rfile.read(int(self.headers.get("content-length", 0)))).get("stream")
        except (ValueError, AttributeError):
            return self.send_error(400, "The body must be a JSON object.")
        reply = self.server.reply
        ending = "tool_calls" if "tool_calls" in reply else "stop"
        body = "".join(_frames(reply, ending)) if is_stream else _object("", ending, message=reply)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())
        return None

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal belongs to the scenes."""


def _object(suffix: str, ending: str | None, **choice: Message) -> str:
    head = {"id": "chatcmpl-demo", "object": f"chat.completion{suffix}", "created": 0, "model": MODEL}
    return json.dumps({**head, "choices": [{"index": 0, **choice, "finish_reason": ending}]})


def _frames(reply: Message, ending: str) -> Iterator[str]:
    words = ({"content": word} for word in re.findall(r"\s*\S+", reply["content"] or ""))
    calls = ({"tool_calls": [{"index": at, **call}]} for at, call in enumerate(reply.get("tool_calls", ())))
    for delta in ({"role": "assistant"}, *words, *calls):
        yield f"data: {_object('.chunk', None, delta=delta)}\n\n"
    yield f"data: {_object('.chunk', ending, delta={})}\n\ndata: [DONE]\n\n"
