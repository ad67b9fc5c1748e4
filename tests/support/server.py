"""A real `factkeep serve` process, and the few calls that tests make on it."""

import contextlib
import itertools
import json
import os
import re
import socket
import ssl
import sys
import time
import uuid
from dataclasses import dataclass

import httpx

from tests.support import forking

TOKEN = "admin-token-for-tests"
PROJECT = "/admin/v1/projects/default"
# Trusts nobody. Servers speak plain HTTP, and each client would otherwise read all the root certificates.
_NO_ROOTS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _ports():
    """Below those that the system hands out, and apart for each test worker: a server binds its port seconds later."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 10
    ports = range(12_000 + 2000 * worker, 14_000 + 2000 * worker)
    return itertools.islice(itertools.cycle(ports), os.getpid() * 37 % len(ports), None)


_PORTS = _ports()


def free_port():
    while True:
        port = next(_PORTS)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def environment(**settings):
    """The test run's environment, with no Factkeep setting but those given. None unsets one."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FACTKEEP_")}
    given = {"admin_token": TOKEN, **settings}
    return inherited | {f"FACTKEEP_{name.upper()}": str(value) for name, value in given.items() if value is not None}


def events(body):
    """The data of each server-sent event, parsed where it is JSON."""
    data = [line[5:].strip() for line in re.split(rb"\r\n|\n", body) if line.startswith(b"data:")]
    return ["[DONE]" if each == b"[DONE]" else json.loads(each) for each in data]


def streamed_text(body, index=0):
    choices = [choice for event in events(body) if event != "[DONE]" for choice in event.get("choices", [])]
    return "".join(c.get("delta", {}).get("content") or "" for c in choices if c["index"] == index)


@dataclass
class Reply:
    response: httpx.Response
    exchange: dict

    @property
    def verdict(self):
        return self.exchange["verdict"]

    @property
    def checks(self):
        return [finding["check"] for finding in self.exchange["findings"]]

    @property
    def body(self):
        """Of a streamed response, the whole as its last event gives it."""
        is_stream = "event-stream" in self.response.headers["content-type"]
        return events(self.response.content)[-1]["response"] if is_stream else self.response.json()

    @property
    def text(self):
        if self.response.url.path.endswith("/responses"):
            parts = [part for item in self.body["output"] if item["type"] == "message" for part in item["content"]]
            return "".join(part.get("text") or part.get("refusal", "") for part in parts)
        if "event-stream" in self.response.headers["content-type"]:
            return streamed_text(self.response.content)
        return self.response.json()["choices"][0]["message"]["content"]


class Server:
    def __init__(self, process, port, log):
        self.process = process
        self.url = f"http://127.0.0.1:{port}"
        self.log = log
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=_NO_ROOTS)
        self.user = None

    def become_new_user(self):
        """Tests share a server; a user of one's own keeps their beliefs apart."""
        self.user = f"user-{uuid.uuid4().hex[:12]}"

    def afresh(self, **policy):
        """For the next test: a new user, and the default policy but for this."""
        self.admin("PUT", "/policy", policy).raise_for_status()
        self.become_new_user()
        return self

    def admin(self, method, path, body=None, **params):
        return self.http.request(
            method, PROJECT + path, json=body, params=params, headers={"Authorization": f"Bearer {TOKEN}"}
        )

    def read(self, path, **params):
        return self.admin("GET", path, **params).raise_for_status().json()

    def believe(self, statement, **fields):
        return (
            self.admin("POST", "/beliefs", {"statement": statement, "user": self.user, **fields})
            .raise_for_status()
            .json()
        )

    def policy(self, **patch):
        return self.admin("PATCH", "/policy", patch).raise_for_status().json()

    def headers(self, conversation=None):
        named = {"X-Factkeep-User": self.user, "X-Factkeep-Conversation": conversation}
        return {"Authorization": "Bearer caller-key"} | {name: value for name, value in named.items() if value}

    def chat(self, messages, conversation=None, **fields):
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        body = {"model": "scripted", "messages": messages, **fields}
        response = self.http.post("/v1/chat/completions", json=body, headers=self.headers(conversation))
        return Reply(response, self.exchange(response.headers))

    def respond(self, given, conversation_id=None, **fields):
        body = {"model": "scripted", "input": given, **fields}
        response = self.http.post("/v1/responses", json=body, headers=self.headers(conversation_id))
        return Reply(response, self.exchange(response.headers))

    def exchange(self, headers):
        return self.read(f"/exchanges/{headers['X-Factkeep-Exchange']}")


@contextlib.contextmanager
def serve(upstream_url, folder, *flags, python=None, first=None, **settings):
    """A server on the store in `folder`. Settings are FACTKEEP_* variables; the model is off unless one is named.

    `first` is code that its process runs before the command, perhaps with Factkeep imported already.
    """
    port = free_port()
    arguments = ["serve", "--port", str(port), "--upstream", upstream_url, "--data-dir", str(folder / "data"), *flags]
    variables, log = environment(**{"model": "none", **settings}), folder / f"server-{port}.log"
    # Workers are started by multiprocessing, which must not find itself in a child of its own.
    if "--workers" in flags or settings.get("workers", 1) != 1:
        python = python or sys.executable
    script = f"{first}\n{forking.COMMAND}" if first else forking.COMMAND
    with log.open("w") as output:
        process = forking.start(arguments, variables, output, output, script, python)
    with watched(process, port, log) as server:
        yield server


@contextlib.contextmanager
def watched(process, port, log):
    """Waits until this server is ready, and stops it afterwards."""
    server = Server(process, port, log)
    try:
        _await_ready(server)
        yield server
    finally:
        server.http.close()
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()


def _await_ready(server):
    # The first start of a run may download the model.
    deadline = time.monotonic() + 1200
    while server.process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            if server.http.get("/readyz").status_code == 200:
                return
        time.sleep(0.02)
    raise RuntimeError(f"The server did not start:\n{server.log.read_text()[-3000:]}")
