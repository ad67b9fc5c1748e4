"""A scripted upstream on a real socket."""

import json
import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import responses

HEAD = {"id": "chatcmpl-7", "created": 1700000000, "model": "scripted"}
PATIENCE_S = 30
DONE = b"data: [DONE]\n\n"
USAGE = {"prompt_tokens": 11, "completion_tokens": 5, "total_tokens": 16}


@dataclass
class Answer:
    """Pieces are bytes to send, or an Event to wait for. `cut` drops the connection instead of ending the body."""

    pieces: list
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "application/json"})
    cut: bool = False


@dataclass
class Received:
    method: str
    path: str
    headers: object
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


def completion(text, finish_reason="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    return {**HEAD, "object": "chat.completion", "choices": [choice], "usage": USAGE}


def chunk(delta, finish_reason=None, index=0, **extra):
    choice = {"index": index, "delta": delta, "finish_reason": finish_reason, **extra}
    return {**HEAD, "object": "chat.completion.chunk", "choices": [choice]}


def frame(payload):
    return b"data: " + json.dumps(payload).encode() + b"\n\n"


def frames(text, size=5, calls=()):
    deltas = [
        {"role": "assistant", "content": ""},
        *({"content": text[at : at + size]} for at in range(0, len(text), size)),
    ]
    deltas += [{"tool_calls": [{"index": at, **call}]} for at, call in enumerate(calls)]
    ending = [chunk({}, "tool_calls" if calls else "stop"), {**chunk({}), "choices": [], "usage": USAGE}]
    return [*(frame(chunk(delta)) for delta in deltas), *map(frame, ending), DONE]


def tool_call(name, arguments, call_id="call_1"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def plain(body, status=200, **headers):
    return Answer([json.dumps(body).encode()], status, {"Content-Type": "application/json", **headers})


def streamed(pieces, cut=False):
    return Answer(list(pieces), headers={"Content-Type": "text/event-stream"}, cut=cut)


def outputs(*items, **fields):
    """Answers a Responses request with these items."""

    def answer(request):
        response = responses.response(request.body, items, **fields)
        return streamed(responses.frames(response)) if request.body.get("stream") else plain(response)

    return answer


def saying(text, calls=()):
    """Answers in the API that the request uses, and streamed where it asks."""

    def answer(request):
        if request.path.partition("?")[0].endswith("/responses"):
            return outputs(*([responses.message(text)] if text else []), *map(responses.call_item, calls))(request)
        if request.body.get("stream"):
            return streamed(frames(text, calls=calls))
        return plain(completion(text, "tool_calls", tool_calls=list(calls)) if calls else completion(text))

    return answer


class Upstream(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def reset(self):
        self.received = []
        self.hung_up = threading.Event()
        self.says("Hello.")

    def answers(self, *script):
        """Each is an Answer, or a function from the request to one. The last repeats."""
        self._script = list(script)

    def says(self, *texts, calls=()):
        """Answer with these replies in turn."""
        self.answers(*(saying(text, calls) for text in texts))

    def next_answer(self, request):
        self.received.append(request)
        answer = self._script.pop(0) if len(self._script) > 1 else self._script[0]
        return answer(request) if callable(answer) else answer

    def handle_error(self, request, client_address):
        self.hung_up.set()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        answer = self.server.next_answer(Received(self.command, self.path, self.headers, self._read_body()))
        started = False
        for piece in [*answer.pieces, *([] if answer.cut else [b""])]:
            if isinstance(piece, threading.Event):
                self._wait_for(piece)
                continue
            if not started:
                started = True
                self.send_response(answer.status)
                for name, value in {**answer.headers, "Transfer-Encoding": "chunked"}.items():
                    self.send_header(name, value)
                self.end_headers()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.close_connection = answer.cut

    do_GET = do_POST = do_DELETE = do_OPTIONS = _serve

    def _read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while piece := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += piece
        return body

    def _wait_for(self, event):
        for _ in range(PATIENCE_S * 100):
            if event.wait(0.01):
                return
            if select.select([self.connection], [], [], 0)[0]:
                raise ConnectionError("the proxy hung up")
        raise TimeoutError("the test never released the upstream")

    def log_message(self, *args):
        pass
