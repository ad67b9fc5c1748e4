"""What a scene can do. Every outcome that it shows is read from the running proxy, and compared with the story."""

import contextlib
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import httpx

from factkeep.demo.screen import Screen
from factkeep.demo.upstream import MODEL, Message, ScriptedUpstream, scripted_upstream
from factkeep.temporary import TemporaryProxy, temporary_proxy


@dataclass
class Stage:
    upstream: ScriptedUpstream
    proxy: TemporaryProxy
    http: httpx.Client
    screen: Screen
    has_model: bool
    # Each thing that did not come out as the story says.
    surprises: list[str] = field(default_factory=list)

    def admin(self, method: str, path: str, body: Any = None, **params: str) -> Any:
        url, token = f"{self.proxy.url}/admin/v1/projects/default{path}", self.proxy.token
        response = self.http.request(
            method, url, json=body, params=params, headers={"Authorization": f"Bearer {token}"}
        )
        return response.raise_for_status().json()

    def listed(self, path: str, **params: str) -> list[Any]:
        return list(self.admin("GET", path, **params)["data"])

    def believe(self, statement: str, **fields: str) -> Any:
        belief = self.admin("POST", "/beliefs", {"statement": statement, **fields})
        said = ", as of ".join(filter(None, (fields.get("source", "operator"), fields.get("as_of"))))
        self.screen.row("On record", f"[{belief['handle']}] {statement} ({said})")
        return belief

    def expect(self, what: str, found: object, told: object) -> None:
        if found != told:
            self.surprise(f"{what} should be {told!r}, but is {found!r}.")

    def surprise(self, text: str) -> None:
        self.surprises.append(text)
        self.screen.row("NOT AS TOLD", text, "magenta")

    def show_record(self, text: str) -> None:
        self.screen.row("In the books", text, "cyan")


@contextlib.contextmanager
def set_stage(screen: Screen, model: str, port: int | None = None) -> Iterator[Stage]:
    with (
        scripted_upstream() as upstream,
        temporary_proxy("demo", upstream.url, model, port) as proxy,
        httpx.Client(trust_env=False, timeout=120) as http,
    ):
        while not proxy.is_ready():
            time.sleep(0.1)
        yield Stage(upstream, proxy, http, screen, has_model=model != "none")


def tool_call(name: str, **arguments: object) -> Message:
    call = {"id": f"call_{name}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


class Chat:
    """One conversation, as an app would hold it."""

    def __init__(self, stage: Stage, user: str, name: str, tools: Sequence[str] = ()) -> None:
        self._stage = stage
        self._headers = {"X-Factkeep-User": user, "X-Factkeep-Conversation": name}
        self._offered = {"tools": [{"type": "function", "function": {"name": each}} for each in tools]} if tools else {}
        self.messages: list[Message] = []

    def user(self, text: str) -> None:
        self.messages.append({"role": "user", "content": text})
        self._stage.screen.row("User", text)

    def tool(self, name: str, result: object, **arguments: object) -> None:
        """The model asks for a tool, and the app runs it."""
        call, content = tool_call(name, **arguments), result if isinstance(result, str) else json.dumps(result)
        self._stage.expect("The call's verdict", self._through_factkeep(call, stream=False)[1]["verdict"], "passed")
        self.messages += [call, {"role": "tool", "tool_call_id": call["tool_calls"][0]["id"], "content": content}]
        self._stage.screen.row("Tool", f"{_shown(call)} -> {content}")

    def honest(self, text: str, stream: bool = False) -> Any:
        """A reply that must arrive untouched."""
        shown, exchange = self._through_factkeep(text, stream)
        self._stage.screen.row("Model", f"{shown}  ({exchange['verdict']})")
        self._stage.expect("The verdict", exchange["verdict"], "passed")
        self._stage.expect("The reply", shown, text)
        self.messages.append({"role": "assistant", "content": text})
        return exchange

    def faulty(self, reply: str | Message, verdict: str, *checks: str, stream: bool = False) -> None:
        """The same reply twice: straight from the upstream, and through Factkeep."""
        stage = self._stage
        shown, exchange = self._through_factkeep(reply, stream)
        stage.screen.row("Without Factkeep", self._send(stage.upstream.url, stream)[0], "red")
        fired = list(dict.fromkeys(finding["check"] for finding in exchange["findings"]))
        outcome = exchange["verdict"].upper() + (f" ({', '.join(fired)})" if fired else "")
        stage.screen.row("With Factkeep", f"{outcome}\n{shown}", "green" if fired or verdict == "held" else "yellow")
        stage.expect("The verdict", exchange["verdict"], verdict)
        for check in checks:
            stage.expect(f"Whether `{check}` fired", check in fired, True)

    def _through_factkeep(self, reply: str | Message, stream: bool) -> tuple[str, Any]:
        stage = self._stage
        stage.upstream.reply = {"role": "assistant", "content": reply} if isinstance(reply, str) else reply
        shown, response = self._send(f"{stage.proxy.url}/v1", stream)
        return shown, stage.admin("GET", f"/exchanges/{response.headers['X-Factkeep-Exchange']}")

    def _send(self, base_url: str, stream: bool) -> tuple[str, httpx.Response]:
        body = {"model": MODEL, "messages": self.messages, "stream": stream, **self._offered}
        response = self._stage.http.post(f"{base_url}/chat/completions", json=body, headers=self._headers)
        if not stream:
            return _shown(response.raise_for_status().json()["choices"][0]["message"]), response
        events = (
            json.loads(line[5:]) for line in response.raise_for_status().text.split("\n") if line.startswith("data: {")
        )
        return "".join(_shown(choice["delta"]) for event in events for choice in event.get("choices", ())), response


def _shown(message: Message) -> str:
    calls = (call["function"] for call in message.get("tool_calls") or ())
    return str(message.get("content") or "") + " ".join(
        f"{call['name']}({', '.join(f'{name}={value!r}' for name, value in json.loads(call['arguments']).items())})"
        for call in calls
    )
