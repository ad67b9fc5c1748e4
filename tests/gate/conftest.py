import json

import pytest

from tests.support.conversations import offered
from tests.support.responses import as_input
from tests.support.server import events


@pytest.fixture
def gated(_module_server, upstream):
    """Rules alone, a new user, and `send_payment` marked irreversible."""
    return _module_server.afresh(tools={"send_payment": {"irreversible": True}})


@pytest.fixture(params=["chat", "chat stream", "responses", "responses stream"])
def ask(request, gated):
    """Sends chat messages through each API, and gives the reply with the calls that an app would assemble from it."""
    api, _, stream = request.param.partition(" ")

    def send(messages, conversation=None):
        if api == "chat":
            reply = gated.chat(messages, conversation, stream=bool(stream), tools=offered("send_payment", "get_rate"))
            calls = _streamed_calls(reply) if stream else _plain_calls(reply)
        else:
            tools = [{"type": "function", "name": name} for name in ("send_payment", "get_rate")]
            reply = gated.respond(as_input(messages), conversation, stream=bool(stream), tools=tools)
            calls = [item for item in reply.body["output"] if item["type"] == "function_call"]
        return reply, [(call["name"], json.loads(call["arguments"])) for call in calls]

    return send


def _plain_calls(reply):
    choice = reply.body["choices"][0]
    calls = [each["function"] for each in choice["message"].get("tool_calls", ())]
    assert choice["finish_reason"] == ("tool_calls" if calls else "stop")
    return calls


def _streamed_calls(reply):
    choices = [choice for event in events(reply.response.content)[:-1] for choice in event["choices"]]
    pieces = [piece for choice in choices for piece in choice["delta"].get("tool_calls", ())]
    assert [piece["index"] for piece in pieces] == list(range(len(pieces)))
    assert [each["finish_reason"] for each in choices if each["finish_reason"]] == ["tool_calls" if pieces else "stop"]
    return [piece["function"] for piece in pieces]
