"""A streamed reply, read one event at a time."""

import contextlib
import json

# Keep-alives are the proxy's clock: while they come, it has chosen to hold what it has.
_MOST_KEEP_ALIVES = 200


class Listener:
    def __init__(self, response):
        self.response = response
        self.events = []
        self._lines = response.iter_lines()

    @property
    def deltas(self):
        chunks = [event for event in self.events if event != "[DONE]"]
        return [choice.get("delta", {}) for event in chunks for choice in event.get("choices", [])]

    @property
    def text(self):
        return "".join(delta.get("content") or "" for delta in self.deltas)

    @property
    def keep_alives(self):
        return self.deltas.count({})

    def until(self, condition):
        while not condition():
            assert self.keep_alives < _MOST_KEEP_ALIVES, f"still held after {self.text!r}"
            assert self._next(), f"the stream ended after {self.text!r}"

    def until_text(self, text):
        self.until(lambda: text in self.text)

    def until_holding(self):
        seen = self.keep_alives
        self.until(lambda: self.keep_alives >= seen + 2)

    def to_the_end(self):
        while self._next():
            pass

    def _next(self):
        data = next((line[5:].strip() for line in self._lines if line.startswith("data:")), None)
        if data is not None:
            self.events.append(data if data == "[DONE]" else json.loads(data))
        return data is not None


@contextlib.contextmanager
def listen(server, messages, **fields):
    body = {"model": "scripted", "messages": messages, "stream": True, **fields}
    with server.http.stream("POST", "/v1/chat/completions", json=body, headers=server.headers()) as response:
        yield Listener(response)
